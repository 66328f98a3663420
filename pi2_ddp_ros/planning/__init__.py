"""Constrained DDP on a model of the arm, learned or true."""

from ..model.dynamics import Linearization, Motion
from .constraints import Margins
from .feedback import tracking_gains
from .optimizer import Plan, optimize

__all__ = ["Linearization", "Margins", "Motion", "Plan", "optimize", "tracking_gains"]
