"""Warnings about settings that a user changed, but that cannot apply."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from ..errors import ConfigError
from ..share import share_folder
from . import Config
from .schema import Section

NEED_REAL_TIME_SIMULATOR = (
    "sim.rate",
    "sim.latency",
    "sim.jitter",
    "sim.drop_rate",
    "sim.encoder_step",
    "sim.initial",
)
NEED_OWN_CLOCK = (
    "control.homing_speed",
    "control.start_tolerance",
    "control.disturbance",
    "control.retreat",
    "control.state_timeout",
    "control.latency",
)
# A rehearsal in real time runs a driver's config as it stands, so it accepts these in silence.
NEED_DRIVER = (
    "control.watchdog",
    "control.joints",
    "control.check_order",
    "control.held_armature",
    "control.engage_command",
    "control.brake_service",
    "control.hold_command",
)
NEED_TORQUES = (
    *(name for name in NEED_DRIVER if name != "control.held_armature"),
    "control.effort_controller",
    "control.latency",
    "control.retreat",
)
WRENCH = ("control.wrench_topic", "control.wrench_sign")
NEED_ROS = (
    "control.effort_controller",
    "control.trajectory_controller",
    "control.joint_states",
    "control.confirm",
    "control.arms",
    "control.node_timeout",
    "control.startup_timeout",
)


def unused_settings(config: Config, *, plant: bool = False, ros: bool = False) -> dict[str, str]:
    """Why each changed setting has no effect, in a run on a user's `plant`, over `ros`, or neither.

    A setting at its default has not been changed, nor has one that a bundled config brings along.
    """
    unused = _unused(config, plant, ros)
    if unused and _is_bundled(config):
        with suppress(ConfigError):  # a file that only its overrides make whole
            for name in _brought_along(config):
                unused.pop(name, None)
    return unused


def changed_settings(config: Config) -> set[str]:
    defaults = {name: item.default for name, item in config.schema().items()}
    return {name for name, value in config.settings().items() if value != defaults.get(name)}


def warn_of_unused(unused: Mapping[str, str]) -> None:
    for name, why in unused.items():
        logging.getLogger(__name__).warning("%s has no effect: %s.", name, why)


def _is_bundled(config: Config) -> bool:
    folders = (share_folder().resolve() / name for name in ("config", "examples"))
    return config.path.is_file() and any(map(config.path.resolve().is_relative_to, folders))


def _brought_along(config: Config) -> list[str]:
    """The settings that are as the config's file has them, and that serve its own session."""
    original, now = Config.load(config.path), config.settings()
    misplaced = _unused(original, plant=False, ros=True)
    kept = [name for name, value in original.settings().items() if now.get(name) == value]
    return [name for name in kept if name not in misplaced]


def _unused(config: Config, plant: bool, ros: bool) -> dict[str, str]:
    changed = changed_settings(config)
    unused: dict[str, str] = {}
    for names, why in (*_by_arm(config, plant, ros), *_by_other_settings(config)):
        unused |= {name: why for name in names if name in changed and name not in unused}
    return unused


def _by_arm(config: Config, plant: bool, ros: bool) -> Iterator[tuple[Iterable[str], str]]:
    """The settings that this kind of arm ignores, and why."""
    simulator = [f"sim.{key}" for key in vars(config.sim)]
    over_ros = {*NEED_OWN_CLOCK, *NEED_DRIVER, *NEED_ROS} - {"control.disturbance"}
    if plant:
        yield simulator, "your plant takes the place of the built-in simulator"
        yield WRENCH, "a plant in Python tells its force by a method, force()"
        yield over_ros, "it is for an arm that is reached over ROS, not for a plant in Python"
    elif config.control.driver:
        yield simulator, "with control.driver, the driver takes the place of the simulator"
    elif not config.own_clock:
        yield NEED_REAL_TIME_SIMULATOR, "the simulator runs in lockstep; it needs sim.real_time"
        yield NEED_OWN_CLOCK, "the arm runs in lockstep; it needs control.driver or sim.real_time"
        yield (*NEED_DRIVER, *WRENCH), "the arm is simulated; it needs control.driver"
    if not ros:
        yield NEED_ROS, "this session runs without ROS"


def _by_other_settings(config: Config) -> Iterator[tuple[Iterable[str], str]]:
    """The settings that others leave without effect, and why."""
    interface = f"control.interface is {config.control.interface}"
    if config.control.interface == "torque":
        yield ["control.trajectory_controller"], f"it is for an arm with a servo; {interface}"
    else:
        yield (
            (*NEED_TORQUES, "sim.integrator"),
            f"it is for an arm that takes torques alone; {interface}",
        )
    if config.control.interface != "impedance":
        yield ["control.stiffness", "control.damping"], f"it is for an impedance arm; {interface}"
    if config.control.interface != "position":
        yield ["sim.servo_lag"], f"it is for a position arm; {interface}"
    if config.robot.force_limit is None:
        yield WRENCH, "it needs robot.force_limit"
    if config.task.shortest:
        raw = ("cost.terminal", "cost.tool_terminal", "cost.state", "cost.effort")
        yield raw, "task.duration is shortest, which goes by the tolerances alone"
    for key in config.other_learners:
        served = ", ".join(config.registry.learner_fields()[key])
        why = f"it serves {served}, but learner.algorithm is {config.learner.algorithm}"
        yield [f"learner.{key}"], why
    for prefix, section in config.sections().items():
        if isinstance(section, Section):
            yield from (([f"{prefix}.{key}"], why) for key, why in section.unused().items())
