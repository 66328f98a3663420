"""The limits of a plan, as inequalities on each stage z = (q, dq, u_{j-1}, u_j)."""

from dataclasses import dataclass

import numpy as np

from ..costs import Stages
from ..model.dynamics import Linearization, Motion
from ..policy import Array
from ..problem import Problem
from ..task.margins import GAP_MARGIN, START_SHARE, STOP_MARGIN

PEAK_POWER = 8  # of the norm that stands in for a maximum


@dataclass(frozen=True)
class Margins:
    """How far a plan stays from each limit. The defaults leave none."""

    position: Array | float = 0.0  # rad
    velocity: float = 0.0  # share of the limit
    effort: float = 0.0  # share of the limit, also of the torque rate's
    clearance: float = 0.0  # m
    reaction: float = 0.0  # s before braking would begin
    braking: float = np.inf  # share of the effort limit that braking may count on
    lookahead: float = 0.0  # s for which an acceleration may last
    sway: float = 0.0  # rad from the stops, for joints that start and end well clear of them
    first_torques: tuple[Array, ...] = ()  # the most (m,) in each of the first steps


class Constraints:
    """Besides the arm itself, the place where it would stop if braked must be inside the limits."""

    def __init__(self, problem: Problem, margins: Margins, inertia: Array) -> None:
        """`inertia` is the (N, m, n) torque per acceleration along the motion."""
        self.problem, self.margins = problem, margins
        self._states: Array | None = None
        n, limits = problem.robot.n, problem.robot.limits
        self.stopping_time = np.r_[inertia, inertia[-1:]] / (
            margins.braking * limits.effort[:, None]
        )

        # No margin is to keep the arm from its start or its goal, unless the guard would.
        start, goal = problem.start[:n], problem.goal[:n]
        room = np.minimum([start, goal] - limits.lower, limits.upper - [start, goal])
        at_rest = np.clip(0.9 * room[1], STOP_MARGIN, margins.position)
        self.position_margins = np.maximum(at_rest, np.minimum(margins.sway, room.min(axis=0) / 3))
        self.clearance_margins = [
            np.minimum(
                np.clip(0.9 * each.distances(goal), GAP_MARGIN, margins.clearance),
                START_SHARE * each.distances(start),
            )
            for each in problem.arm.clearances
        ]
        # A start within a margin is no fault of the plan, which has half its time to leave it.
        phase = np.minimum(np.linspace(0, 2 * np.pi, problem.steps + 1), np.pi)
        self.leeway = (1 + np.cos(phase[:, None])) / 2

    def linearize(self, motion: Motion, model: Linearization) -> tuple[Array, Array]:
        """Return slacks (N+1, k) that must be positive, and their Jacobian (N+1, k, z)."""
        stages, n = Stages(motion.x, motion.u), self.problem.robot.n
        axes = np.eye(stages.size)
        by_q, by_dq = axes[:n], axes[n : 2 * n]
        # Distances are costly, and plans that differ only in torque share them.
        if motion.x is not self._states:
            on_state = self._room(stages.q, by_q)
            if np.isfinite(self.margins.braking):
                on_state += self._room(*self._stop(stages, by_q, by_dq))
            self._states, self._on_state = motion.x, _stack(on_state)
        slack, jacobian = self._on_state
        slack[0], jacobian[0] = 1, 0
        on_step = self._torques(stages, axes[2 * n :]) + self._velocities(stages, model, by_dq)
        step_slack, step_jacobian = _stack(on_step)
        step_slack[-1], step_jacobian[-1] = 1, 0
        return np.hstack([slack, step_slack]), np.hstack([jacobian, step_jacobian])

    def _room(self, q: Array, by_z: Array) -> list[tuple[Array, Array]]:
        """Positions (N+1, n) keep off the stops and the obstacles."""
        limits, margin = self.problem.robot.limits, self.position_margins
        bounded = np.isfinite(limits.upper - limits.lower)
        rows = [
            ((q - limits.lower - margin)[:, bounded], by_z[..., bounded, :]),
            ((limits.upper - q - margin)[:, bounded], -by_z[..., bounded, :]),
        ]
        for clearance, gap in zip(self.problem.arm.clearances, self.clearance_margins, strict=True):
            distances, by_q = clearance.linearize(q)
            rows.append((distances - gap, by_q @ by_z))
        return [(slack - self.leeway * np.minimum(slack[0], 0), by) for slack, by in rows]

    def _stop(self, stages: Stages, by_q: Array, by_dq: Array) -> tuple[Array, Array]:
        """Where the guard's braking, which stops all joints together, would end."""
        times = np.einsum("jmn,jn->jm", self.stopping_time, stages.dq)
        time = np.linalg.norm(times, PEAK_POWER, axis=1, keepdims=True) + 1e-9
        time_by_dq = np.einsum("jm,jmn->jn", (times / time) ** (PEAK_POWER - 1), self.stopping_time)
        lead = self.margins.reaction + time / 2
        lead_by_z = (time_by_dq / 2) @ by_dq
        by_z = by_q + lead[..., None] * by_dq + stages.dq[..., None] * lead_by_z[:, None]
        return stages.q + lead * stages.dq, by_z

    def _velocities(
        self, stages: Stages, model: Linearization, by_dq: Array
    ) -> list[tuple[Array, Array]]:
        """The velocity stays in its limit even if a step's acceleration lasts a while longer."""
        robot, steps = self.problem.robot, max(self.margins.lookahead / self.problem.dt, 1)
        parts = model.by_state, model.by_history[..., : robot.m], model.by_torque
        change = np.diff(stages.dq, axis=0) + model.defects[:, robot.n :]
        ahead = stages.dq[:-1] + steps * change
        by_z = by_dq + steps * (np.concatenate(parts, axis=2)[:, robot.n :] - by_dq)
        ahead, by_z = np.r_[ahead, ahead[-1:]], np.r_[by_z, by_z[-1:]]
        speed = robot.limits.velocity
        return _band(ahead / speed, by_z / speed[:, None], 1 - self.margins.velocity)

    def _torques(self, stages: Stages, axes: Array) -> list[tuple[Array, Array]]:
        by_previous, by_torque = np.split(axes, 2)
        effort, share = self.problem.robot.limits.effort, 1 - self.margins.effort
        low, high = self.problem.arm.torque_bounds(stages.q)
        # The margin is a share of what gravity leaves, so holding still is always allowed.
        rows = [
            ((stages.torque - share * low) / effort, by_torque / effort[:, None]),
            ((share * high - stages.torque) / effort, -by_torque / effort[:, None]),
        ]
        if self.margins.first_torques:
            most = np.tile(2 * effort, (len(stages.torque), 1))
            most[: len(self.margins.first_torques)] = self.margins.first_torques
            rows += _band(stages.torque / effort, by_torque / effort[:, None], most / effort)
        if self.problem.arm.interface.torque_rate is not None:
            most = self.problem.arm.interface.torque_rate * self.problem.dt
            change = stages.torque - stages.previous_torque
            rows += _band(change / most, (by_torque - by_previous) / most[:, None], share)
        return rows


def _band(value: Array, by_z: Array, bound: Array | float) -> list[tuple[Array, Array]]:
    return [(bound + value, by_z), (bound - value, -by_z)]


def _stack(rows: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    jacobians = [np.broadcast_to(by_z, (*slack.shape, by_z.shape[-1])) for slack, by_z in rows]
    return np.hstack([slack for slack, _ in rows]), np.hstack(jacobians)
