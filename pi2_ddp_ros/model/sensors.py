"""What the sensors do to a motion, estimated from measured states alone.

Positions are not filtered, so over one step

    q' - q = dt (dq + dq') / 2 + lag (dq' - dq) - dt bend (second difference of dq)

An Euler integrator has a lag too, of (lean - 1/2) dt. What tells the two apart is the bend: a
filtered velocity is curved within a step, and an integrator's is straight.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from ..policy import Array

MAD_TO_SIGMA = 1.4826  # a normal distribution's standard deviation over its median deviation
OUTLIER = 3.0  # standard deviations, at which a step counts half
SHORTEST_LAG = 1e-3  # s: a filter above 160 Hz changes nothing that a policy can act on
MOST_LEAN = 0.55  # steps: no integrator lags by more than half a step
SMOOTH_BEND = 1 / 12  # the trapezoid rule's error on any smooth curve
NOISY = 1e-3  # rad/s; less noise than this is not worth smoothing
FAR_NOISIER = 5.0  # than positions' differences; on exact sensors the estimates reach 4
NOISIER = 3.0  # the same the other way round, where exact sensors are ruled out by NOISY
DRIFT_TIME = 3.0  # s in which integrated velocities are drawn back to the measured positions
MOST_PRECISION = 10.0  # of positions over velocities: dq is not quite straight within a step
SMOOTHING = 0.1  # weight of dq's second difference; damps what a slow filter has all but erased


@dataclass(frozen=True)
class Sensors:
    noise: Array  # (2n,) standard deviations of positions, then of velocities
    # q' = q + dt (dq + lean (dq' - dq)): 1/2 on a real arm, 0 and 1 under Euler's two methods
    lean: float = 0.5
    velocity_lag: float = 0.0  # s, the time constant of a first-order filter on the velocities

    @classmethod
    def estimate(cls, rollouts: Sequence[Array], dt: float | Sequence[float]) -> Sensors:
        """From measured states, (N+1, 2n) a rollout, with one dt for all or one for each."""
        dts = np.broadcast_to(dt, len(rollouts))
        steps = np.concatenate([_steps(x, each) for x, each in zip(rollouts, dts, strict=True)], 1)
        period, excess, change, curvature, *instruments = steps

        (beyond_half,), (std,), spread = _robust_fit(excess, [period * change], [period * change])
        shown = abs(beyond_half) > OUTLIER * std
        lean, velocity_lag = float(np.clip(0.5 + shown * beyond_half, 0, 1)), 0.0

        inner = np.isfinite(instruments[1][:, 0])  # steps with enough neighbours
        if inner.sum() > 2:
            equation = np.array([excess, change, -period * curvature, *instruments])[:, inner]
            (lag, _), (lag_std, _), filtered_spread = _lag_and_bend(equation)
            if lag > max(SHORTEST_LAG, 3 * lag_std) and not _straight(
                equation, lag / period.mean()
            ):
                lean, velocity_lag, spread = 0.5, float(lag), filtered_spread

        # Each of two estimates of the noise can only be too high, so take the lower.
        from_misfit = np.r_[spread / np.sqrt(2), np.sqrt(2) * spread / period.mean()]
        return cls(np.minimum(from_misfit, _roughness(rollouts)), lean, velocity_lag)

    def measured(self, x: Array, dt: float) -> Array:
        """What the sensors report, but for noise, along true states (N+1, 2n)."""
        if not self.velocity_lag:
            return x
        q, dq = np.split(x, 2, axis=1)
        keep, late = self._filter(dt)
        filtered = dq.copy()
        for j in range(len(dq) - 1):
            seen = dq[j] + late * (dq[j + 1] - dq[j])
            filtered[j + 1] = keep * filtered[j] + (1 - keep) * seen
        return np.hstack([q, filtered])

    def velocities_tell_more(self, dt: float) -> bool:
        """Whether they are far more precise than the positions' differences, as a tachometer is."""
        position_noise, velocity_noise = self._usual_noise()
        return not self.velocity_lag and position_noise / dt > NOISIER * max(velocity_noise, NOISY)

    def next_position(self, last: Array, x: Array, dt: float) -> Array:
        """`true_positions` a step at a time, from the last estimate with the last velocities."""
        (last_q, last_dq), (q, dq) = np.split(last, 2), np.split(x, 2)
        if not self.velocities_tell_more(dt):
            return q
        integrated = last_q + dt * (last_dq + self.lean * (dq - last_dq))
        return integrated + (q - integrated) * min(dt / DRIFT_TIME, 1)

    def true_positions(self, x: Array, dt: float) -> Array:
        """The positions (N+1, n) behind measured states.

        Where the velocities tell more, they fit both the measured positions and the velocities'
        integral, in least squares.
        """
        q, dq = np.split(x, 2, axis=1)
        if not self.velocities_tell_more(dt) or len(x) < 3:
            return q
        from scipy.linalg import solveh_banded  # slow to import

        change = dt * (dq[:-1] + self.lean * np.diff(dq, axis=0))
        bend = SMOOTH_BEND * np.sqrt(np.mean(np.diff(dq, 2, axis=0) ** 2))
        position_noise, velocity_noise = self._usual_noise()
        weight = (position_noise / (dt * np.hypot(velocity_noise, bend))) ** 2
        # The normal equations are tridiagonal.
        neighbours = np.r_[1, np.full(len(q) - 2, 2), 1]
        bands = [np.full(len(q), -weight), 1 + weight * neighbours]
        return solveh_banded(bands, q - weight * np.diff(change, axis=0, prepend=0, append=0))

    def true_states(self, x: Array, dt: float) -> Array:
        """The best estimate of the states (N+1, 2n) behind measured ones, the last included.

        The velocities are those that fit the positions' differences and the filter's output best,
        in least squares. With no filter, and velocities as good as the positions' differences,
        they come back as they are; for the positions, see `true_positions`.
        """
        position_noise, velocity_noise = self._usual_noise()
        positions_tell_more = velocity_noise > max(NOISY, FAR_NOISIER * position_noise / dt)
        if self.velocities_tell_more(dt):
            return np.hstack([self.true_positions(x, dt), np.split(x, 2, axis=1)[1]])
        if not (self.velocity_lag or positions_tell_more) or len(x) < 3:
            return x
        from scipy.sparse import diags, spmatrix, vstack  # slow to import
        from scipy.sparse.linalg import splu

        q, filtered = np.split(x, 2, axis=1)
        keep, late = self._filter(dt)
        count = len(x)

        def rows(*weights: float) -> spmatrix:
            return diags(weights, range(len(weights)), (count + 1 - len(weights), count))

        # Each equation is weighted by its precision, relative to the filter's. Beside the noise,
        # both are off where the velocity bends within a step; the filter's only over its lag.
        bend = SMOOTH_BEND * np.sqrt(np.mean(np.diff(filtered, 2, axis=0) ** 2)) / (1 - keep)
        filter_error = np.hypot(velocity_noise / (1 - keep), bend * self.velocity_lag / dt)
        precision = min(filter_error / np.hypot(position_noise / dt, bend), MOST_PRECISION)
        equations = [
            (precision * rows(1 - self.lean, self.lean), precision * np.diff(q, axis=0) / dt),
            (rows(1 - late, late), (filtered[1:] - keep * filtered[:-1]) / (1 - keep)),
            (rows(SMOOTHING, -2 * SMOOTHING, SMOOTHING), np.zeros_like(q[2:])),
            (diags([1.0], [0], (1, count)), filtered[:1]),  # the filter begins settled
        ]
        matrix = vstack([left for left, _ in equations])
        targets = np.concatenate([right for _, right in equations])
        dq = splu((matrix.T @ matrix).tocsc()).solve(matrix.T @ targets)
        return np.hstack([q, dq])

    def _usual_noise(self) -> tuple[float, float]:
        """Of a position and of a velocity."""
        positions, velocities = np.median(self.noise.reshape(2, -1), axis=1) + 1e-12
        return float(positions), float(velocities)

    def _filter(self, dt: float) -> tuple[float, float]:
        """The share of its output that the filter keeps over a step, and the point in the step,
        from 0 to 1, whose velocity makes up the rest."""
        if not self.velocity_lag:
            return 0.0, 1.0
        keep = float(np.exp(-dt / self.velocity_lag))
        return keep, 1 / (1 - keep) - self.velocity_lag / dt


