"""The model as a result: identified from logs or sessions, loaded, judged and exported."""

from .sources import identify, load_model

__all__ = ["identify", "load_model"]
