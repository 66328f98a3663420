"""Simulated steps a second on one core, beside MuJoCo and a plain loop.

Run as `python -m benchmarks.speed [CONFIG]`. Every method takes one Euler step per task.dt.
"""

import sys
import time
from functools import partial
from xml.etree import ElementTree

import mujoco
import numpy as np
import pinocchio as pin
from mujoco import rollout
from threadpoolctl import threadpool_limits

from pi2_ddp_ros import Config
from pi2_ddp_ros.control.execution import execute, feedback
from pi2_ddp_ros.learners.model_free import first_policy
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.policy import Policy, Trials
from pi2_ddp_ros.problem import Problem

BATCHES = (1, 15, 450, 1000)
ROUNDS, STEPS_A_ROUND = 15, 20_000


def sample_trials(problem, count):
    """Noisy torques around a policy that holds the start."""
    robot, policy = problem.robot, first_policy(problem)
    inertia = robot.mass_matrix(problem.start[: robot.n])
    policy = Policy(policy.x_ref, policy.u_ff, policy.gains - np.c_[25 * inertia, 10 * inertia])
    draws = np.random.default_rng(0).standard_normal((count, problem.steps, robot.m))
    return Trials.join([Trials.around(policy, problem.start, 5 * np.diag(inertia) * draws)])


def closed_loop(problem, simulator, trials):
    """Feedback, effort limits and dynamics, with every state recorded."""
    effort, x = problem.robot.limits.effort, np.empty(trials.x_ref.shape)
    x[:, 0] = state = simulator.reset(trials.start, 0)
    for j in range(problem.steps):
        x[:, j + 1] = state = simulator.step(feedback(trials, j, state).clip(-effort, effort))
    return x


def python_loop(problem, trials):
    """The same, one rollout and one call of Pinocchio at a time."""
    robot, x = problem.robot, np.empty(trials.x_ref.shape)
    model, effort, n = robot.weightless_model, robot.limits.effort, robot.n
    x[:, 0] = trials.start
    for k, j in np.ndindex(len(trials), problem.steps):
        u = trials.u_ff[k, j] + trials.gains[k, j] @ (x[k, j] - trials.x_ref[k, j])
        q, dq = x[k, j, :n], x[k, j, n:]
        dq = dq + problem.dt * pin.aba(model, robot.data, q, dq, u.clip(-effort, effort))
        x[k, j + 1, :n], x[k, j + 1, n:] = q + problem.dt * dq, dq
    return x


def mujoco_rollout(problem, trials, torques):
    """MuJoCo's own batched rollout, open loop, with contacts and limits switched off."""
    robot = problem.robot
    urdf = ElementTree.fromstring(robot.urdf)
    for link in urdf.findall("link"):
        link[:] = link.findall("inertial")
    for joint in urdf.findall("joint"):
        if joint.get("name") not in robot.joint_names:
            joint.set("type", "fixed")
    # The published PUMA has a link with no mass, and inertias that no solid has.
    lenient = {"balanceinertia": "true", "boundmass": "1e-6", "boundinertia": "1e-9"}
    ElementTree.SubElement(ElementTree.SubElement(urdf, "mujoco"), "compiler", lenient)
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(urdf, "unicode"))
    model.opt.timestep, model.opt.gravity, model.dof_damping = problem.dt, 0, 0
    model.opt.disableflags = mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    model.dof_armature = robot.model.armature
    data, starts = mujoco.MjData(model), np.c_[np.zeros(len(trials)), trials.start]
    mujoco.mj_setConst(model, data)
    forces = mujoco.mjtState.mjSTATE_QFRC_APPLIED
    return lambda: rollout.rollout(model, data, starts, torques, control_spec=forces)[0]


def rates(methods, steps):
    """The median of each method's steps a second, over rounds in which they take turns."""
    seconds = {name: [] for name in methods}
    repeats = max(1, STEPS_A_ROUND // (steps + 1000))
    for _ in range(ROUNDS):
        for name, method in methods.items():
            began = time.process_time()
            for _ in range(repeats):
                method()
            seconds[name].append((time.process_time() - began) / repeats)
    return {name: steps / np.median(each) for name, each in seconds.items()}


def main(name="paper"):
    config = Config.load(name, {"sim.integrator": "semi_implicit", "sim.substeps": 1})
    problem = Problem.from_config(config)
    simulator, table = Simulator(problem.robot, config), {}
    for count in BATCHES:
        trials = sample_trials(problem, count)
        ours = execute(problem, simulator, trials, 0)
        theirs = mujoco_rollout(problem, trials, ours.u)
        gap = np.abs(theirs()[..., 1:] - ours.x[:, 1:]).max()
        assert np.allclose(python_loop(problem, trials[:1]), ours.x[:1])
        methods = {
            "MuJoCo rollout, open loop": theirs,
            "ours, with feedback": partial(closed_loop, problem, simulator, trials),
            "ours, also guarded and scored": partial(execute, problem, simulator, trials, 0),
            "Python loop, with feedback": partial(python_loop, problem, trials),
        }
        for method, rate in rates(methods, count * problem.steps).items():
            table.setdefault(method, []).append(rate)
    print("| rollouts at once | " + " | ".join(map(str, BATCHES)) + " |")
    print("| --- " * (1 + len(BATCHES)) + "|")
    for method, row in table.items():
        print(f"| {method} | " + " | ".join(f"{round(rate, -3):,.0f}" for rate in row) + " |")
    print(f"\nMuJoCo's states differ from ours by at most {gap:.1g}.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
