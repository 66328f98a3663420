"""Studies: a grid of settings by seeds, on the built-in simulator."""

from .plan import Study
from .running import run_study

__all__ = ["Study", "run_study"]
