"""A learning session, the same with and without ROS."""

from ..results.statistics import Result
from .loop import BeforeBatch, Executor, OnBatch, Stop, learn, run
from .narration import narrate
from .state import Session

__all__ = [
    "BeforeBatch",
    "Executor",
    "OnBatch",
    "Result",
    "Session",
    "Stop",
    "learn",
    "narrate",
    "run",
]
