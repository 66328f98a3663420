"""Teach a torque-controlled arm a motion in a handful of trials."""

from .config import Config
from .errors import ConfigError, Pi2DdpError, SessionError
from .policy import Policy
from .session import Result, learn

__all__ = ["Config", "ConfigError", "Pi2DdpError", "Policy", "Result", "SessionError", "learn"]
