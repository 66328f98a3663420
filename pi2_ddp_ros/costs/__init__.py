"""The cost of a motion, one term a file."""

from .cost import Cost
from .term import Stages, Term

__all__ = ["Cost", "Stages", "Term"]
