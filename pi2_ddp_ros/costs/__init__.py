"""The cost of a motion, one term a file."""

from pkgutil import resolve_name

from ..config.terms import TermSettings
from .cost import Cost
from .scene import Scene
from .term import Miss, Stages, Sum, Term

# The types of term that a config can list. Each file is imported when a config uses it.
TERMS = {
    "via_point": "via_point:ViaPoint",
    "path": "path:FollowPath",
    "force": "force:Force",
    "keep_orientation": "keep_orientation:KeepOrientation",
    "smoothness": "smoothness:Smoothness",
    "motor_torque": "motor_torque:MotorTorque",
    "sphere": "obstacle:SphereObstacle",
    "box": "obstacle:BoxObstacle",
    "plane": "obstacle:PlaneObstacle",
    "python": "python:PythonCost",
    "measured": "measured:Measured",
    "outcome": "outcome:Outcome",
    "balance": "balance:Balance",
}


def term_settings(kind: str) -> type[TermSettings]:
    return resolve_name(f"{__name__}.{TERMS[kind]}")


__all__ = ["Cost", "Miss", "Scene", "Stages", "Sum", "Term"]
