"""The `robot.*` settings."""

from dataclasses import dataclass

from .schema import Numbers, names, numbers, setting, text


@dataclass(frozen=True)
class RobotSettings:
    urdf: str = setting(
        "puma560", text, "A bundled name, a path relative to the config, or a `package://` URI."
    )
    joints: tuple[str, ...] | None = setting(
        None, names, "The joints that learn, in the order of every per-joint list. Default: all."
    )
    passive: tuple[str, ...] = setting((), names, "Those of `robot.joints` that have no motor.")
    armature: Numbers = setting(0.0, numbers(0), "Rotor inertia at each joint, kg·m².")
    lower_limit: Numbers | None = setting(None, numbers(), "Replaces the URDF's, rad or m.")
    upper_limit: Numbers | None = setting(None, numbers(), "Replaces the URDF's, rad or m.")
    velocity_limit: Numbers | None = setting(
        None, numbers(0, above=True), "Replaces the URDF's, rad/s or m/s."
    )
    effort_limit: Numbers | None = setting(
        None, numbers(0, above=True), "Replaces the URDF's, one a motor, N·m or N."
    )
