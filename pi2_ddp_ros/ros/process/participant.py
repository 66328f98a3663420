"""The process's one ROS context, set up to avoid two faults of Fast DDS.

Destroying a context's last node destroys its DDS participant. As the PyPI wheels build Fast DDS,
that never returns if another process is being discovered just then. So one node outlives the rest
until the exit, and the exit has a deadline.

Fast DDS 3 asks the other side about each message type that it does not know yet. On a busy machine
it can miss the answer, and then never connects that topic. So types go by their names alone.
"""

import atexit
import ctypes
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from tempfile import NamedTemporaryFile
from typing import NoReturn
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from ...errors import ConfigError
from .network import PROFILE_VARIABLES

TYPE_LOOKUP = "fastdds.type_propagation"
NO_TYPE_LOOKUP = (
    '<profiles><participant profile_name="pi2_ddp" is_default_profile="true"><rtps>'
    f"<propertiesPolicy><properties><property><name>{TYPE_LOOKUP}</name><value>disabled</value>"
    "</property></properties></propertiesPolicy></rtps></participant></profiles>"
)
LONGEST_EXIT = 2  # s
SIGEV_THREAD = 2


@cache
def lasting_context(*arguments: str) -> Context:
    context = Context()
    with _amended_profiles():
        # rclpy's signal handlers would shut the context down before a last command could be sent.
        rclpy.init(
            args=list(arguments), context=context, signal_handler_options=SignalHandlerOptions.NO
        )
        keeper = Node(
            f"_pi2_ddp_{os.getpid()}",  # the underscore hides it from `ros2 node list`
            context=context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
    atexit.register(context.try_shutdown)
    atexit.register(keeper.destroy_node)
    return context


class TimerEvent(ctypes.Structure):
    """Linux's `struct sigevent`, for a timer that calls function(value) in a new thread."""

    _fields_ = (
        ("value", ctypes.c_int),
        ("alignment", ctypes.c_void_p * 0),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("function", ctypes.c_void_p),
        ("padding", ctypes.c_byte * 64),
    )


def leave(code: int) -> NoReturn:
    """Exit with this code even if the clean-up hangs. It would hold the GIL, hence a C timer."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # the terminal may have closed
            stream.flush()
    libc, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
    force = ctypes.cast(libc["_exit"], ctypes.c_void_p)
    event = TimerEvent(value=code, notify=SIGEV_THREAD, function=force)
    if libc.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(timer)) == 0:
        libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, LONGEST_EXIT, 0), None)
    sys.exit(code)


def without_type_lookup(path: str | None) -> str:
    """The Fast DDS profiles in this file, with one more property unless they have it already."""
    addition = minidom.parseString(NO_TYPE_LOOKUP)
    document = minidom.parse(path) if path else addition
    profiles = document.getElementsByTagName("profiles")
    if profiles and TYPE_LOOKUP not in document.toxml():
        parent = profiles[0]
        for ours in addition.getElementsByTagName("*")[1:]:
            same = [e for e in parent.getElementsByTagName(ours.tagName) if e.parentNode is parent]
            if ours.tagName == "participant":
                same = [e for e in same if e.getAttribute("is_default_profile") == "true"]
            if not same or ours.tagName == "property":
                parent.appendChild(ours)
                break
            parent = same[-1]
    return document.toxml()


@contextmanager
def _amended_profiles() -> Iterator[None]:
    """Fast DDS reads its profiles once, when it makes the first participant."""
    given = {name: path for name in PROFILE_VARIABLES if (path := os.environ.get(name))}
    name, path = next(iter(given.items()), (PROFILE_VARIABLES[0], None))
    try:
        text = without_type_lookup(path)
    except (OSError, ExpatError) as error:
        raise ConfigError(
            f"{name}: expected a file of DDS profiles, found {path}: {error}"
        ) from None
    with NamedTemporaryFile(suffix=".xml", buffering=0) as file:
        file.write(text.encode())
        os.environ[name] = file.name
        try:
            yield
        finally:
            del os.environ[name]
            os.environ.update(given)
