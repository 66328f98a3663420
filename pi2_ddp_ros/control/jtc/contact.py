"""What lies between two rollouts of a task that is meant to touch."""

import math
from collections.abc import Iterator

import numpy as np

from ...interpolation import least_jerk
from ...policy import Array, Rollouts, SetPoints, Trials
from ...problem import Problem
from ...robot.compliance import tool_stiffness
from ..realtime.interlock import Blocked
from ..touching import TURNING_FORCE
from .force_sensor import ForceSensor
from .positioning import Positioner
from .sender import STEP

UNLOADING = 0.5  # s in which the tool ceases to press
NEAR_THE_PATH = 0.1  # rad or m, within which an arm is taken to have come along a rollout's path
AT_THE_START = 0.002  # m of the tool; it is in no hole yet
SLOWER = 2  # times a rollout at the task's pace, since nothing offsets the friction on the way back


class ContactManoeuvres:
    """Each is a generator that is resumed at every poll. The held joints stay as they are."""

    def __init__(self, problem: Problem, positioner: Positioner) -> None:
        self.problem, self.positioner, self.n = problem, positioner, problem.robot.n

    def let_up(self, trial: Trials, rollout: Rollouts) -> Iterator[None]:
        """After a rollout, leave the tool where it ended, and cease to exert its force.

        The expected part of that is in the torques, and the rest in the servo's deflection.
        """
        assert trial.expected_force is not None
        assert rollout.force is not None
        n, (q, load) = self.n, self.positioner.resting
        jacobian, _ = self.problem.kinematics.jacobian(rollout.x[0, -1, :n])
        expected, exerted = trial.expected_force[0, -1], rollout.force[0, -1]
        relaxed = q.copy()
        relaxed[:n] -= (exerted - expected) @ jacobian / self.positioner.stiffness[:n]
        limits = self.positioner.whole.robot.limits
        eased = least_jerk(np.linspace(0, 1, 1 + round(UNLOADING / STEP)))[:, None]
        positions = q + eased * (np.clip(relaxed, limits.lower, limits.upper) - q)
        unloading = np.pad(expected @ jacobian, (0, len(q) - n))
        yield from self._move(positions, load - eased[1:] * unloading)

    def retrace(self, trial: Trials) -> Iterator[None]:
        """The way back out of a hole is the way in: the next rollout's path, in reverse.

        That path is the best that is known, and it needs no memory of an earlier session.
        """
        from scipy.interpolate import CubicSpline  # slow to import

        problem, n, (q, load) = self.problem, self.n, self.positioner.resting
        path = trial.x_ref[0, :, :n]
        distances = np.abs(path - q[:n]).max(axis=1)
        tool, start = problem.kinematics.position(np.array([q[:n], path[0]]))
        last = int(distances.argmin())
        if not last or distances[last] > NEAR_THE_PATH or math.dist(tool, start) < AT_THE_START:
            return
        dt = problem.dt * (SLOWER if len(path) == problem.steps + 1 else 1)
        times = STEP * np.arange(math.ceil((last * dt + UNLOADING) / STEP) + 1)
        # The arm may have stopped on its way. So it sets out gently, and goes over to the path.
        eased = least_jerk(times / UNLOADING)[:, None]
        progress = np.cumsum(eased) / eased.sum()
        positions = np.tile(q, (len(times), 1))
        positions[:, :n] = CubicSpline(np.arange(len(path)), path)(last * (1 - progress))
        positions[:, :n] += (1 - least_jerk(progress))[:, None] * (q[:n] - path[last])
        holding = np.r_[trial.u_ff[0, 0], load[n:]]  # the torques that hold the arm at its start
        yield from self._move(positions, load + eased[1:] * (holding - load))

    def require_gentle(self, sensor: ForceSensor | None) -> None:
        """Raise Blocked if the tool nears its force limit, by the servo's lag or by the sensor."""
        positioner, n, limit = self.positioner, self.n, self.problem.task.contact.force_limit
        if not positioner.sender.under_way:
            return
        q, stamp = positioner.log.states[-1][:n], positioner.log.stamps[-1]
        jacobian, _ = self.problem.kinematics.jacobian(q)
        forces = [
            tool_stiffness(jacobian, positioner.stiffness[:n]) @ jacobian @ positioner.lag()[:n]
        ]
        if sensor:
            forces.append(sensor.force(q, stamp - STEP, stamp))
        if (force := np.linalg.norm(forces, axis=1).max()) > TURNING_FORCE * limit:
            raise Blocked(
                f"the tool exerts {force:.0f} N on its way to the start (robot.force_limit)"
            )

    def _move(self, positions: Array, torques: Array) -> Iterator[None]:
        """From rest to rest."""
        velocities = np.gradient(positions, STEP, axis=0)
        velocities[[0, -1]] = 0
        motion = SetPoints(np.hstack([positions, velocities]), torques)
        yield from self.positioner.sender.start(motion, STEP)
        yield from self.positioner.watch()
