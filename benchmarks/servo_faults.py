"""Faults at random moments of sessions on a trajectory controller.

    python -m benchmarks.servo_faults                       # on the stand-in
    python -m benchmarks.servo_faults --config task.yaml    # on a driver that runs on this machine

Each session runs in a terminal of its own, from `ros2 launch` where there is one. The benchmark
arms it and switches the driver's controllers off and on, so do not point it at a real arm.
"""

import argparse
import os
import pty
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from posixpath import basename

import numpy as np

from pi2_ddp_ros import Config
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.results.journal import Journal, holds_session
from pi2_ddp_ros.ros.driver.manager import ControllerManager
from pi2_ddp_ros.ros.wire import topics
from pi2_ddp_ros.ros.wire.messages import from_state
from testbed.standin.jtc_rig import servo_config
from testbed.standin.processes import COMMAND, ROOT, Bench, environment, wait_for

# What the terminal or the controller's status must say of each.
FAULTS = {
    "learner killed": "the learner",
    "controller killed": "the controller node has died or stalled",
    "both killed": "",
    "learner stalls": "the learner node has died or stalled",
    "controller stalls": "the controller node has died or stalled",
    "terminal closed": "",
    "states lost": "the joint states have stopped",
    "controller deactivated": "is not active",
}
STALL = 5.0  # s
AT_REST = 0.03  # rad/s
BROADCASTER = "joint_state_broadcaster"


class StandIn:
    def __init__(self, bench, interface, seed):
        commands = "position" if interface == "position" else "effort"
        self.driver = bench.driver(interface=commands, rate=250, payload=1.5, seed=seed)
        self.config = bench.write(servo_config(interface, {"learner.seed": seed}))

    def listen(self, node):
        """It tells its true state by itself."""

    def switch(self, *, states, on):
        if states:
            self.driver.order(fault="stop", duration=0 if on else 1e9)
        else:
            self.driver.order(fault="activate" if on else "deactivate")

    def truth(self):
        """The arm's speed now, and whether it has passed a limit."""
        truth = self.driver.order()
        return truth["speed"], bool(truth["violations"])


class RunningDriver:
    """It is judged by its joint states, so nothing is known of the time for which they are lost."""

    def __init__(self, bench, path):
        bench.namespace, self.config = "/", path.absolute()
        config = Config.load(path)
        self.control, self.robot = config.control, Problem.from_config(config).robot
        self.speed, self.passed = np.inf, False

    def listen(self, node):
        self.manager = ControllerManager(node, "controller_manager")
        topics.joint_states(self.control).subscribe(node, self._note)

    def _note(self, message):
        x = from_state(message, self.robot.joint_names)
        self.speed = np.abs(x[self.robot.n :]).max()
        self.passed |= bool(self.robot.limits.passed(x))

    def switch(self, *, states, on):
        names = [BROADCASTER if states else basename(self.control.trajectory_controller)]
        answer = self.manager.switch(names, []) if on else self.manager.switch([], names)
        wait_for(answer.done, "the controller manager")
        assert not answer.result(), answer.result()

    def truth(self):
        return self.speed, self.passed


class Terminal:
    """A session as a user starts it."""

    def __init__(self, bench, config):
        self.launched = bool(shutil.which("ros2"))
        if self.launched:
            file = ROOT / "launch" / "learn.launch.py"
            command = ["ros2", "launch", file, f"config:={config}", "simulator:=false"]
            command += [f"out:={bench.out}", f"namespace:={bench.namespace}"]
        else:
            command = [sys.executable, "-c", COMMAND, "learn", config, "--out", bench.out]
            command += ["--set", f"control.arms=[{bench.namespace}]"]
        self.master, slave = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        self.process = subprocess.Popen(
            command, cwd=bench.folder, env=environment(), start_new_session=True, **streams
        )
        os.close(slave)
        os.set_blocking(self.master, False)
        self.output, self.open, self.pids = "", True, {}
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        while self.open:
            with suppress(OSError):
                self.output += os.read(self.master, 65536).decode(errors="replace")
            time.sleep(0.02)
        os.close(self.master)

    def find_nodes(self):
        pid = self.process.pid
        self.pids = {} if self.launched else {"learner": pid}
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                words = Path(f"/proc/{child}/cmdline").read_text().split("\0")
                for name in {"learner", "controller"} & {Path(word).name for word in words}:
                    self.pids[name] = int(child)

    def close(self):
        """As a shell does when its window goes."""
        self.open = False
        time.sleep(0.03)
        os.killpg(self.process.pid, signal.SIGHUP)

    def running(self):
        self.process.poll()
        stats = [Path(f"/proc/{pid}/stat") for pid in {self.process.pid, *self.pids.values()}]
        alive = []
        for stat in stats:
            with suppress(OSError):
                if stat.read_text().rpartition(")")[2].split()[0] != "Z":
                    alive.append(int(stat.parent.name))
        return alive

    def end(self):
        self.open = False
        with suppress(OSError):  # if it ended before it was armed
            if not self.pids:
                self.find_nodes()
        for pid in self.running():
            os.kill(pid, signal.SIGKILL)


