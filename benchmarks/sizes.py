"""Each feature's processor time and peak memory, at its usual size and at ten times that.

python -m benchmarks.sizes [FEATURE ...] [--ways python command ros] [--factors 1 10]

Every cell is a process of its own. Through Python only the call is timed, and nothing is saved.
A command is timed from start to exit, with its imports, its files and its report.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pi2_ddp_ros import Config, Output, identify, learn, play
from pi2_ddp_ros.problem import Problem

RATE = 500  # Hz, of a recording
TRACK, LOG = 2, 30  # s, at the usual size
# The tutorial's reach, on six joints with friction.
ARM = {
    "robot.urdf": "puma560",
    "robot.armature": [0.784, 2.325, 0.577, 0.191, 0.171, 0.194],
    "sim.viscous_friction": [4, 4, 3, 0.3, 0.3, 0.3],
}
REACH = ARM | {
    "task.start": [-0.27, 0.86, -2.54, 0.72, -0.35, 0.54],
    "task.tool_goal": [0.45, 0.35, 0.85],
    "task.duration": 1.0,
}
TASKS = {
    "torque": REACH,
    "impedance": REACH | {"control.interface": "impedance"},
    "position": REACH | {"control.interface": "position"},
    "track": ARM | {"control.interface": "position", "task.tolerance": 0.001},
    "shortest": REACH | {"task.duration": "shortest"},
    "region": REACH | {"task.goal_region": [0.05, 0.05, 0.05]},
    "outcome": "puma_basket",
    "contact": "wipe",
}
# What is done with a log, or with the folder of the reach by torques: its ways, and its words.
OTHERS = {
    "identify": (("python", "command"), "identify task.yaml log.csv --out out"),
    "report": (("command",), "report out"),
    "export": (("command",), "export out trajectory"),
    "resume": (("python", "command", "ros"), "learn --resume out"),
    "play": (("python", "command", "ros"), "play out"),
}
WAYS = ("python", "command", "ros")


def write_recording(path, seconds):
    """Every joint swings round the reach's start, from rest to rest."""
    problem = Problem.from_config(Config.from_settings(REACH, path))
    robot, time = problem.robot, np.linspace(0, seconds, RATE * seconds + 1)[:, None]
    swings = seconds // 2 + np.arange(robot.n) * seconds // 10
    frequency = 2 * np.pi * swings / seconds
    q = problem.start[: robot.n] + 0.15 * (1 - np.cos(frequency * time))
    dq = 0.15 * frequency * np.sin(frequency * time)
    ddq = 0.15 * frequency**2 * np.cos(frequency * time)
    effort = robot.inverse_dynamics(q, dq, ddq) + robot.gravity(q)
    effort += ARM["sim.viscous_friction"] * dq + np.random.default_rng(0).normal(0, 0.1, q.shape)
    names = [f"{kind}.{name}" for kind in ("q", "dq", "effort") for name in robot.joint_names]
    table, heading = np.hstack([time, q, dq, effort]), ",".join(["time", *names])
    np.savetxt(path, table, "%.7f", ",", header=heading, comments="")


def prepare(feature, factor, folder):
    """A recording and a wipe last longer. Any other motion takes shorter steps."""
    task = TASKS.get(feature, REACH)
    if isinstance(task, str):
        config = Config.load(task)
        task = config.settings() | {"sim.scene": str(config.path.parent / config.sim.scene)}
    if feature == "track":
        write_recording(folder / "track.csv", TRACK * factor)
        task = task | {"task.track": "track.csv"}
    elif feature == "identify":
        write_recording(folder / "log.csv", LOG * factor)
    elif feature == "contact":  # in shorter steps, its slow first rollout would have too many
        task = task | {"task.duration": task["task.duration"] * factor}
    else:
        task = task | {"task.dt": 0.02 / factor}
    (folder / "task.yaml").write_text(json.dumps(task))


def through_python(feature):
    began = time.process_time()
    config = Config.load("task.yaml")
    if feature == "identify":
        identify(config, "log.csv")
    elif feature == "play":
        play("out")
    else:
        learn(config, out=Output("out", resume=True) if feature == "resume" else None)
    print(time.process_time() - began)


def command_line(feature, way):
    if way == "python":
        return ["-m", __spec__.name, "--call", feature]
    ways, words = OTHERS.get(feature, (WAYS, "learn task.yaml --out out --overwrite"))
    no_ros = ["--no-ros"] if way == "command" and "ros" in ways else []
    return ["-m", "pi2_ddp_ros", *words.split(), *no_ros]


def measured(arguments, folder):
    """Processor seconds, the peak of resident memory in MB, and what was printed."""
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    options = {"cwd": folder, "env": paths, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *arguments], **options) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed:\n{printed}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3, printed


def cells(feature, factor, ways, scratch):
    folder, reach = scratch / f"{feature}-{factor}", scratch / f"torque-{factor}"
    folder.mkdir(exist_ok=True)
    # In a process of its own, since a child's peak of memory begins at its parent's.
    measured(["-m", __spec__.name, "--prepare", feature, "--factors", str(factor)], folder)
    if feature in OTHERS and feature != "identify":
        if not (reach / "out").exists():
            list(cells("torque", factor, ["command"], scratch))
        shutil.copytree(reach / "out", folder / "out")
    for way in ways:
        if feature in OTHERS and way not in OTHERS[feature][0]:
            yield ""
            continue
        seconds, memory, printed = measured(command_line(feature, way), folder)
        yield f"{float(printed) if way == 'python' else seconds:.2f} s, {memory:.0f} MB"
    yield outcome(folder / "out") if feature in TASKS else ""


def outcome(folder):
    if not folder.exists():
        return ""
    summary = json.loads((folder / "summary.json").read_text())
    steps = round(summary["duration"] / summary["settings"]["task.dt"])
    return f"{summary['rollouts']} × {steps}" + ("" if summary["goal_reached"] else ", NOT reached")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", default=[*TASKS, *OTHERS])
    parser.add_argument("--ways", nargs="+", default=WAYS, choices=WAYS)
    parser.add_argument("--factors", nargs="+", default=[1, 10], type=int)
    for name in ("--prepare", "--call"):
        parser.add_argument(name, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.prepare:
        prepare(arguments.prepare, arguments.factors[0], Path())
    elif arguments.call:
        through_python(arguments.call)
    else:
        print(f"| feature | size | {' | '.join(arguments.ways)} | rollouts × steps |")
        with TemporaryDirectory() as scratch:
            for feature in arguments.features:
                for factor in arguments.factors:
                    row = cells(feature, factor, arguments.ways, Path(scratch))
                    print(f"| {feature} | {factor} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
