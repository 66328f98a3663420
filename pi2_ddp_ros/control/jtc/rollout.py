"""One rollout through a JTC: it is sent whole, and recorded by the stamps of the joint states."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...policy import Array, Cause, Rollouts, SetPoints, Trials
from ...problem import Problem
from ...safety.diagnosis import symptom
from ...safety.set_points import rigid_torques
from ..execution import score
from ..following import Following
from ..realtime.interlock import Blocked
from ..touching import Touching
from .force_sensor import ForceSensor
from .positioning import Positioner


class Interrupted(Exception):
    """A motion must end, though nothing says that the arm has left its set-points."""


class Rollout:
    def __init__(
        self,
        problem: Problem,
        trial: Trials,
        positioner: Positioner,
        sensor: ForceSensor | None = None,
    ) -> None:
        self.problem, self.positioner, self.sensor = problem, positioner, sensor
        self.sender, self.log = positioner.sender, positioner.log
        self.following = (Touching if problem.task.touches else Following)(problem, trial)
        self.slowed = self.following.steps > problem.steps
        n, whole = problem.robot.n, positioner.n
        self.learning = np.r_[:n, whole : whole + n]  # its entries in a state of the whole arm
        self.begin: float | None = None  # on the driver's clock, once it has been sent

    def run(self) -> Iterator[None]:
        """Raise Blocked if the arm leaves its path or a limit."""
        following, log, positioner = self.following, self.log, self.positioner
        n, dt = self.problem.robot.n, self.problem.dt
        allowed = np.r_[np.full(n, np.inf), positioner.tolerance[n:]]  # `following` sees the rest
        planned = self._widened(following.remaining())
        if self.sensor:
            self.sensor.tare(log.stamps[-1])
        self.begin = yield from self.sender.start(planned, dt)
        while True:
            step = following.step
            time = self.begin + step * dt
            while log.stamps[-1] < time:
                yield
                positioner.require_within(allowed)
                if log.now > self.sender.in_full_until:
                    raise Interrupted("the controller node was held up, and sent too few points")
                self.sender.renew()
            if (gap := log.gap_at(time)) > log.timeout:
                raise Interrupted(f"a gap of {gap:.2g} s in the joint states")
            x = log.at(time)[self.learning]
            if self.sensor and isinstance(following, Touching):
                following.feel(self.sensor.force(x[:n], time - dt / 2, time + dt / 2)[None])
            following.set_points.u[:step] = self._sent()[:step]  # feedback arrives late, or never
            over = following.command(x[None]) is None
            if following.cause:
                raise Blocked(symptom(following.cause, log.names[following.culprit]))
            if over:
                return
            if following.changed and log.stamps[-1] < time + dt:  # the newest of a backlog
                feedback = following.remaining().u[0] - planned.u[step, :n]
                self.sender.amend(time, planned, np.pad(feedback, (0, positioner.n - n)))

    def completed(self) -> Rollouts:
        sent = self._sent()[None, : self.following.steps].copy()
        return replace(self.following.rollouts(), sent=sent)

    def spoiled(self, cause: Cause) -> Rollouts:
        """The record of a rollout that was cut short goes on through the stop."""
        following, seen = self.following, self.following.x or [self.following.trials.start[0]]
        x = np.pad(seen, ((0, following.steps + 1 - len(seen)), (0, 0)), "edge")
        if self.begin is not None and self.log.stamps and self.sender.plan:
            for step in range(len(seen), len(x)):
                x[step] = self.log.at(self.begin + step * self.problem.dt)[self.learning]
        u = following.trials.u_ff
        record = score(self.problem, x[None], u, guarded=np.zeros(u.shape[:2], bool))
        if isinstance(following, Touching):
            record = following.with_forces(record)
        return replace(
            record,
            violated=record.violated | (cause == Cause.LIMIT),
            spoiled=np.ones(1, bool),
            cause=np.array([cause]),
            culprit=np.array([following.culprit if cause else 0]),
            sent=u,
        )

    def _sent(self) -> Array:
        """The learning joints' torques, less the step that leads in."""
        assert self.sender.plan
        return self.sender.plan.set_points.u[1:, : self.problem.robot.n]

    def _widened(self, set_points: SetPoints) -> SetPoints:
        """The other joints keep their set-points and load, and resist the motion of the rest."""
        positioner, n = self.positioner, self.problem.robot.n
        q, load = positioner.resting
        x: Array = np.tile(np.r_[q, np.zeros_like(q)], (len(set_points.x), 1))
        x[:, self.learning] = set_points.x
        u = rigid_torques(positioner.whole.arm, self.problem.dt, x) + load
        u[:, :n] = set_points.u
        return SetPoints(x, u)
