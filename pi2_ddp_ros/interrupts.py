"""Letting a session save itself when it is told to end."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[..., Any] | int) -> Iterator[None]:
    """Use this handler inside the block. Only the main thread can, so others change nothing."""
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def ending_as_ctrl_c() -> AbstractContextManager[None]:
    """Raise KeyboardInterrupt on SIGTERM or a closed terminal, unless someone handles those."""
    endings = [signal.SIGTERM, signal.SIGHUP]
    unhandled = [number for number in endings if signal.getsignal(number) == signal.SIG_DFL]
    return handling(unhandled, signal.default_int_handler)


def undisturbed() -> AbstractContextManager[None]:
    """Ignore a second Ctrl-C or SIGTERM while the results are being saved."""
    ours = [n for n in ENDING_SIGNALS if signal.getsignal(n) is signal.default_int_handler]
    return handling(ours, lambda *_: None)
