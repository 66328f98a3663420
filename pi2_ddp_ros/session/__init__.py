"""A learning session, the same with and without ROS."""

from .executors import Executor
from .loop import BeforeBatch, OnBatch, Stop, learn, run
from .narration import narrate
from .playback import Playback, play
from .result import Result
from .serving import Served, Server
from .state import Session

__all__ = [
    "BeforeBatch",
    "Executor",
    "OnBatch",
    "Playback",
    "Result",
    "Served",
    "Server",
    "Session",
    "Stop",
    "learn",
    "narrate",
    "play",
    "run",
]
