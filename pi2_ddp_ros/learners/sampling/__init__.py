"""The PI² family: one update (update.py), fed with moments from different sources."""

from .paper import Pi2, Pi2Cma, Pi2Ddp, SaDdp
from .reuse import Pi2DdpReuse

__all__ = ["Pi2", "Pi2Cma", "Pi2Ddp", "Pi2DdpReuse", "SaDdp"]
