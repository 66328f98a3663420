"""Whether a saved session still fits the config, the URDF and the cost as they are now."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ..config import FILES, Config
from ..control.jtc.parameters import GAIN_ROUNDING
from ..errors import ConfigError
from ..problem import Problem
from ..robot.description import Description
from ..storage import plain, to_json
from .journal import Journal, holds_session
from .stored_arm import interface_of

# These leave the task and the arm as they were, so they may change when a session is resumed.
ADJUSTABLE = {
    "learner.max_rollouts",
    "control.brake_service",
    "control.confirm",
    "control.disturbance",
    "control.engage_command",
    "control.hold_command",
    "control.homing_speed",
    "control.latency",
    "control.node_timeout",
    "control.retreat",
    "control.start_tolerance",
    "control.startup_timeout",
    "control.state_timeout",
    "control.watchdog",
    "control.wrench_sign",
    "control.wrench_topic",
}
ADVICE = "Undo that to resume, or begin a new session with this folder in learner.memory"
ROUNDING = 1e-6  # of a cost, between processors


def names_files(setting: str) -> bool:
    return setting in {*FILES, "learner.memory"} or setting.endswith(".function")


def changes(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """Each setting that differs and may not. A file may move; its content is checked apart."""

    def shown(settings: dict[str, Any], name: str) -> str:
        return to_json(settings[name]) if name in settings else "unset"

    def essence(settings: dict[str, Any], name: str) -> Any:
        value = settings.get(name)
        if value is None or not names_files(name):
            return value
        paths = map(Path, map(str, value if isinstance(value, list) else [value]))
        return [path.name if path.is_absolute() else path for path in paths]

    return [
        f"{name}: was {shown(then, name)} and is now {shown(now, name)}"
        for name in sorted((then.keys() | now.keys()) - ADJUSTABLE)
        if essence(then, name) != essence(now, name)
    ]


def require_same_task(journal: Journal, setup: dict[str, Any], problem: Problem) -> None:
    """Refuse to go on with a session under another config, robot, cost or kind of plant."""
    then = journal.setup
    found = changes(_with_defaults(then["settings"], setup), setup["settings"])
    # An earlier release recorded fewer kinds of limit.
    same_limits = all(values == setup["limits"][kind] for kind, values in then["limits"].items())
    if not found and not _same_urdf(then, problem):
        found.append("robot.urdf: the file has changed")
    if not found and not same_limits:
        found.append("it ran under other limits, as release 0.1.0 ignored soft and mimics' ones")
    if not found and then["simulated"] != setup["simulated"]:
        plant = "the built-in simulator" if then["simulated"] else "a plant passed to learn()"
        found.append(f"the session ran on {plant}, and now does not")
    if not found and (terms := _changed_terms(journal, setup, problem)):
        found.append(f"the cost has changed ({terms}), through a file that the config names")
    if found:
        raise ConfigError(f"cannot resume {journal.folder}: {'; '.join(found)}. {ADVICE}")


def require_same_urdf(folder: Path, problem: Problem) -> None:
    """Refuse to play a folder's policy on another arm than it was learned for."""
    if holds_session(folder) and not _same_urdf(Journal(folder).setup, problem):
        raise ConfigError(
            f"robot.urdf: its links or joints have changed since the session in {folder}, so the "
            "policy would not do what it did then. Undo that, or learn anew"
        )


def require_same_servo(learned: dict[str, Any], now: dict[str, Any]) -> None:
    """Refuse settings under which a session's commands would move the arm in another way."""
    interface = interface_of(learned)
    if interface != interface_of(now):
        reason = f"expected the session's {interface}, found {interface_of(now)}"
        raise ConfigError.at("control.interface", reason)
    for name in ("control.stiffness", "control.damping") if interface == "impedance" else ():
        gains = learned.get(name), now.get(name)
        if not _same_gains(*gains):
            then, found = (to_json(each) if each else "the simulator's default" for each in gains)
            reason = f"the session was learned under {then}, which is not {found}"
            raise ConfigError.at(name, f"{reason}; undo that, or learn anew")


def _same_gains(then: Any, now: Any) -> bool:
    if then is None or now is None:
        return then is now
    return bool(np.allclose(then, now, rtol=GAIN_ROUNDING))


def _with_defaults(saved: dict[str, Any], setup: dict[str, Any]) -> dict[str, Any]:
    """Saved settings through the schema, so that one added by a later release has its default.

    Reading settings can load the files that they name, so only the present config's are used.
    """
    present = setup["settings"]
    unsafe = {name for name in saved if names_files(name) or name == "robot.xacro_arguments"}
    if not unsafe <= present.keys():
        return saved  # the task differs in any case
    harmless = saved | {name: present[name] for name in unsafe}
    config = Config.from_settings(harmless, Path(setup["config_path"]))
    return dict(plain(config.settings())) | {name: saved[name] for name in unsafe}


def _same_urdf(setup: dict[str, Any], problem: Problem) -> bool:
    return _mechanics(setup["urdf"]) == _mechanics(problem.robot.urdf)


def _mechanics(urdf: str) -> list[tuple[str, dict[str, str]]]:
    """A URDF's links and joints, without their looks or the folders of their meshes."""
    root = Description.of_text(urdf).root  # an earlier release respelled fewer of its numbers
    for link in root.findall("link"):
        link[:] = [part for part in link if part.tag != "visual"]
    for mesh in root.iter("mesh"):
        mesh.set("filename", os.path.basename(mesh.get("filename", "")))
    parts = (part for tag in ("link", "joint") for top in root.findall(tag) for part in top.iter())
    return [(part.tag, part.attrib) for part in parts]


def _changed_terms(journal: Journal, setup: dict[str, Any], problem: Problem) -> str:
    """The terms that now give another cost, for the sample motions or for a recorded rollout."""
    changed: set[str] = set()
    for motion, costs in journal.setup.get("cost_samples", {}).items():
        changed |= _differing(costs, setup["cost_samples"].get(motion, {}))
    for batch in journal.batches():
        if batch.record["terms"] and not changed:
            x, u = batch.rollouts.x[batch.shown], batch.rollouts.u[batch.shown]
            costs = problem.asked_by(batch.trials).cost.by_term(x, u)
            changed = _differing(batch.record["terms"], plain(costs))
            changed -= {problem.outcome.name} if problem.outcome else set()  # it was measured
    return ", ".join(sorted(changed))


def _differing(then: dict[str, float | None], now: dict[str, float | None]) -> set[str]:
    return {
        name
        for name, cost in then.items()
        if not math.isclose(cost or 0, now.get(name) or 0, rel_tol=ROUNDING, abs_tol=1e-12)
    }
