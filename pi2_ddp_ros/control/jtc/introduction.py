"""From what a running robot tells of itself to a first config's arm and `control.*` settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from posixpath import basename, dirname, join

import numpy as np

from ...config import Config
from ...config.error_list import ErrorList
from ...config.robot import RobotSettings
from ...errors import ConfigError
from ...policy import Array
from ...robot.anatomy import joints_of_arms
from ...robot.description import Description
from ...robot.urdf import build_robot
from ...task.assumptions import Assumed, one_arm
from ...task.present_posture import RunningArm, held_where_they_are
from .parameters import JtcParameters

NOTABLE_WEIGHT = 0.03  # of an effort limit; friction alone may hold less than this
UNKNOWN_GRAVITY = Assumed(
    "driver", "the driver adds gravity. Write `controller` if the arm would fall with no torque."
)


@dataclass(frozen=True)
class Found:
    """A JTC on the network, and the robot that it belongs to."""

    parameters: JtcParameters
    active: bool | None  # None if no controller manager tells
    description: Description

    @property
    def name(self) -> str:
        return self.parameters.name

    @property
    def arm_joints(self) -> list[str]:
        """Its joints but for a gripper's."""
        of_arms = {joint.name for joint in joints_of_arms(self.description)}
        return [name for name in self.parameters.joints if name in of_arms]


@dataclass(frozen=True)
class Heard:
    """The arm at rest."""

    topic: str  # of its joint states
    positions: Mapping[str, float]
    efforts: Array | None  # that its JTC commands, in the order of its joints, if it tells


def is_named(name: str, choice: str | None) -> bool:
    """Whether --controller means this one: by its name, its namespace, or both."""
    return not choice or choice.strip("/") in (name[1:], basename(name), dirname(name)[1:])


def the_arms_controller(found: Sequence[Found]) -> Found:
    """Raise ConfigError unless just one is an arm's and may be active."""
    of_arms = [each for each in found if each.arm_joints]
    if not of_arms:
        raise ConfigError(
            f"{found[0].name} moves only {', '.join(found[0].parameters.joints)}, which the "
            "robot's URDF shows to be a gripper's; start or name the arm's controller"
        )
    usable = [each for each in of_arms if each.active is not False]
    if not usable:
        name = of_arms[0].name
        raise ConfigError(
            f"{name} is not active. Once the arm is ready to be moved, run: ros2 control "
            f"switch_controllers -c {join(dirname(name), 'controller_manager')} "
            f"--activate {basename(name)}"
        )
    if len(usable) > 1:
        listed = "; ".join(f"{each.name} ({each.arm_joints[0]}, ...)" for each in usable)
        raise ConfigError(f"found several arms' controllers: {listed}. Name one with --controller")
    return usable[0]


def running_arm(found: Found, heard: Heard, tool: str | None) -> RunningArm:
    joints = _learning_joints(found, tool)
    control = {
        "driver": Assumed(True),
        "trajectory_controller": Assumed(found.name),
        "joint_states": Assumed(heard.topic),
    }
    arm = RunningArm(joints, heard.positions, control)
    interface = _interface(found, heard, arm)
    return RunningArm(joints, heard.positions, control | interface)


def _learning_joints(found: Found, tool: str | None) -> tuple[str, ...]:
    """Those of its joints that carry the tool, from the base outwards."""
    description, own = found.description, found.arm_joints
    links = [description.joints[name].child for name in own]
    last = max(links, key=lambda link: len(description.chain(link)))
    chain = tuple(joint.name for joint in one_arm(description, tool or last) if joint.name in own)
    if not chain:
        raise ConfigError(f"--tool: none of the joints of {found.name} moves {tool}")
    if not tool and (others := [name for name in own if name not in chain]):
        raise ConfigError(
            f"{found.name} moves several arms, those of {chain[-1]} and of {others[-1]}; "
            "name the tool's link of one with --tool"
        )
    return chain


def _interface(found: Found, heard: Heard, arm: RunningArm) -> dict[str, Assumed]:
    """Impedance where the JTC is set up for it. Position asks less, and is tried after it."""
    parameters, hindrance, gravity = found.parameters, "", Assumed("driver")
    if parameters.takes_efforts and not parameters.is_the_servo:
        hindrance = (
            "position, though impedance would do better. For that, add the gains of the "
            "hardware's servo as control.stiffness and control.damping."
        )
        gravity = UNKNOWN_GRAVITY  # that servo may be holding the weight, and does not tell
    elif parameters.is_the_servo:
        gravity = _gravity(found, heard, arm)
        try:
            control = _completed(parameters, "impedance", gravity.value, arm.joints).control
        except ConfigError as error:
            reasons = "; ".join(error.problems)
            hindrance = f"position, though impedance would do better. For that: {reasons}"
        else:
            gains = {"stiffness": Assumed(control.stiffness), "damping": Assumed(control.damping)}
            return {"interface": Assumed("impedance"), **gains, "gravity": gravity}
    _completed(parameters, "position", "driver", arm.joints)
    return {"interface": Assumed("position", hindrance), "gravity": gravity}


def _completed(
    parameters: JtcParameters, interface: str, gravity: str, joints: Sequence[str]
) -> Config:
    """Raise ConfigError for whatever `check` would find wrong with the JTC."""
    settings = {"control.interface": interface, "control.gravity": gravity}
    return parameters.completed(Config.from_settings(settings, Path("the driver")), joints)


def _gravity(found: Found, heard: Heard, arm: RunningArm) -> Assumed:
    """Who adds the arm's weight. If the driver does not, the JTC must be holding it now."""
    if heard.efforts is None:
        return UNKNOWN_GRAVITY
    held = held_where_they_are(found.description, arm)
    settings = RobotSettings(
        joints=arm.joints, held_joints=tuple(held), held_positions=tuple(held.values())
    )
    robot = build_robot(found.description, settings, ErrorList())
    weight = robot.gravity(np.array([heard.positions[name] for name in arm.joints]))
    if (np.abs(weight) < NOTABLE_WEIGHT * robot.limits.effort).all():
        return UNKNOWN_GRAVITY
    commanded = heard.efforts[[found.parameters.joints.index(name) for name in arm.joints]]
    share_held = commanded @ weight / (weight @ weight)
    return Assumed("controller" if share_held > 0.5 else "driver")
