"""The default learner for a task that is meant to touch."""

from .learner import ContactLearner

__all__ = ["ContactLearner"]
