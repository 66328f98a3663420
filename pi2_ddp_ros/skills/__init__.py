"""Planning any goal at once, on what a session has learned of its arm."""

from .experience import Experience

__all__ = ["Experience"]
