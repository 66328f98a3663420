"""The `robot.*` settings."""

from dataclasses import dataclass

from .schema import (
    Numbers,
    Section,
    coordinates,
    flag,
    names,
    number,
    numbers,
    point,
    positive,
    setting,
    text,
)


@dataclass(frozen=True)
class RobotSettings(Section):
    urdf: str = setting(
        "puma560",
        text,
        "A URDF or xacro file: a bundled name, a path relative to the config, or `package://`.",
    )
    xacro_arguments: tuple[str, ...] = setting((), names, "For a xacro file, as `name:=value`.")
    joints: tuple[str, ...] | None = setting(
        None,
        names,
        "The joints that learn, in the order of every per-joint list. "
        "Default: all but mimic joints and grippers.",
    )
    recorded_as: tuple[str, ...] | None = setting(
        None, names, "What recordings call each of `robot.joints`. Default: by its own name."
    )
    passive: tuple[str, ...] = setting((), names, "Those of `robot.joints` that have no motor.")
    held_joints: tuple[str, ...] = setting(
        (), names, "Joints that do not learn and are held elsewhere than at 0 or the nearest limit."
    )
    held_positions: Numbers | None = setting(
        None, numbers(), "Where `robot.held_joints` are held, rad or m."
    )
    armature: Numbers = setting(0.0, numbers(0), "Rotor inertia at each joint, kg·m².")
    joint_limits: str | None = setting(
        None, text, "MoveIt's `joint_limits.yaml`. Its limits hold where they are the tighter ones."
    )
    lower_limit: Numbers | None = setting(None, numbers(), "Replaces the URDF's, rad or m.")
    upper_limit: Numbers | None = setting(None, numbers(), "Replaces the URDF's, rad or m.")
    velocity_limit: Numbers | None = setting(
        None, numbers(0, above=True), "Replaces the URDF's, rad/s or m/s."
    )
    effort_limit: Numbers | None = setting(
        None, numbers(0, above=True), "Replaces the URDF's, one a motor, N·m or N."
    )
    acceleration_limit: Numbers | None = setting(
        None,
        numbers(0, above=True),
        "rad/s² or m/s². Default: that of `robot.joint_limits`, or none.",
    )
    torque_rate_limit: Numbers | None = setting(
        None,
        numbers(0, above=True),
        "The fastest change of torque that the maker allows, one a motor, N·m/s or N/s.",
    )
    deceleration_limit: Numbers | None = setting(
        None,
        numbers(0, above=True),
        "Lowers the velocity limit at a distance d from a stop to "
        "√(2 · this · d) - `robot.velocity_offset`. "
        "Default: the URDF's `<position_based_velocity_limits>`, or none.",
    )
    velocity_offset: Numbers | None = setting(
        None, numbers(0), "In that formula, rad/s or m/s. Default: the URDF's, or 0."
    )
    force_limit: float | None = setting(
        None,
        positive,
        "The most force that the tool may exert, N. Setting it says that contact is expected.",
    )
    tool: str | None = setting(
        None, text, "The link that is the tool. Default: `tool0` or the like, else the last link."
    )
    tool_offset: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0), point, "The tool's tip in that link's frame, m."
    )
    tool_floor: float | None = setting(None, number(), "The tool's tip stays above this z, m.")
    tool_box: tuple[float, ...] | None = setting(
        None,
        coordinates("x min", "y min", "z min", "x max", "y max", "z max"),
        "The tool's tip stays inside this box: its least x, y, z, then its greatest, m.",
    )
    self_collision: bool = setting(
        True, flag, "Keep the links apart, where the URDF has collision geometry."
    )
    may_touch: tuple[str, ...] = setting(
        (), names, "Pairs of links that are not kept apart, each as `link_a link_b`."
    )

    def unused(self) -> dict[str, str]:
        return {} if self.self_collision else {"may_touch": "robot.self_collision is false"}
