"""Constrained DDP on a model of the arm, learned or true."""

from .constraints import Constraints, Margins
from .dynamics import Dynamics, Linearization, Motion
from .feedback import tracking_gains
from .optimizer import optimize

__all__ = [
    "Constraints",
    "Dynamics",
    "Linearization",
    "Margins",
    "Motion",
    "optimize",
    "tracking_gains",
]