def _steps(x: Array, dt: float) -> Array:
    """The terms (6, N, n) of the module's equation, and an instrument for each of its unknowns.

    The instruments leave out the step's own velocities, whose noise would bias the fit.
    """
    q, dq = np.split(x, 2, axis=1)
    padded = np.pad(dq, ((2, 2), (0, 0)), constant_values=np.nan)
    earliest, earlier, first, last, later, latest = (padded[k : k + len(x) - 1] for k in range(6))
    excess = np.diff(q, axis=0) - dt * (first + last) / 2
    curvature = (earlier - first - last + later) / 2
    instruments = later - earlier, earliest - earlier - later + latest
    return np.array([np.full_like(excess, dt), excess, last - first, curvature, *instruments])


def _lag_and_bend(equation: Array) -> tuple[Array, Array, Array]:
    """From its left side, its two terms and their instruments, (5, steps, n)."""
    return _robust_fit(equation[0], list(equation[1:3]), list(equation[3:]))


def _straight(equation: Array, lag_in_steps: float) -> bool:
    """Whether the lag is an integrator's. A filter bends every joint's velocity, and gravity or
    friction may bend some, so one joint whose velocity is surely straight decides it.
    """
    if lag_in_steps > MOST_LEAN:
        return False
    filters_bend = min(SMOOTH_BEND, lag_in_steps / 2)  # a fast filter bends it less
    (lag, bend), (lag_std, bend_std), _ = _lag_and_bend(equation)
    if bend + 2 * bend_std < filters_bend / 2:
        return True
    # A lag of just half a step would be a coincidence in a filter, so it must show its bend.
    half_a_step = abs(lag_in_steps - 0.5) < 3 * lag_std / lag * lag_in_steps
    if half_a_step and bend < max(filters_bend / 2, 2 * bend_std):
        return True
    for joint in range(equation.shape[-1]):
        (own_lag, bend), (_, bend_std), _ = _lag_and_bend(equation[..., [joint]])
        moved = abs(own_lag - lag) < lag / 10  # one that sticks shows no lag, and no bend
        if moved and abs(bend) + 3 * bend_std < filters_bend / 4:
            return True
    return False


