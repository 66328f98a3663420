"""The default learner for an arm with its own servo."""

from .learner import ServoLearner

__all__ = ["ServoLearner"]