def strike(kind, terminal, driver, operator):
    """Return once the session should be ending."""
    who, _, what = kind.partition(" ")
    if what == "killed":
        for name in terminal.pids if who == "both" else [who]:
            os.kill(terminal.pids[name], signal.SIGKILL)
    elif what == "stalls":
        os.kill(terminal.pids[who], signal.SIGSTOP)
        time.sleep(STALL)
        os.kill(terminal.pids[who], signal.SIGCONT)
    elif who == "terminal":
        terminal.close()
    elif who == "states":
        driver.switch(states=True, on=False)
        try:
            wait_for(lambda: operator.status["ended"], "the session's end")
        finally:
            driver.switch(states=True, on=True)
    else:  # the session waits for the controller, and must then go on
        driver.switch(states=False, on=False)
        try:
            wait_for(lambda: "not active" in operator.status["text"], "a pause")
            time.sleep(1)
        finally:
            driver.switch(states=False, on=True)
        time.sleep(1)
        operator.call("resume")
        operator.reach("executing")
        operator.reach("holding")
        operator.call("stop")


def suffer(bench, driver, kind, seed):
    """Return the arm's speed at the fault, and what went wrong."""
    operator, terminal = bench.operator(driver.listen), Terminal(bench, driver.config)
    bench.callback(terminal.end)
    try:
        speed, failures = _suffer(bench, driver, operator, terminal, kind, seed)
    except (TimeoutError, AssertionError) as error:
        speed, failures = 0.0, [repr(error)]
    return speed, failures and [*failures, f"\n{terminal.output}\n{operator.status}"]


def _suffer(bench, driver, operator, terminal, kind, seed):
    random = np.random.default_rng([seed, 1])
    phase = random.choice(["homing", "settling", "executing"], p=[0.35, 0.1, 0.55])
    after = int(random.integers(2)) if phase != "homing" else 1  # which is a long way
    operator.arm()
    terminal.find_nodes()
    if after:
        operator.reach("executing")
        operator.reach("homing")
    operator.reach(phase)
    if phase != "settling":
        wait_for(lambda: driver.truth()[0] > AT_REST, "the arm to move")
    time.sleep(random.uniform(0, 0.3 if phase == "settling" else 0.8))
    speed, _ = driver.truth()
    strike(kind, terminal, driver, operator)
    wait_for(lambda: not terminal.running(), "the session's processes to end")
    wait_for(lambda: driver.truth()[0] < AT_REST, "a standstill", patience=10)
    time.sleep(0.5)
    (last_speed, passed), said = driver.truth(), terminal.output + operator.status["text"]
    kept = len(list(Journal(bench.out).batches())) if holds_session(bench.out) else 0
    checks = {
        "passed a limit": not passed,
        "moved again": last_speed < AT_REST,
        "no true message": FAULTS[kind] in said,
        "blamed the arm": "pushed or blocked" not in said,
        "vouched for unwatched time": kind != "controller killed" or "No limit passed" not in said,
        "a traceback": "Traceback" not in said,
        "lost a rollout": kept >= after,
        "did not save": kind != "terminal closed"
        or bench.summary()["stop_reason"] == "interrupted",
    }
    return speed, [text for text, held in checks.items() if not held]


def run(seeds, make_driver):
    outcomes = defaultdict(list)
    for seed in seeds:
        kind = list(FAULTS)[seed % len(FAULTS)]
        with tempfile.TemporaryDirectory() as folder, Bench(folder) as bench:
            speed, failures = suffer(bench, make_driver(bench, seed), kind, seed)
        outcome = "; ".join(failures) or "ok"
        print(f"{seed}: {kind} at {speed:.2f} rad/s, load {os.getloadavg()[0]:.1f}: {outcome}")
        outcomes[kind].append((not failures, speed))
    print("| fault | ended well | struck in motion | fastest, rad/s |\n| --- | --- | --- | --- |")
    for kind, rows in outcomes.items():
        well, speeds = np.array(rows).T
        moving = (speeds > AT_REST).sum()
        print(f"| {kind} | {well.sum():.0f} of {len(rows)} | {moving} | {speeds.max():.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--config", type=Path, help="of a running driver; else the stand-in")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=48)
    arguments = parser.parse_args()

    def make_driver(bench, seed):
        if arguments.config:
            return RunningDriver(bench, arguments.config)
        return StandIn(bench, ("impedance", "position")[seed // len(FAULTS) % 2], seed)

    run(range(arguments.first, arguments.first + arguments.count), make_driver)


if __name__ == "__main__":
    main()
