"""Identifying an arm that has no log, by moving it."""

import json

import numpy as np
import pytest

from pi2_ddp_ros import Config, Journal, learn, load_model
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.control.commissioning import Commissioning
from pi2_ddp_ros.identification.experiment import exciting_config
from pi2_ddp_ros.problem import Problem


def test_the_command_moves_the_arm_and_finds_its_friction(tmp_path):
    assert main(["identify", "friction", "--no-ros", "--out", str(tmp_path)]) == 0
    summary = json.loads((tmp_path / "session" / "summary.json").read_text())
    assert (summary["rollouts"], summary["limit_violations"]) == (3, 0)
    config, model = Config.load("friction"), load_model(tmp_path)
    q, dq = np.array([config.task.start]), np.ones((1, 3))
    friction = (model.torque(q, dq, 0 * q) - model.torque(q, -dq, 0 * q))[0] / 2
    true = np.add(config.sim.viscous_friction, config.sim.coulomb_friction)
    assert friction == pytest.approx(true, rel=0.02)


def test_the_motions_keep_above_the_task_and_off_its_obstacles(tmp_path):
    wall = {"type": "plane", "point": [0, -0.42, 0], "normal": [0, 1, 0]}
    task = Config.load("paper", {"terms.wall": wall, "terms.smoothness": {}})
    config = exciting_config(task)
    assert list(config.terms) == ["wall"]
    result, problem = learn(config, out=tmp_path), Problem.from_config(task)
    q = np.concatenate([batch.rollouts.x[0, :, :3] for batch in Journal(tmp_path).batches()])
    lowest = problem.kinematics.position(np.array([problem.start, problem.goal])[:, :3])[:, 2].min()
    assert problem.kinematics.position(q)[:, 2].min() > lowest - 0.05
    assert problem.arm.clearances[0].distances(q).min() > 0
    assert np.ptp(q, axis=0).min() > 0.2 and not result.guarded_rollouts


def test_a_urdf_alone_moves_nothing(capsys):
    assert main(["identify", "puma560"]) == 2
    assert "expected a log, or else a config" in capsys.readouterr().err


def test_a_joint_that_its_load_held_one_way_is_not_thrown_the_other():
    arms = pytest.importorskip("testbed.proving.motions")
    proving = pytest.importorskip("testbed.proving.arm")
    make = arms.MAKES["ur5"]
    problem = Problem.from_config(exciting_config(arms.config_of(make)), simulated=False)
    arm = proving.Arm(make, seed=1)
    x = arm.reset(problem.start)
    commissioning = Commissioning(problem, x)
    for _ in range(40):
        commissioning.sent(torque := commissioning.torque())
        commissioning.measured(arm.step(torque))
    heights = problem.kinematics.position(arm.truth()[0])[:, 2]
    assert heights[0] - heights.min() < 0.03
