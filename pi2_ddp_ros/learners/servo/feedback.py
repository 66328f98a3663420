"""Feedback on top of an impedance arm's servo, in those modes in which the servo is softer."""

import numpy as np

from ...model.servo import ServoModel
from ...policy import Array
from ...problem import Problem
from ...safety.response import DAMPING, safe_bandwidth

ROUND_TRIP = 0.02  # s from a state to the trajectory that answers it, on an arm's own clock


def feedback_gains(problem: Problem, model: ServoModel | None, x: Array) -> Array:
    """The gains (N, n, 2n) along a motion. A servo at its maker's gains gets none."""
    interface, n = problem.arm.interface, problem.robot.n
    gains = np.zeros((len(x) - 1, n, 2 * n))
    if model is None or interface.stiffness is None or interface.damping is None:
        return gains
    lag = max(model.delay, 0) + model.arm.sensors.velocity_lag
    bandwidth = safe_bandwidth(problem.dt, lag + (ROUND_TRIP if interface.hardware else 0), np.inf)
    inertia = model.arm.mass_matrix(x[:-1, :n])
    if np.linalg.eigvalsh(np.diag(interface.stiffness) - bandwidth**2 * inertia).min() < 0:
        root = np.linalg.cholesky(inertia)
        stiffness = _lacking(root, interface.stiffness, bandwidth**2)
        gains[...] = -np.dstack([stiffness, _lacking(root, interface.damping, DAMPING * bandwidth)])
    return gains


def _lacking(root: Array, own: Array, wanted: float) -> Array:
    """What raises diagonal gains (n,) to `wanted` times the inertia, given its roots (N, n, n)."""
    inverse = np.linalg.inv(root)
    per_inertia, modes = np.linalg.eigh((inverse * own) @ inverse.swapaxes(1, 2))
    shapes = root @ modes
    return (shapes * np.maximum(wanted - per_inertia, 0)[:, None]) @ shapes.swapaxes(1, 2)
