"""One rollout that is meant to touch. Before the tool's force reaches its limit, it turns back."""

from dataclasses import replace

import numpy as np

from ..policy import Array, Cause, Rollouts, SetPoints, Trials
from ..problem import Miss, Problem
from ..robot.collision.self_collision import SelfDistances
from ..robot.collision.shapes import unit
from ..robot.compliance import impact_peak, tool_mass, tool_stiffness
from ..safety.set_points import returning, rigid_torques
from .following import START_FADING, Following
from .wind_up import WindUp

TURNING_FORCE = 0.85  # of the limit
SURPRISE = 0.65  # of the room above the expected force; a hard contact chatters between readings
UNLOADED = 0.25  # of the limit: the set-points turn back to where the force was lower than this
# s for which a force goes on rising: a step, the latency, and the set-points' own braking.
REACTION = 0.1


def force_misses(problem: Problem, trial: Trials, rollout: Rollouts) -> list[Miss]:
    """Of a batch of one. Without a sensor, they include what the estimate may be off by."""
    assert rollout.force is not None
    assert trial.force_uncertainty is not None
    uncertainty = 0 * trial.force_uncertainty[0] if rollout.sensed else trial.force_uncertainty[0]
    return problem.task.contact.force_misses(rollout.force[0], uncertainty)


def jolts(problem: Problem, x: Array, errors: Array) -> Array:
    """The impact (T,), N, that could lie behind each sudden change in a motion's errors (T+1, 2n).

    A sensor that is read once a step may miss an impact, but the tool still loses its momentum.
    """
    n, steps = problem.robot.n, len(errors) - 1
    speeds = np.pad(np.diff(errors[:, :n], axis=0) / problem.dt, ((1, 1), (0, 0)), "edge")
    changes = speeds[2:] - speeds[:-2]  # over two steps, since an impact falls anywhere in one
    changes[: round(START_FADING / 2 / problem.dt)] = 0  # the servo mends the start's error
    q = x[:steps, :n]
    jacobian, _ = problem.kinematics.jacobian(q)
    of_tool = np.einsum("jkn,jn->jk", jacobian, changes)
    mass = tool_mass(jacobian, problem.robot.mass_matrix(q), unit(of_tool))
    return impact_peak(mass * np.linalg.norm(of_tool, axis=1))


