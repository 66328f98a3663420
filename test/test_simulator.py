"""The simulator, and the bundled arms against published values."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pi2_ddp_ros import Config
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.plants.forward_dynamics import ArticulatedDynamics, SeriesDynamics
from pi2_ddp_ros.problem import Problem

# The test pose of Corke's Robotics Toolbox, which also gives the expected values.
POSE = np.array([0, np.pi / 4, np.pi, 0, np.pi / 4, 0])
ARMATURE = [0.78403, 2.32481, 0.57687, 0.19079, 0.17071, 0.19406]


def simulator(name, overrides=None):
    config = Config.load(name, overrides)
    return Simulator(Problem.from_config(config).robot, config)


@pytest.fixture(scope="module")
def puma():
    return simulator("puma6", {"robot.armature": ARMATURE}).robot


def test_the_puma_has_the_published_dynamics(puma):
    zero, one, gravity = np.zeros(6), np.ones(6), puma.gravity(POSE)
    assert_allclose(gravity, [0, 31.6399, 6.0351, 0, 0.0283, 0], atol=1e-4)
    accelerating = [3.35311, 36.0025, 7.42596, 0.190043, 0.203441, 0.194133]
    assert_allclose(puma.inverse_dynamics(POSE, zero, one) + gravity, accelerating, atol=1e-4)
    moving = [-1.39107, 33.4228, 5.28311, 0.00122, 0.03063, 0.00015]
    assert_allclose(puma.inverse_dynamics(POSE, one, zero) + gravity, moving, atol=1e-4)
    inertia = puma.mass_matrix(POSE)
    assert_allclose(np.diag(inertia), [3.6594, 4.4137, 0.9378, 0.1925, 0.1713, 0.1941], atol=1e-4)
    assert_allclose(inertia[[0, 0, 1], [1, 2, 2]], [-0.4044, 0.1006, 0.3509], atol=1e-4)


def test_the_puma_has_the_published_limits_and_geometry(puma):
    assert puma.joint_names == tuple(f"joint{i}" for i in range(1, 7))
    assert_allclose(np.degrees(puma.limits.lower), [-160, -45, -225, -110, -100, -266], atol=0.01)
    assert_allclose(np.degrees(puma.limits.upper), [160, 225, 45, 170, 100, 266], atol=0.01)
    assert_allclose(puma.limits.effort, [97.6, 186.4, 89.4, 24.2, 20.1, 21.3])
    assert_allclose(puma.limits.velocity, [8, 10, 10, 5, 5, 5])
    kinematics = Problem.from_config(Config.load("puma6")).kinematics
    assert kinematics.tool.name == "tool0"
    assert_allclose(kinematics.position(np.zeros(6)), [0.4521, -0.15005, 1.10363], atol=1e-6)


def test_the_cart_pole_follows_the_textbook_equations():
    q, dq, force = np.random.default_rng(0).normal(size=(3, 2, 20))
    force[1] = 0
    cos, sin = np.cos(q[1]), np.sin(q[1])
    push = (force[0] + 0.05 * dq[1] ** 2 * sin) / 1.1
    pole = (9.81 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
    expected = [push - 0.05 * pole * cos / 1.1, pole]
    assert_allclose(simulator("cartpole").dynamics(q, dq, force), expected, atol=1e-8)


@pytest.mark.parametrize(
    "joints",
    [["joint2"], ["joint3", "joint1"], ["joint5", "joint2", "joint4"], "paper", "cartpole"],
)
def test_the_series_is_the_articulated_body_algorithm(joints, monkeypatch):
    arm = {"robot": {"joints": joints, "armature": 0.1}, "task": {"start": 0, "goal": 0.3}}
    arm["cost"] = {"terminal": 1e6, "state": 1, "effort": 1}
    robot = (simulator(joints) if isinstance(joints, str) else simulator("paper", arm)).robot
    states = 5 * np.random.default_rng(0).normal(size=(3, robot.n, 100))
    expected = ArticulatedDynamics(robot)(*states)
    assert_allclose(SeriesDynamics(robot)(*states), expected, rtol=1e-10, atol=1e-9)
    for name in ("ModelPool", "abaInParallel"):  # as in Pinocchio from apt
        monkeypatch.delattr(pin, name, raising=False)
    assert_allclose(ArticulatedDynamics(robot)(*states), expected, rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize("name", ["paper", "noisy", "puma6", "cartpole"])
def test_a_rollout_is_the_same_to_the_last_bit_in_any_batch(name):
    plant, random = simulator(name), np.random.default_rng(1)
    states = random.normal(size=(37, 2 * plant.robot.n))
    torques = random.normal(size=(37, plant.robot.m))

    def stepped(first, last):
        plant.reset(states[first:last], first)
        return plant.step(torques[first:last])

    together = stepped(0, 37)
    for first, last in [(0, 1), (36, 37), (17, 18), (3, 5), (9, 30)]:
        assert_array_equal(stepped(first, last), together[first:last])


@pytest.mark.parametrize("integrator", ["euler", "semi_implicit"])
def test_a_step_integrates_the_dynamics_with_friction(integrator):
    plant = simulator("friction", {"sim.integrator": integrator, "sim.substeps": 2})
    sim, robot = Config.load("friction").sim, plant.robot
    q, dq, u = np.random.default_rng(2).normal(size=(3, 3))
    found = plant.advance(np.r_[q, dq][None], u[None])[0]
    for _ in range(2):
        friction = sim.viscous_friction * dq + sim.coulomb_friction * np.tanh(dq / 0.1)
        bias = robot.inverse_dynamics(q, dq, np.zeros(3))
        new_dq = dq + 0.01 * np.linalg.solve(robot.mass_matrix(q), u - friction - bias)
        q, dq = q + 0.01 * (dq if integrator == "euler" else new_dq), new_dq
    assert_allclose(found, np.r_[q, dq], atol=1e-11)


def test_sensor_noise_has_its_size_and_leaves_the_arm_at_rest():
    plant = simulator("paper", {"sim.position_noise": 0.01, "sim.velocity_noise": 0.1})
    plant.reset(np.zeros((2000, 6)), 0)
    measured = plant.step(np.zeros((2000, 3)))
    assert_allclose(measured.std(axis=0), [0.01] * 3 + [0.1] * 3, rtol=0.06)
    assert not plant.states.any()
