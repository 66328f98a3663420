"""Constrained DDP on a model of the arm, learned or true."""

from .gains import tracking_gains
from .plan import NoSoundPlan, Plan, Status
from .planner import Planner
from .solver import Termination

__all__ = ["NoSoundPlan", "Plan", "Planner", "Status", "Termination", "tracking_gains"]
