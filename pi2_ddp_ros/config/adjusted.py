"""The settings that an outcome's `adjust` names, as one list of numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def adjusted_settings(
    settings: Mapping[str, Any], values: ArrayLike | None
) -> dict[str, float | list[float]]:
    """A policy's `adjusted` values by name; nothing if they are not those of these settings."""
    lists = (names for key, names in settings.items() if _is_adjust(key))
    names = [name for listed in lists for name in listed]
    sizes = [np.size(settings[name]) for name in names]
    if values is None or not names or np.size(values) != sum(sizes):
        return {}
    parts = np.split(np.ravel(values), np.cumsum(sizes)[:-1])
    return {
        name: part.reshape(np.shape(settings[name])).tolist()
        for name, part in zip(names, parts, strict=True)
    }


def _is_adjust(setting: str) -> bool:
    return setting.split(".")[::2] == ["terms", "adjust"] and setting.count(".") == 2
