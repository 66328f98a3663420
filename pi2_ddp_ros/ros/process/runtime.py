"""What every node needs: a thread that spins, its config, timers and an orderly exit."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NoReturn

from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidNamespaceException, InvalidTopicNameException
from rclpy.node import Node

from ...config import Config
from ...errors import ConfigError, Pi2DdpError, SessionError
from ...interrupts import ENDING_SIGNALS, handling
from .network import SIMULATION_NAMESPACE
from .parameters import declare_settings, given_parameters, load_config
from .participant import lasting_context, leave

try:
    from rclpy.experimental import EventsExecutor as Executor  # three times as quick
except ImportError:
    from rclpy.executors import SingleThreadedExecutor as Executor

CLOCK_TIMEOUT = 4.0  # s
FAREWELL = 0.15  # s for a last status to leave the process


class Runtime:
    """Nodes that spin in one background thread, leaving this one the signals."""

    def __init__(self, arguments: Sequence[str] = ()) -> None:
        self.context = lasting_context(*arguments)
        self.executor = Executor(context=self.context)
        self.nodes: list[Node] = []
        self.error: BaseException | None = None
        self.closing = False
        self.thread = threading.Thread(target=self._spin, daemon=True)

    def node(self, name: str, namespace: str = "", **options: Any) -> Node:
        node = Node(name, namespace=namespace, context=self.context, **options)
        self.nodes.append(node)
        return node

    def start(self) -> None:
        for node in self.nodes:
            self.executor.add_node(node)
        self.thread.start()

    def check(self) -> None:
        """Raise what a callback raised."""
        if self.error:
            raise self.error

    def _spin(self) -> None:
        try:
            # Without a timeout, some builds of EventsExecutor busy-wait on their queue's lock.
            while not self.closing:
                self.executor.spin_once(timeout_sec=0.05)
        except BaseException as error:
            self.error = error

    def __enter__(self) -> "Runtime":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.closing = True
        if self.thread.is_alive():
            self.thread.join()
        self.executor.shutdown()
        for node in self.nodes:
            node.destroy_node()
        if isinstance(error, InvalidNamespaceException | InvalidTopicNameException):
            raise ConfigError(f"control.*: {error}") from None


def every(node: Node, seconds: float, callback: Callable[[], None]) -> None:
    """A timer that neither a jump of the clock nor a paused /clock can stop."""
    node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def own_node(runtime: Runtime, name: str) -> tuple[Node, Config, dict[str, Any]]:
    """The node of a process started with --ros-args, its config, and all its parameters."""
    parameters = given_parameters(name, runtime.context)
    config = load_config(parameters)
    # A namespace given with -r __ns:= takes precedence over this one.
    node = runtime.node(name, "" if config.control.driver else SIMULATION_NAMESPACE)
    declare_settings(node, config)
    node.get_logger().info(f"running in namespace {node.get_namespace()}")
    if parameters.get("use_sim_time"):
        _require_clock(node)
    return node, config, parameters


def _require_clock(node: Node) -> None:
    def check() -> None:
        if not node.get_clock().now().nanoseconds:
            raise SessionError("use_sim_time is set, but nothing publishes /clock")

    every(node, CLOCK_TIMEOUT, check)


def on_signals(handle: Callable[[str], None]) -> AbstractContextManager[None]:
    """Call handle(name) for Ctrl-C, SIGTERM or a closed terminal, instead of ending."""
    return handling(ENDING_SIGNALS, lambda number, _: handle(signal.Signals(number).name))


class Role:
    """What a node does. It is done as soon as it is interrupted, unless it knows better."""

    done = False
    failure = ""
    interruption = ""

    def interrupt(self, cause: str) -> None:
        """Called from outside the spinning thread."""
        self.interruption, self.done = cause, True


def serve(runtime: Runtime, role: Role) -> None:
    """Spin until the role is done."""
    with on_signals(role.interrupt):
        runtime.start()
        while not role.done:
            runtime.check()
            time.sleep(0.05)
        time.sleep(FAREWELL)
    if role.failure:
        raise SessionError(role.failure)


def run_process(name: str, work: Callable[[], object]) -> NoReturn:
    """Do a process's work, turn its errors into one message, and exit."""
    for number in (signal.SIGINT, signal.SIGTERM):  # a background job would ignore the first
        signal.signal(number, signal.default_int_handler)
    code = 0
    try:
        work()
    except Pi2DdpError as error:
        print(f"{name}: {error}", file=sys.stderr)
        code = error.exit_code
    except KeyboardInterrupt:
        print(f"{name}: interrupted", file=sys.stderr)
        code = 130
    finally:
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
    leave(code)


def run_node(name: str, make: Callable[[Node, Config], object]) -> NoReturn:
    """The main function of a node that lives in callbacks."""

    def work() -> None:
        with Runtime(sys.argv) as runtime:
            made = make(*own_node(runtime, name)[:2])
            serve(runtime, made if isinstance(made, Role) else Role())

    run_process(name, work)
