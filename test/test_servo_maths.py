"""The servo's equation, its inverse, and set-points that end at rest."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from pi2_ddp_ros import Config
from pi2_ddp_ros.model import DataSet
from pi2_ddp_ros.model.servo import Inverse, identify_servo
from pi2_ddp_ros.model.servo.fit import _bounded_minimum
from pi2_ddp_ros.model.servo.means import CommandMeans, MotionMeans
from pi2_ddp_ros.policy import SetPoints, cubic
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.safety.set_points import ending_at_rest, returning, within_limits

DT = 0.02


def puma(interface):
    return Problem.from_config(Config.load("friction", {"control.interface": interface}))


def under_triangle(signal, centre):
    offsets = np.linspace(-DT, DT, 4001)
    return np.average(signal(centre + offsets), axis=0, weights=1 - np.abs(offsets) / DT)


def smooth_move(start, way, steps):
    phase, shape = (
        np.linspace(0, 1, steps + 1)[:, None],
        np.polynomial.Polynomial([0, 0, 0, 10, -15, 6]),
    )
    return np.hstack([start + way * shape(phase), way * shape.deriv()(phase) / (steps * DT)])


@pytest.mark.parametrize("seed", range(3))
def test_the_means_of_commands_are_those_of_quadrature(seed):
    random = np.random.default_rng(seed)
    commands = SetPoints(random.normal(size=(13, 4)), random.normal(size=(12, 2)))
    delay = random.uniform(-0.005, 0.05)
    spline = CubicHermiteSpline(DT * np.arange(13), commands.x[:, :2], commands.x[:, 2:])
    signals = spline, spline.derivative(), lambda time: commands.u[(time / DT).astype(int)]
    for signal, means in zip(signals, CommandMeans(commands, DT).delayed(delay), strict=True):
        expected = [under_triangle(signal, j * DT - delay) for j in range(5, 10)]
        np.testing.assert_allclose(means[5:10], expected, atol=2e-3)


def test_the_mean_acceleration_is_the_second_difference_of_positions():
    q = np.random.default_rng(0).normal(size=(9, 3))
    np.testing.assert_allclose(MotionMeans.of(q, DT).ddq[1:], np.diff(q, 2, axis=0) / DT**2)


@pytest.mark.parametrize("seed", range(5))
def test_the_bounded_minimum_meets_the_conditions_of_optimality(seed):
    random = np.random.default_rng(seed)
    root, pull = random.normal(size=(12, 9)), random.normal(size=9)
    least = np.where(np.arange(9) % 2, random.normal(size=9), -np.inf)
    z = _bounded_minimum(root.T @ root, pull, least)
    gradient = root.T @ root @ z - pull
    assert (z >= least - 1e-12).all()
    assert (gradient > -1e-8).all()
    np.testing.assert_allclose(gradient[z > least + 1e-9], 0, atol=1e-8)


@pytest.mark.parametrize("interface", ["impedance", "position"])
@pytest.mark.parametrize("delay", [0.0, 0.011, 0.03])
def test_the_inverse_gives_smooth_commands_whose_drive_is_the_demand(interface, delay):
    problem = puma(interface)
    prior = identify_servo(problem.arm, DataSet())
    lag = np.full(3, 0.03 if interface == "position" else 0.0)
    model = replace(prior, delay=delay, joints=prior.joints._replace(lag=lag))
    x = smooth_move(problem.start[:3], np.array([0.5, -0.3, 0.4]), 40)
    x = np.r_[x[:1], x[:1], x]  # it waits out the delay
    commands = Inverse(model, 42, DT, x[0, :3]).commands(x)
    demand = model.demand(MotionMeans.of(x[:, :3], DT))
    lacking = demand - model.drive(CommandMeans(commands, DT))
    assert np.abs(lacking[:-2]).max() < 0.02 * np.abs(demand - x[:-1, :3]).max()
    assert not commands.x[-1, 3:].any()
    sawtooth = np.diff(commands.x[:, :3], 4, axis=0) / 16
    assert np.abs(sawtooth).max() < 2e-4


@pytest.mark.parametrize("seed", range(10))
def test_set_points_end_at_rest_inside_the_limits(seed):
    arm, random = puma("impedance").arm, np.random.default_rng(seed)
    limits = arm.robot.limits
    q = random.uniform(limits.lower, limits.upper) + np.cumsum(random.normal(0, 0.05, (12, 3)), 0)
    wild = SetPoints(np.hstack([q, random.normal(0, 4, (12, 3))]), random.normal(0, 200, (11, 3)))
    sent = within_limits(arm, DT, wild)
    for whole in ending_at_rest(arm, DT, sent), returning(arm, DT, sent, sent.x[-4, :3]):
        np.testing.assert_array_equal(whole.x[:12], sent.x)
        assert not limits.passed(whole.x).any()
        assert (np.abs(whole.u) <= limits.effort).all()
        assert not whole.x[-2:, 3:].round(12).any()


def test_a_cubic_joins_its_two_states():
    first, last = np.random.default_rng(0).normal(size=(2, 6))
    ends = cubic(first, last, 0.3, np.array([[0.0], [1.0]]))
    np.testing.assert_allclose(ends, [first, last], atol=1e-12)
