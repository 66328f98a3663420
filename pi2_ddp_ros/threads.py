"""One BLAS thread: it is faster at these sizes, and sums alike however many cores there are."""

from contextlib import AbstractContextManager, nullcontext


def one_thread() -> AbstractContextManager[object]:
    try:
        from threadpoolctl import threadpool_limits
    except ImportError:  # it has no rosdep key
        return nullcontext()
    return threadpool_limits(1)
