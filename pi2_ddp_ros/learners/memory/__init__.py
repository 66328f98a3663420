"""PI²-DDP with memory: the moments of the update come from a fit to every rollout so far."""

from .learner import MemoryLearner

__all__ = ["MemoryLearner"]
