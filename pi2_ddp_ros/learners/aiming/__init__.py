"""The default learner's outer loop: it moves a task's settings until an outcome is as asked."""

from .learner import AimingLearner

__all__ = ["AimingLearner"]
