"""One BLAS thread: it is faster at these sizes, and sums alike however many cores there are."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any


def one_thread() -> AbstractContextManager[object]:
    pools = _pools(len(sys.modules))
    return pools.limit(limits=1) if pools else nullcontext()


@lru_cache(maxsize=1)
def _pools(imported_modules: int) -> Any:
    """Finding the libraries takes milliseconds, and only an import can have loaded another."""
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:  # it has no rosdep key
        return None
    return ThreadpoolController()
