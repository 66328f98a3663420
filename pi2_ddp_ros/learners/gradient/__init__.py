"""Tang and Abbeel's policy search by importance sampling, and the REINFORCE that it extends."""

from .learners import ImportancePg, Reinforce

__all__ = ["ImportancePg", "Reinforce"]
