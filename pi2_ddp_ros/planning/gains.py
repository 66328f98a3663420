"""The feedback that holds the arm on a plan: as stiff as delay, noise and model error allow.

A policy sees only the measured state, not the commands under way nor the velocity behind its
filter. So this is optimal output feedback (Levine and Athans), by alternating between the
covariance of the errors, forwards, and the value of the errors, backwards.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..model import Linearization, Motion, Sensors
from ..model.signals import rms
from ..policy import Array
from ..robot.arm import Arm
from ..task.task import Task
from .objective import state_metric

# Each step's feedback is taken to act with an error as large as itself. Real errors are smaller,
# but last: this is what keeps the loop stable on an arm of half its modelled inertia.
GAIN_STD = 1.0
DISTURBANCE_TIME = 0.03  # s for which an error of the model lasts, as one of friction does
LEAST_DISTURBANCE = 1e-4  # rad/s in a step; only its ratio to the sensors' noise matters
TRACKING_PHASE = 0.5  # rad that a step and the delay may cost at the tracking frequency
HIGHEST_FREQUENCY = 20.0  # rad/s, well below the resonance of a geared arm
TORQUE_NOISE = 0.01  # the most that sensor noise may move a torque, as a share of its limit
# From stiff to soft: the share of the cost's own curvature, and of the tracking frequency.
SOFTENING = [(1.0, 1.0), (1e-2, 1.0), (1e-4, 0.6), (0.0, 0.4), (0.0, 0.2), (0.0, 0.1)]
# The same for an arm that balances a joint with no motor, which no warier feedback could do.
BALANCING_GAIN_STD = 0.3
BALANCING_NOISE = 0.05  # as a root mean square over the motion
BALANCING_SHARES = (1e-1, 1e-2, 1e-3, 1e-4)
END_SHARE = 0.1  # of the weights, once more at the horizon; more would stiffen the hold's end
BALANCING_TIME = 1.0  # s past the end, for which the arm is to stay balanced


@dataclass(frozen=True)
class Loop:
    """Errors s = (x, torque history, measured velocity, disturbance) round a plan:

    s' = A s + B δu + w, and the policy sees y = C s + v.
    """

    by_state: Array  # A, (N, s, s)
    by_torque: Array  # B, (N, s, m)
    output: Array  # C, (2n, s)
    process_noise: Array  # the covariance of w
    sensor_noise: Array  # the covariance of v
    first_covariance: Array  # of s
    gain_std: float = GAIN_STD

    @classmethod
    def of(cls, model: Linearization, dt: float, sensors: Sensors, disturbance: Array) -> Loop:
        """`disturbance` (n,) is by how much the model misses a step's change of velocity."""
        steps, n, m = len(model.by_state), len(disturbance), model.by_torque.shape[2]
        ends = np.cumsum([0, 2 * n, len(model.history.transition), n, n])
        x, history, measured, pushed = map(slice, ends[:-1], ends[1:])
        dq, size, axes = slice(n, 2 * n), ends[-1], np.eye(n)

        a, b = np.zeros((steps, size, size)), np.zeros((steps, size, m))
        a[:, x, x], a[:, x, history], b[:, x] = model.by_state, model.by_history, model.by_torque
        a[:, history, history], b[:, history] = model.history.transition, model.history.intake
        lasting = np.exp(-dt / DISTURBANCE_TIME)
        a[:, x, pushed], a[:, pushed, pushed] = np.r_[dt / 2 * axes, axes], lasting * axes
        # A first-order filter on a velocity that changes evenly within the step.
        lag = max(sensors.velocity_lag, 1e-6 * dt)
        kept = np.exp(-dt / lag)
        of_new = 1 - lag / dt * (1 - kept)
        a[:, measured], b[:, measured] = of_new * a[:, dq], of_new * b[:, dq]
        a[:, measured, dq] += (1 - kept - of_new) * axes
        a[:, measured, measured] += kept * axes

        variance = np.diag(np.maximum(disturbance, LEAST_DISTURBANCE) ** 2)
        process_noise, first = np.zeros((2, size, size))
        process_noise[pushed, pushed] = (1 - lasting**2) * variance
        # At first, errors are as if the disturbance had acted for a few steps.
        moved = np.eye(size)[dq] + np.eye(size)[measured]
        first += moved.T @ variance @ moved
        first[:n, :n], first[pushed, pushed] = (5 * dt) ** 2 * variance, variance
        output = np.eye(size)[np.r_[:n, measured]]
        return cls(a, b, output, process_noise, np.diag(sensors.noise**2), first)

    def covariances(self, gains: Array) -> Array:
        """Of s at each step (N, s, s), under these gains."""
        feedback = self.by_torque @ gains
        closed = self.by_state + feedback @ self.output
        covariances = [self.first_covariance]
        for j in range(len(gains) - 1):
            seen = self.output @ covariances[j] @ self.output.T + self.sensor_noise
            injected = feedback[j] @ (self.sensor_noise + self.gain_std**2 * seen) @ feedback[j].T
            covariances.append(
                closed[j] @ covariances[j] @ closed[j].T + injected + self.process_noise
            )
        return np.array(covariances)

    def prolonged(self, steps: int) -> Loop:
        """With its last step repeated."""
        more = (0, steps), (0, 0), (0, 0)
        by_state, by_torque = (
            np.pad(each, more, "edge") for each in (self.by_state, self.by_torque)
        )
        return replace(self, by_state=by_state, by_torque=by_torque)

    def gains(self, weights: Array, effort: Array) -> Array:
        """Two rounds of the alternation, which is enough."""
        at_first = np.broadcast_to(self.first_covariance, self.by_state.shape)
        gains = self.best_gains(at_first, weights, effort)
        return self.best_gains(self.covariances(gains), weights, effort)

    def best_gains(self, covariances: Array, weights: Array, effort: Array) -> Array:
        """The gains (N, m, 2n) for weights (N+1, 2n, 2n) on x and `effort` (m,) on the torques."""
        output, x = self.output, slice(len(self.output))
        seen = output @ covariances @ output.T + self.sensor_noise
        estimators = np.linalg.solve(seen, output @ covariances).swapaxes(1, 2)  # s from y
        gains = np.empty((len(covariances), len(effort), len(output)))
        value, price = np.zeros(covariances.shape[1:]), np.diag(effort)
        value[x, x] = weights[-1]
        for j in reversed(range(len(gains))):
            a, b = self.by_state[j], self.by_torque[j]
            weighed = b.T @ value
            by_torques = weighed @ b
            torque_weights = price + self.gain_std**2 * by_torques
            gains[j] = -np.linalg.solve(torque_weights + by_torques, weighed @ a @ estimators[j])
            on_state = gains[j] @ output
            closed = a + b @ on_state
            value = closed.T @ value @ closed + on_state.T @ torque_weights @ on_state
            value[x, x] += weights[j]
        return gains


