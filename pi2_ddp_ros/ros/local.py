"""All the nodes of a session, started by one command.

In lockstep they share this process. In real time each controller and simulator gets a process of
its own, so that the learner's updates never delay a command.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from posixpath import join

from rclpy.node import Node

from ..config import Config
from ..control.realtime.whole_arm import require_real_time
from ..errors import SessionError
from ..problem import Problem
from ..results.output import Output
from ..session import OnBatch, Result, Session
from .controller import Controller, make_controller
from .driver.gains import with_drivers_gains
from .learner import Learner
from .process.network import fresh_namespace, stay_local
from .process.runtime import Role, Runtime, on_signals, run_process, serve
from .simulator import make_simulator
from .wire import topics

ROLES: dict[str, Callable[[Node, Config], Role]] = {
    "controller": make_controller,
    "simulator": make_simulator,
}


def learn(
    config: Config,
    out: Output | Path | None = None,
    *,
    session: Session | None = None,
    on_batch: OnBatch | None = None,
) -> Result:
    """Learn over ROS, on simulator nodes or, with `control.driver`, on the arm."""
    session = session or Session(with_drivers_gains(config), simulated=True)
    with nodes(config, session.problem) as (runtime, node):
        learner = Learner(runtime, node, session)
        runtime.start()
        return learner.learn(out, on_batch)


@contextmanager
def nodes(config: Config, problem: Problem) -> Iterator[tuple[Runtime, Node]]:
    """Start each arm's nodes, and yield the learner's node in a runtime that does not yet spin."""
    control, namespace = config.control, "/"
    require_real_time(problem, config)
    if not control.driver:
        stay_local()
        namespace = fresh_namespace()
        print(f"Simulating in ROS namespace {namespace}", flush=True)
    with ExitStack() as children, Runtime() as runtime:
        for arm in topics.arms(control):
            place = join(namespace, arm).rstrip("/") or "/"
            if not config.own_clock:
                make_simulator(runtime.node("simulator", place), config, problem)
                Controller(runtime.node("controller", place), config, problem)
                continue
            for role in ["controller"] if control.driver else ROLES:
                children.enter_context(_child(role, place, config))
        yield runtime, runtime.node("learner", namespace)


@contextmanager
def _child(role: str, namespace: str, config: Config) -> Iterator[None]:
    """A node in its own process. It winds down when its input closes, so it outlives no kill."""
    command = [sys.executable, "-m", __name__, role, namespace]
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # In a session of its own, it hears of Ctrl-C from the learner alone, and in good order.
    child = subprocess.Popen(
        command, stdin=subprocess.PIPE, text=True, env=os.environ | threads, start_new_session=True
    )
    assert child.stdin
    try:
        print(json.dumps([config.settings(), str(config.path)]), file=child.stdin, flush=True)
        yield
    finally:
        with on_signals(lambda _: print(f"Waiting for the {role} to end safely", file=sys.stderr)):
            child.stdin.close()
            child.wait()


def _serve_as_child(role: str, namespace: str) -> None:
    settings, path = json.loads(sys.stdin.readline())
    config = Config.from_settings(settings, Path(path))
    with Runtime() as runtime:
        served = ROLES[role](runtime.node(role, namespace), config)

        def await_parent() -> None:
            os.read(0, 1)
            if role == "simulator":
                time.sleep(config.control.node_timeout)  # its controller is still braking
            served.interrupt("the end of the learner's process")

        threading.Thread(target=await_parent, daemon=True).start()
        try:
            serve(runtime, served)
        except SessionError:
            if not served.failure:  # else the learner or the log has told it
                raise


if __name__ == "__main__":
    run_process(sys.argv[1], lambda: _serve_as_child(*sys.argv[1:]))
