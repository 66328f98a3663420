"""The limits of a plan, one kind a file."""

from .can_stop import CanStop
from .constraint import Candidate, Constraint, Slack
from .distance import Distance
from .torque import Torque
from .torque_rate import TorqueRate
from .velocity import Velocity

CONSTRAINTS: list[type[Constraint]] = [Distance, Velocity, Torque, TorqueRate, CanStop]

__all__ = ["CONSTRAINTS", "CanStop", "Candidate", "Constraint", "Slack"]