def tracking_gains(
    arm: Arm,
    task: Task,
    motion: Motion,
    model: Linearization,
    sensors: Sensors,
    disturbance: Array,
    delay: float = 0.0,
) -> Array:
    """Gains (N, m, 2n) on the measured state.

    The cost alone would let errors grow and mend them in the last steps, at the motors' limits.
    A term for nearness to the plan has them mended as they arise.
    """
    states, effort = 2 * arm.robot.n, task.cost.effort
    loop = Loop.of(model, task.dt, sensors, disturbance)
    curvature = task.cost.quadratic(motion.x, motion.u)[1][:, :states, :states]
    if arm.robot.m < arm.robot.n:
        return _balancing_gains(arm, task, loop, curvature.sum(axis=0), sensors)
    frequency = min(HIGHEST_FREQUENCY, TRACKING_PHASE / (task.dt + delay))
    for share, slowing in SOFTENING:
        weights = share * curvature + state_metric(effort, model.inertia, slowing * frequency)
        gains = loop.gains(weights, effort)
        chatter = np.linalg.norm(gains * sensors.noise, axis=2) / arm.robot.limits.effort
        if chatter.max() <= TORQUE_NOISE:
            break
    return gains


def _balancing_gains(arm: Arm, task: Task, loop: Loop, curvature: Array, sensors: Sensors) -> Array:
    """The cost's whole curvature (2n, 2n) is spread evenly over the steps.

    The horizon goes on past the end, since a soft feedback would else let the arm fall there.
    """
    at_rest = not task.goal[arm.robot.n :].any()
    loop = loop.prolonged(round(BALANCING_TIME / task.dt) if at_rest else 0)
    loop = replace(loop, gain_std=BALANCING_GAIN_STD)
    for share in BALANCING_SHARES:
        weights = np.tile(share * curvature / task.steps, (len(loop.by_state) + 1, 1, 1))
        weights[-1] = END_SHARE * share * curvature if at_rest else curvature
        gains = loop.gains(weights, task.cost.effort)[: task.steps]
        chatter = np.linalg.norm(gains * sensors.noise, axis=2) / arm.robot.limits.effort
        if rms(chatter).max() <= BALANCING_NOISE:
            break
    return gains
