"""The fitted arm: its features, their regression, and the dynamics that follow."""

from .arm_model import ArmModel
from .data_set import DataSet, Record
from .dynamics import Dynamics, Linearization, Motion, TorqueHistory
from .fit import identify
from .learned_dynamics import LearnedDynamics
from .sensors import Sensors

__all__ = [
    "ArmModel",
    "DataSet",
    "Dynamics",
    "LearnedDynamics",
    "Linearization",
    "Motion",
    "Record",
    "Sensors",
    "TorqueHistory",
    "identify",
]
