"""`learner.memory`: the rollouts of earlier sessions on the same arm."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Config
from ..errors import ConfigError
from ..learners.without_contact import for_a_model
from ..model import DataSet
from ..policy import Array, Rollouts, Trials
from ..problem import Problem
from .compatibility import require_same_servo
from .drawing import joint_frames
from .journal import Journal
from .rollout_sample import sample_of

# Two calibrations of one arm differ by less, and two makes of arm by far more.
SAME_PLACE = 0.005  # m
SAME_DIRECTION = 0.02  # rad


def remembered(config: Config, problem: Problem) -> Iterator[tuple[Array, Array, float]]:
    """For each folder of learner.memory: the states, torques and step of its unspoiled rollouts."""
    for name in config.learner.memory:
        # A name given on the command line, beside a bundled config, starts where the user is.
        places = config.path.parent / Path(name).expanduser(), Path(name)
        try:
            journal = Journal(next(filter(Path.exists, places), places[0]))
            _require_same_arm(journal, problem)
            require_same_servo(journal.setup["settings"], config.settings())
            by_payload: dict[int, list[tuple[Trials, Rollouts]]] = {}
            for batch in journal.batches():
                trials, rollouts = batch.trials, batch.rollouts
                alike = by_payload.setdefault(trials.request.load if trials.request else 0, [])
                alike.append((trials, rollouts))
        except ConfigError as error:
            raise ConfigError(f"learner.memory: {error}", source=str(config.path)) from None
        for batches in by_payload.values():
            for rollouts in joined_by_length(
                for_a_model(problem.arm, journal.setup["dt"], batches)
            ):
                yield rollouts.x, rollouts.u, journal.setup["dt"]


def remembered_data(sessions: Iterable[tuple[Array, Array, float]]) -> DataSet:
    """A sample of each session that is `remembered`."""
    data = DataSet()
    for number, (x, u, dt) in enumerate(sessions, start=1):
        data = data.adding(*sample_of(x, u).records(dt, number))
    return data


def joined_by_length(batches: list[Rollouts]) -> list[Rollouts]:
    """One batch for each number of steps: a session that seeks the shortest motion has several."""
    alike: dict[int, list[Rollouts]] = {}
    for batch in filter(len, batches):
        alike.setdefault(batch.u.shape[1], []).append(batch)
    return [Rollouts.join(group) for group in alike.values()]


def _require_same_arm(journal: Journal, problem: Problem) -> None:
    """The inertias and the tool may differ, since a payload changes them."""
    robot, source = problem.robot, str(journal.folder)
    names = list(robot.joint_names), [robot.joint_names[joint] for joint in robot.motors]
    for kind, expected in zip(("joint", "motor"), names, strict=True):
        if (found := journal.setup[f"{kind}_names"]) != expected:
            raise ConfigError(
                f"expected a session on the {kind}s {expected}, found {found}", source=source
            )
    ours, theirs = joint_frames(problem), journal.setup["scene"]["joints"]  # mimic joints too
    same = [_same_joint(a, b, problem.kinematics.base) for a, b in zip(ours, theirs, strict=False)]
    if others := [name for name, alike in zip_longest(robot.tree_names, same) if not alike]:
        raise ConfigError(
            "expected a session on this arm, found one with other kinematics: the position or "
            f"the axis differs for {', '.join(others)}",
            source=source,
        )


def _same_joint(ours: dict[str, Any], theirs: dict[str, Any], base: int) -> bool:
    if (ours["parent"], ours["turns"]) != (theirs["parent"], theirs["turns"]):
        return False
    difference = np.abs(ours["placement"] - np.array(theirs["placement"]))
    turned = max(difference[:3, :3].max(), np.abs(ours["axis"] - np.array(theirs["axis"])).max())
    on_the_base = ours["parent"] == base  # where the arm stands does not change its dynamics
    return turned <= SAME_DIRECTION and (on_the_base or difference[:3, 3].max() <= SAME_PLACE)
