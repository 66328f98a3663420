"""The PI² family: one update (update.py), fed with moments from different sources."""

from .printed import Pi2, Pi2Cma, Pi2Ddp, SaDdp

__all__ = ["Pi2", "Pi2Cma", "Pi2Ddp", "SaDdp"]
