"""Per-joint settings as arrays."""

import numpy as np

from ..errors import ConfigError
from ..policy import Array
from .error_list import shown
from .schema import Numbers


def vector(name: str, value: Numbers | None, size: int) -> Array:
    """Return a setting as `size` numbers, where one number stands for all."""
    if value is None:
        raise ConfigError.at(name, f"expected {size} numbers, found nothing")
    if isinstance(value, tuple) and len(value) != size:
        raise ConfigError.at(name, f"expected {size} numbers, found {len(value)}: {shown(value)}")
    return np.full(size, value, dtype=float)
