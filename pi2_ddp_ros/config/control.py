"""The `control.*` settings: what kind of arm the controller drives."""

from dataclasses import dataclass
from typing import Any

from .schema import Numbers, choice, flag, names, number, numbers, setting, text

USUAL_TORQUE_RATE = 10.0  # effort limits a second, just under what Franka's driver allows


def words(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(word, str) for word in value):
        raise ValueError("a list of words: a program, then its arguments")
    return tuple(value)


@dataclass(frozen=True)
class ControlSettings:
    driver: bool = setting(False, flag, "The arm is a real driver, not this package's simulator.")
    interface: str = setting(
        "torque",
        choice("torque", "impedance", "position"),
        "What the arm takes: torques; set-points with a torque on top; or set-points alone.",
    )
    stiffness: Numbers | None = setting(
        None,
        numbers(0, above=True),
        "Of an impedance arm's servo, N·m/rad or N/m. Default: the driver's, or the simulator's.",
    )
    damping: Numbers | None = setting(None, numbers(0), "Likewise, N·m·s/rad or N·s/m.")
    gravity: str | None = setting(
        None,
        choice("driver", "controller"),
        "Who adds the gravity torques. Required with a driver that takes torques.",
    )
    watchdog: bool = setting(
        False, flag, "Confirms that the arm stops when torques cease. Required for `torque`."
    )
    trajectory_controller: str = setting(
        "joint_trajectory_controller",
        text,
        "The driver's node that takes set-points on `<name>/joint_trajectory`.",
    )
    effort_controller: str = setting(
        "effort_controller", text, "The driver's node that takes torques on `<name>/commands`."
    )
    joint_states: str = setting("joint_states", text, "The topic of the arm's joint states.")
    wrench_topic: str | None = setting(
        None,
        text,
        "The `WrenchStamped` topic of a driver's force sensor, for `robot.force_limit`. "
        "Default: none, and the force is estimated from the joints.",
    )
    wrench_sign: str = setting(
        "on_tool",
        choice("on_tool", "by_tool"),
        "Whether that topic has the force that acts on the tool, or the one that the tool exerts.",
    )
    joints: tuple[str, ...] | None = setting(
        None, names, "Every joint of a command, in order. Default: the driver's `joints` parameter."
    )
    check_order: bool = setting(
        True, flag, "Compare `control.joints` with the driver's `joints` parameter."
    )
    held_armature: Numbers | None = setting(
        None, numbers(0), "Rotor inertia at the driver's joints that do not learn, in its order."
    )
    torque_rate: Numbers | None = setting(
        None,
        numbers(0, above=True),
        "The fastest change of torque, in effort limits a second. Default: 10 in real time, "
        "and for a servo.",
    )
    homing_speed: float = setting(
        0.25, number(0.01, 0.8), "The top speed of homing, as a share of the velocity limits."
    )
    start_tolerance: float = setting(
        0.005, number(1e-5, 0.1), "How near `task.start` the arm must settle, rad or m."
    )
    disturbance: float = setting(
        0.1,
        number(0.01),
        "The unexplained torque that counts as a contact or a push, in effort limits.",
    )
    any_start: bool = setting(
        False,
        flag,
        "Let the controller take the arm to wherever a trial starts, and not only to `task.start`. "
        "A region, a sequence and the server imply it.",
    )
    retreat: float = setting(
        0.04,
        number(0, 0.2),
        "How far each joint backs off after a rollout to show that it is not blocked, rad or m.",
    )
    state_timeout: float = setting(
        0.1,
        number(0.005, 5),
        "The longest wait for a joint state, or for an armed controller, s.",
    )
    latency: float | None = setting(
        None,
        number(0, 0.2),
        "From a measurement to the torque that answers it, s. Default: measured, as is the gain.",
    )
    confirm: bool = setting(False, flag, "Wait for the `confirm` service before each rollout.")
    engage_command: tuple[str, ...] = setting(
        (), words, "A program and its arguments that activate the effort controller, run on arming."
    )
    brake_service: str | None = setting(
        None, text, "A `std_srvs/Trigger` service that makes a brake take over at the end."
    )
    hold_command: tuple[str, ...] = setting(
        (), words, "A program and arguments that make a holding controller take over at the end."
    )
    arms: tuple[str, ...] = setting(
        (), names, "Namespaces of several arms that share each generation. Default: one arm."
    )
    node_timeout: float = setting(
        3.0, number(0.2, 600), "Seconds of silence after which another node is taken for dead."
    )
    startup_timeout: float = setting(
        10.0, number(0.2, 3600), "Seconds to wait for another node to appear."
    )

    @property
    def motors_carry_gravity(self) -> bool:
        """Whether the effort limit applies to u + g(q), as it does on any real arm."""
        return self.gravity is not None or self.driver

    @property
    def lacks_gains(self) -> bool:
        """Whether a driver must still tell its servo's gains. The simulator's would be wrong."""
        unknown = self.stiffness is None or self.damping is None
        return self.driver and self.interface == "impedance" and unknown

    def torque_rate_limit(self, cautious: bool) -> Numbers | None:
        return USUAL_TORQUE_RATE if cautious and self.torque_rate is None else self.torque_rate

    def missing_for_driver(self) -> list[str]:
        """What the user must still say before a real arm may move."""
        by_torques = self.interface == "torque"
        missing = {
            "control.gravity: expected `driver` if the driver compensates gravity, or "
            "`controller` if it does not; found nothing": (
                self.gravity is None and self.interface != "position"
            ),
            "control.watchdog: expected true, to confirm that the arm stops by itself when "
            "commands cease (an effort controller repeats its last one); found false. Without "
            "a watchdog, set control.interface to impedance or position": (
                by_torques and not self.watchdog
            ),
            "control.joints: expected the driver's joints in order, since control.check_order is "
            "false; found nothing": by_torques and not (self.check_order or self.joints),
        }
        return [problem for problem, found in missing.items() if found and self.driver]
