"""Teach a torque-controlled arm a motion in a handful of trials."""

from .config import Config
from .errors import ConfigError, Pi2DdpError, SessionError
from .policy import Policy
from .policy_file import load_policy
from .results.folder import Output
from .results.journal import Journal
from .session import Result, Session, Stop, learn

__all__ = [
    "Config",
    "ConfigError",
    "Journal",
    "Output",
    "Pi2DdpError",
    "Policy",
    "Result",
    "Session",
    "SessionError",
    "Stop",
    "learn",
    "load_policy",
]
