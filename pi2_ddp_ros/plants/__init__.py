"""What a policy is executed on."""

from .plant import BatchPlant, Plant, SinglePlant
from .simulator import Simulator

__all__ = ["BatchPlant", "Plant", "Simulator", "SinglePlant"]
