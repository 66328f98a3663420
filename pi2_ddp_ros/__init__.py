"""Teach a torque-controlled arm a motion in a handful of trials."""

from .config import Config
from .config.registry import Registry
from .costs import TERMS, term_settings
from .errors import ConfigError, Pi2DdpError, SessionError
from .identification import identify, load_model
from .learners import LEARNERS, learner_settings
from .model import ArmModel
from .policy import Policy
from .policy_file import load_policy
from .problem import misfits
from .results.journal import Journal
from .results.output import Output
from .session import Playback, Result, Served, Server, Session, Stop, learn, play

# The learners and the terms declare their own settings, and config/ imports neither.
Config.registry = Registry(LEARNERS, learner_settings, TERMS, term_settings, misfits)

__all__ = [
    "ArmModel",
    "Config",
    "ConfigError",
    "Journal",
    "Output",
    "Pi2DdpError",
    "Playback",
    "Policy",
    "Result",
    "Served",
    "Server",
    "Session",
    "SessionError",
    "Stop",
    "identify",
    "learn",
    "load_model",
    "load_policy",
    "play",
]
