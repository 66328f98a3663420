"""The limits of a plan, one kind a file."""

from pkgutil import resolve_name

from .constraint import Candidate, Constraint, Slack

CONSTRAINTS: list[type[Constraint]] = [
    resolve_name(f"{__name__}.{name}")
    for name in (
        "distance:Distance",
        "velocity:Velocity",
        "speed_near_stops:SpeedNearStops",
        "acceleration:Acceleration",
        "torque:Torque",
        "torque_rate:TorqueRate",
        "can_stop:CanStop",
    )
]

__all__ = ["CONSTRAINTS", "Candidate", "Constraint", "Slack"]
