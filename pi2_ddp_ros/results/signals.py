"""Letting a session save itself when it is told to end."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


@contextmanager
def _handling(numbers: list[signal.Signals], handler: Callable[..., Any]) -> Iterator[None]:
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
    return _handling(unhandled, signal.default_int_handler)


def undisturbed() -> AbstractContextManager[None]:
    """Ignore a second Ctrl-C or SIGTERM while the results are being saved."""
    endings = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    ours = [number for number in endings if signal.getsignal(number) is signal.default_int_handler]
    return _handling(ours, lambda *_: None)
