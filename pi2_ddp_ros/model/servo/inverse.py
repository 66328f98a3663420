"""The set-points and torques under which a servo's equation gives a wanted motion."""

import numpy as np

from ...policy import Array, SetPoints
from .means import CommandMeans, MotionMeans
from .servo_model import ServoModel

# Commands are held or interpolated, so the equation hardly sees one that alternates from step to
# step. Their second differences are priced, over this time or this share of a step.
SMOOTHING_TIME, LEAST_SMOOTHING = 0.006, 0.27  # s, steps
AFTERWARDS = 0.05  # the weight of the equation after the end, where the motion goes on evenly
SPARE_STEPS = 3  # after the end, beyond the delay


def set_points_for(model: ServoModel, x: Array, residual: Array, dt: float) -> SetPoints:
    """For a motion (N+1, 2n) that needs a `residual` (N, n) beyond its demand.

    The set-points are the motion itself, a delay earlier. What else it takes goes into the torque,
    or on a position arm into offsets of the set-points.
    """
    from scipy.interpolate import CubicHermiteSpline  # slow to import

    steps, n = residual.shape
    reach = SPARE_STEPS + int(max(model.delay, 0) / dt)
    going_on = np.outer(dt * np.arange(1, reach + 1), np.r_[x[-1, n:], np.zeros(n)])
    longer = np.r_[x, x[-1] + going_on]
    times = dt * np.arange(len(longer))
    spline = CubicHermiteSpline(times, longer[:, :n], longer[:, n:])
    ahead = (times + model.delay).clip(0)
    early = SetPoints(np.hstack([spline(ahead), spline(ahead, 1)]), np.zeros((steps + reach, n)))
    first, holding = at_rest_before(model, x[0, :n], early)
    base = SetPoints(np.r_[first.x[:1], early.x[1:] + first.x[0] - x[0]], early.u + holding)

    def changed(commands: SetPoints, change: Array) -> SetPoints:
        if model.takes_torque:
            return SetPoints(commands.x, commands.u + change / model.joints.compliance)
        offsets = np.pad(change, ((1, 0), (0, 0)))
        rates = np.pad(np.gradient(offsets, dt, axis=0)[1:], ((1, 0), (0, 0)))
        return SetPoints(commands.x + np.hstack([offsets, rates]), commands.u)

    demand = model.demand(MotionMeans.of(longer[:, :n], dt))
    demand += np.pad(residual, ((0, reach), (0, 0)), "edge")
    lacking = demand - model.drive(CommandMeans(base, dt, holding))
    pulse = np.zeros((2 * reach + SPARE_STEPS, n))
    pulse[SPARE_STEPS] = 1
    nothing = SetPoints(np.zeros((len(pulse) + 1, 2 * n)), 0 * pulse)
    kernels = model.drive(CommandMeans(changed(nothing, pulse), dt))
    weights = np.r_[np.ones(steps), np.full(reach, AFTERWARDS)]
    change = [_deconvolved(*each, weights, dt) for each in zip(lacking.T, kernels.T, strict=True)]
    commands = changed(base, np.transpose(change))
    commands.x[steps, n:] = x[-1, n:]  # so that a motion which ends at rest is sent as one
    return SetPoints(commands.x[: steps + 1], commands.u[:steps])


def at_rest_before(model: ServoModel, q: Array, commands: SetPoints) -> tuple[SetPoints, Array]:
    """The commands from the set-point that held the arm at positions q, and the torque that did."""
    deflection, still = model.deflection_at_rest(q), np.zeros_like(q)
    if model.takes_torque:
        set_point, torque = q, deflection / model.joints.compliance
    else:
        set_point, torque = q + deflection, still
    return SetPoints(np.vstack([np.r_[set_point, still], commands.x[1:]]), commands.u), torque


def _deconvolved(signal: Array, kernel: Array, weights: Array, dt: float) -> Array:
    """The smooth input, zero before it begins, whose convolution with the kernel is the signal."""
    from scipy.sparse import diags  # slow to import
    from scipy.sparse.linalg import spsolve

    size = len(signal)
    offsets = SPARE_STEPS - np.arange(len(kernel))
    used = (np.abs(kernel) > 1e-9) & (np.abs(offsets) < size)
    convolution = diags(weights) @ diags(kernel[used], offsets[used], (size, size))
    smoothing = max(SMOOTHING_TIME / dt, LEAST_SMOOTHING) ** 2
    bends = smoothing * diags([1.0, -2.0, 1.0], [0, -1, -2], (size, size))
    normal = convolution.T @ convolution + bends.T @ bends
    return spsolve(normal.tocsc(), convolution.T @ (weights * signal))
