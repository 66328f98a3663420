"""The cost of a motion, one term a file."""

from .cost import Cost
from .scene import Scene
from .term import Miss, Stages, Sum, Term

__all__ = ["Cost", "Miss", "Scene", "Stages", "Sum", "Term"]
