"""The processor time and memory that each format of a recording takes to read, at two sizes.

python -m benchmarks.recordings
"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from pi2_ddp_ros import Config
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.task.demonstration import Demonstration

RATE = 500  # Hz
USUAL_SAMPLES, USUAL_POINTS = 5000, 200  # ten seconds of joint states, and a long plan
EPOCH = 1_700_000_000  # s


def joined(*parts, delimiter=","):
    return delimiter.join(str(value) for part in parts for value in part) + "\n"


def numbered(prefix, names):
    return [f"{prefix}{k}" for k in range(len(names))]


def plain(names, rows):
    yield joined(["time"], names)
    yield from (joined([t], q) for t, q in rows)


def plotjuggler(names, rows):
    yield joined(["__time", "/force"], (f"/joint_states/{name}/position" for name in names))
    for t, q in rows:
        yield joined([EPOCH + t, ""], q) + joined([EPOCH + t + 0.001, 2.5], [""] * len(q))


def ros2_echo(names, rows):
    for t, q in rows:
        yield joined([EPOCH + int(t), round(t % 1 * 1e9), "base"], names, q, q, q)


def rostopic(names, rows):
    header = ["%time", "field.header.seq", "field.header.stamp", "field.header.frame_id"]
    yield joined(header, numbered("field.name", names), numbered("field.position", names))
    for t, q in rows:
        yield joined([round((EPOCH + t) * 1e9), 0, round((EPOCH + t) * 1e9), ""], names, q)


def rtde(names, rows):
    fields = (numbered(prefix, names) for prefix in ("target_q_", "actual_q_", "actual_qd_"))
    yield joined(["timestamp"], *fields, delimiter=" ")
    yield from (joined([t], q, q, q, delimiter=" ") for t, q in rows)


def moveit(names, rows):
    yield f"joint_names: {names}\npoints:\n"
    for t, q in rows:
        yield f"- positions: {q}\n  velocities: {q}\n  accelerations: {q}\n"
        yield f"  time_from_start: {{sec: {int(t)}, nanosec: {round(t % 1 * 1e9)}}}\n"


def measured(path, kinematics):
    began = time.process_time()
    Demonstration.read(path, kinematics, None)
    seconds = time.process_time() - began
    tracemalloc.start()  # apart, since it slows everything
    Demonstration.read(path, kinematics, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{path.stat().st_size / 1e6:.2g} MB: {seconds:.2f} s, {peak / 1e6:.0f} MB"


def main():
    problem = Problem.from_config(Config.load("puma6"))
    names, start = list(problem.robot.joint_names), problem.start[: problem.robot.n]
    print("| format | samples | usual size | ten times that |\n| --- | --- | --- | --- |")
    for write in (plain, plotjuggler, ros2_echo, rostopic, rtde, moveit):
        usual, cells = USUAL_POINTS if write is moveit else USUAL_SAMPLES, []
        for count in (usual, 10 * usual):
            times = np.arange(count) / RATE
            positions = start + 0.1 * np.sin(times)[:, None]
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "motion.yaml" if write is moveit else "motion.csv")
                rows = zip(times.tolist(), positions.tolist(), strict=True)
                path.write_text("".join(write(names, rows)))
                cells.append(measured(path, problem.kinematics))
        print(f"| {write.__name__} | {usual} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
