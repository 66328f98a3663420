"""`pi2-ddp init`, then learning, on each fixed-base arm of example-robot-data.

Also compares the self-collision distances with the URDF's own shapes, at 1,000 random postures
that they were not fitted to.
"""

import io
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.robot.collision.self_collision import SAMPLES, ExactShapes
from pi2_ddp_ros.robot.limits import random_positions

ARMS = {
    "ur_description/urdf": ["ur3_robot", "ur5_robot", "ur10_robot"],
    "panda_description/urdf": ["panda"],
    "xarm_description/urdf": ["xarm7"],
    "kinova_description/robots": ["kinova"],
    "z1_description/urdf": ["z1"],
    "so_arm_description/urdf": ["so100", "so101"],
    "double_pendulum_description/urdf": [
        f"double_pendulum{kind}" for kind in ("", "_continuous", "_simple")
    ],
    "baxter_description/urdf": ["baxter"],
}
HEADING = """\
| arm | joints | rollouts | goal | limits passed | loading, s | contacts missed | free postures ruled out |
| --- | --- | --- | --- | --- | --- | --- | --- |"""  # noqa: E501


def row(urdf, folder):
    path = Path(folder, f"{Path(urdf).stem}.yaml")
    with redirect_stdout(io.StringIO()):
        main(["init", urdf, "--out", str(path)])
    config, began = Config.load(path), time.process_time()
    problem = Problem.from_config(config)
    loading, result = time.process_time() - began, learn(config)
    (gaps,) = problem.arm.clearances
    q = random_positions(problem.robot.limits, SAMPLES + 1000)[SAMPLES:]
    touching = np.any([ExactShapes(gaps.geometry, pair).touch(q) for pair in gaps.bodies], axis=0)
    ruled_out = gaps.distances(q).min(axis=1) < 0
    return [
        path.stem,
        problem.robot.n,
        result.rollouts,
        "met" if all(miss.met for miss in result.misses) else "missed",
        result.limit_violations,
        f"{loading:.1f}",
        f"{(touching & ~ruled_out).sum()} of {touching.sum()}",
        f"{ruled_out[~touching].mean():.0%}",
    ]


if __name__ == "__main__":
    print(HEADING)
    with tempfile.TemporaryDirectory() as folder:
        for package, names in ARMS.items():
            for name in names:
                cells = row(f"package://example-robot-data/robots/{package}/{name}.urdf", folder)
                print("|", " | ".join(map(str, cells)), "|", flush=True)
