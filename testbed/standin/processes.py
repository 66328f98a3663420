"""The stand-in, the package's nodes and an operator, each as a user would run them."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import yaml
from std_srvs.srv import Trigger

from pi2_ddp_ros.ros.driver.manager import has_ros2_control
from pi2_ddp_ros.ros.process.network import stay_local
from pi2_ddp_ros.ros.process.runtime import Runtime
from pi2_ddp_ros.ros.wire import topics

ROOT = Path(__file__).parents[2]
INTERFACES = Path(__file__).with_name("interfaces")
PATIENCE = 60.0  # s; generous, for a loaded machine
COMMAND = "from pi2_ddp_ros.cli import command; command()"


def wait_for(condition, what, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {patience:g} s for {what}")
        time.sleep(0.01)
    return value


def environment():
    """One thread, and the stand-in's services for a manager unless ros2_control has its own."""
    variables = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if not has_ros2_control():
        paths = filter(None, [variables.get("PYTHONPATH"), str(INTERFACES)])
        variables["PYTHONPATH"] = os.pathsep.join(paths)
    return variables


class Process(subprocess.Popen):
    """Python with these arguments, whose output is kept. It is killed at the end of a `with`."""

    def __init__(self, *arguments, **options):
        self.log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        options = {"stdout": self.log, "stderr": self.log, "env": environment()} | options
        # In a session of its own, as if from another terminal.
        command = [sys.executable, *map(str, arguments)]
        super().__init__(command, cwd=ROOT, start_new_session=True, **options)
        with suppress(OSError):  # Linux may schedule by sessions, and then ignores `nice`
            Path(f"/proc/{self.pid}/autogroup").write_text(str(os.nice(0)))

    @property
    def output(self):
        return Path(self.log.name).read_text()

    def says(self, words):
        wait_for(lambda: words in self.output or self.poll() is not None, words)
        assert words in self.output, self.output

    def ends(self, patience=PATIENCE):
        try:
            return self.wait(patience)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"still running, after saying:\n{self.output}") from None

    def __exit__(self, *error):
        self.kill()
        if error[0] or "PYTEST_CURRENT_TEST" in os.environ:  # pytest shows it if the test fails
            print(self.output)
        super().__exit__(*error)


class Driver(Process):
    """With an `interface`, it has a trajectory controller in place of the effort controller."""

    def __init__(self, namespace, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        module = "jtc_node" if "interface" in options else "node"
        super().__init__("-m", f"testbed.standin.{module}", namespace, json.dumps(options), **pipes)

    def order(self, **order):
        """Inject a fault, or nothing; return the arm's true state."""
        print(json.dumps(order), file=self.stdin, flush=True)
        return json.loads(self.stdout.readline())


class Operator:
    """Watches one controller and calls its services."""

    def __init__(self, runtime, namespace):
        self.node = runtime.node("operator", namespace)
        self.status, self.health = {}, []
        names = ("arm", "pause", "resume", "confirm", "preview", "stop", "release")
        self.clients = {n: self.node.create_client(Trigger, f"controller/{n}") for n in names}
        topics.CONTROLLER_STATUS.subscribe(self.node, self._note)
        topics.DIAGNOSTICS.subscribe(self.node, lambda array: self.health.extend(array.status))

    def _note(self, status):
        self.status = {item.key: item.value for item in status.values} | {"text": status.message}

    def call(self, name):
        client = self.clients[name]
        wait_for(client.service_is_ready, f"the {name} service")
        answer = client.call_async(Trigger.Request())
        try:
            wait_for(answer.done, name, patience=5)
        except TimeoutError:  # Fast DDS can drop the first answer to a client that it has just met
            answer = client.call_async(Trigger.Request())
        wait_for(answer.done, f"an answer from {name}")
        return answer.result()

    def reach(self, phase):
        wait_for(lambda: self.status.get("phase") == phase or self.status.get("ended"), phase)
        assert self.status["phase"] == phase, self.status

    def arm(self):
        if self.status.get("ended"):  # the last words of an earlier session
            self.status = {}
        wait_for(
            lambda: "ready" in self.status.get("text", "") or self.status.get("ended"), "ready"
        )
        answer = self.call("arm")
        assert answer.success, answer.message


class Bench(ExitStack):
    """A namespace of its own on the loopback address, and all that runs in it."""

    def __init__(self, folder):
        super().__init__()
        stay_local()
        self.folder, self.namespace = Path(folder), f"/bench_{secrets.token_hex(4)}"
        self.out = self.folder / "out"

    def write(self, config):
        self.config = self.folder / "task.yaml"
        self.config.write_text(yaml.safe_dump(json.loads(json.dumps(config.settings()))))
        return self.config

    def driver(self, **options):
        return self.enter_context(Driver(self.namespace, **options))

    def node(self, name, **parameters):
        parameters = {"config": self.config} | parameters
        if name == "learner":
            parameters = {"out": self.out} | parameters
        words = [word for key, v in parameters.items() for word in ("-p", f"{key}:={v}")]
        words = ["--ros-args", "-r", f"__ns:={self.namespace}", *words]
        return self.enter_context(Process("-m", f"pi2_ddp_ros.ros.{name}", *words))

    def command(self, *words, **options):
        return self.enter_context(Process("-c", COMMAND, *words, **options))

    def operator(self, prepare=None):
        """`prepare(node)` may add publishers and subscriptions before the node spins."""
        runtime = self.enter_context(Runtime())
        operator = Operator(runtime, self.namespace)
        if prepare:
            prepare(operator.node)
        runtime.start()
        return operator

    def summary(self):
        return json.loads((self.out / "summary.json").read_text())