class Touching(Following):
    """Where there is a sensor, let it `feel` the force before each state.

    The servo's deflection tells a force too. That is watched even then, in case the sensor fails.
    With no sensor, what was learned as the joints' friction may be a load, so it counts as force.
    """

    def __init__(self, problem: Problem, trial: Trials) -> None:
        super().__init__(problem, trial)
        assert trial.expected_force is not None
        self.contact, self.expected = problem.task.contact, trial.expected_force[0]
        self.beyond_the_urdf = trial.u_ff[0] - rigid_torques(
            problem.arm, problem.dt, trial.x_ref[0]
        )
        feels_its_way = self.steps > problem.steps and not self.contact.presses
        reference = trial.x_ref[0, :, : problem.robot.n]
        self.wind_up = WindUp(problem, reference) if feels_its_way else None
        self.may_snap = False  # out of a jam
        self.reading: Array | None = None
        self.forces: list[Array] = []  # one a state

    def feel(self, forces: Array | None) -> None:
        """Take the force (1, 3) that the tool exerts, in the base's frame."""
        self.reading = None if forces is None else forces[0].copy()

    def command(self, states: Array) -> Array | None:
        self.estimate, self.bound, self.rate = self._by_deflection(states[0])
        if self.step and self.reading is not None:
            self.forces.append(self.reading)
        else:  # no torques offset the joints' friction on the way back, so it would count as force
            self.forces.append(self.estimate if self.step <= self.followed else self.forces[-1])
        if self.wind_up and not self.cause:
            self.may_snap = self.wind_up.may_snap(states[0, : self.problem.robot.n], self.estimate)
        return super().command(states)

    def turn_back(self) -> None:
        """A jammed tool may snap free on the way back, so its spring is slackened at once."""
        if self.wind_up and self.cause == Cause.FORCE:
            self._slacken()
        else:
            super().turn_back()

    def _slacken(self) -> None:
        """The set-points return to the arm. On their way, torques cancel the servo's pull."""
        arm, step, n = self.problem.arm, self.step, self.problem.robot.n
        assert arm.interface.stiffness is not None
        self.followed, self.changed, q = step, True, self.x[-1][:n]
        sent = SetPoints(self.set_points.x[: step + 1], self.set_points.u[:step])
        self.set_points = returning(arm, self.problem.dt, sent, q)
        error, rate = np.split(self.set_points.x[step:] - np.r_[q, np.zeros(n)], 2, axis=1)
        servo = arm.interface.stiffness * error + arm.interface.damping * rate
        torques = self.set_points.u[step:] - (servo[:-1] + servo[1:]) / 2
        self.set_points.u[step:] = np.clip(torques, *arm.torque_bounds(q))

    def rollouts(self) -> Rollouts:
        return self.with_forces(super().rollouts())

    def with_forces(self, rollout: Rollouts) -> Rollouts:
        whole = np.array(self.forces or [np.zeros(3)])
        missing = max(self.steps + 1 - len(whole), 0)
        force = np.pad(whole[: self.steps + 1], ((0, missing), (0, 0)), "edge")
        errors = (rollout.x - self.trials.x_ref)[0, : self.followed + 1]
        impact = float(jolts(self.problem, rollout.x[0], errors).max())
        too_hard = np.linalg.norm(whole, axis=1).max() > self.contact.force_limit
        return replace(
            rollout,
            step_costs=rollout.step_costs + self.contact.force_costs(force, self.expected, impact),
            violated=rollout.violated | too_hard,
            guarded=np.arange(self.steps)[None] >= self.followed,
            force=force[None],
            sensed=np.array([self.reading is not None]),
        )

    def _fault(self, x: Array) -> tuple[Cause, int]:
        on_path, limit = self.on_path, self.contact.force_limit
        fault = super()._fault(x)
        silent = self.reading is None or not self.reading.any()  # a dead sensor reads just 0
        now = np.array([self.forces[-1], self.bound if silent else self.estimate])
        force, otherwise = np.linalg.norm([now, now + REACTION * self.rate], axis=-1).max(axis=0)
        expected = np.linalg.norm(self.expected[self.step])
        if force > UNLOADED * limit:
            self.on_path = on_path
        if fault[0]:
            return fault
        surprised = force > expected + SURPRISE * (limit - expected)
        if surprised or otherwise > TURNING_FORCE * limit or self.may_snap:
            return Cause.FORCE, 0
        return self._out_of_bounds(x)

    def _out_of_bounds(self, x: Array) -> tuple[Cause, int]:
        """A tool that yields leaves the motion that was checked against the limits."""
        arm, n = self.problem.arm, self.problem.robot.n
        deviation = x - self.trials.x_ref[0, self.step]
        ahead = x[:n] + REACTION * deviation[n:]
        outside = arm.robot.limits.joints_passed(np.r_[ahead, np.zeros(n)])
        if outside.any():
            return Cause.OFF_PATH, int(outside.argmax())
        others = (each for each in arm.clearances if not isinstance(each, SelfDistances))
        if any((each.distances(ahead[None]) < 0).any() for each in others):
            return Cause.OFF_PATH, int(np.abs(deviation[:n]).argmax())
        return Cause.NONE, 0

    def _by_deflection(self, x: Array) -> tuple[Array, Array, Array]:
        """The tool's force (3,), the same had the joints no friction, and how fast it rises.

        The policy is the learned model's inverse: on its path, the tool exerts the expected force.
        Whatever torque the arm gets beyond that is the model's residual, and goes to the tool.
        """
        trial, interface, step = self.trials, self.problem.arm.interface, self.step
        assert interface.stiffness is not None
        if not step:  # the start's error has not yet pressed on anything
            return np.zeros(3), np.zeros(3), np.zeros(3)
        planned = min(step, self.followed)
        error = (trial.x_ref[0] if step == planned else self.set_points.x)[step] - x
        position_error, velocity_error = np.split(error, 2)
        feedback = self.set_points.u[planned - 1] - trial.u_ff[0, planned - 1]
        residual = interface.stiffness * position_error + interface.damping * velocity_error
        jacobian, _ = self.problem.kinematics.jacobian(x[: self.problem.robot.n])
        by_deflection = tool_stiffness(jacobian, interface.stiffness) @ jacobian
        unexpected, learned = (
            by_deflection @ (torque / interface.stiffness)
            for torque in (residual + feedback, self.beyond_the_urdf[planned - 1])
        )
        return (
            self.expected[planned] + unexpected,
            learned + unexpected,
            by_deflection @ velocity_error,
        )