def _robust_fit(
    target: Array, regressors: list[Array], instruments: list[Array]
) -> tuple[Array, Array, Array]:
    """Instrumental variables on (steps, n) arrays, with less weight on outliers.

    Returns the coefficients that all joints share, their standard deviations, and the spread (n,)
    of what is left.
    """
    columns, weights = np.stack(regressors, axis=-1), np.ones_like(target)
    for _ in range(4):
        weighted = weights[..., None] * np.stack(instruments, axis=-1)
        inverse = np.linalg.pinv(np.einsum("jna,jnb->ab", weighted, columns))
        coefficients = inverse @ np.einsum("jna,jn->a", weighted, target)
        errors = target - columns @ coefficients
        spread = MAD_TO_SIGMA * np.median(np.abs(errors), axis=0) + 1e-12
        weights = 1 / (1 + (errors / (OUTLIER * spread)) ** 2)
    influence = (weighted * errors[..., None]) @ inverse.T
    return coefficients, np.sqrt(np.sum(influence**2, axis=(0, 1))), spread


def _roughness(rollouts: Sequence[Array]) -> Array:
    """The white noise (2n,) in the states: high differences remove any smooth motion."""
    order = min(8, max(len(x) for x in rollouts) - 1)
    differences = np.concatenate([np.diff(x, order, axis=0) for x in rollouts])
    # A low quantile, since each reversal of friction or torque spoils several differences.
    # Three tenths of a normal distribution lie within 0.385 standard deviations.
    return np.quantile(np.abs(differences), 0.3, axis=0) / (0.385 * comb(2 * order, order) ** 0.5)
