"""One rollout that is meant to touch. Before the tool's force reaches its limit, it turns back."""

from dataclasses import replace

import numpy as np

from ..model.servo.contact import unit
from ..policy import Array, Cause, Rollouts, Trials
from ..problem import Miss, Problem
from ..robot.collision.self_collision import SelfDistances
from ..robot.compliance import impact_peak, tool_mass, tool_stiffness
from .following import START_FADING, Following

TURNING_FORCE = 0.85  # of the limit
UNLOADED = 0.25  # of the limit: the set-points turn back to where the force was lower than this
# s for which a force goes on rising: a step, the latency, and the set-points' own braking.
REACTION = 0.1


def force_misses(problem: Problem, trial: Trials, rollout: Rollouts) -> list[Miss]:
    """Of a batch of one. Without a sensor, they include what the estimate may be off by."""
    assert rollout.force is not None
    assert trial.force_doubt is not None
    doubt = 0 * trial.force_doubt[0] if rollout.sensed else trial.force_doubt[0]
    return problem.task.contact.force_misses(rollout.force[0], doubt)


class Touching(Following):
    """Where there is a sensor, let it `feel` the force before each state but the first.

    The servo's deflection tells a force too. That is watched even then, in case the sensor fails.
    """

    def __init__(self, problem: Problem, trial: Trials) -> None:
        super().__init__(problem, trial)
        self.contact = problem.task.contact
        self.reading: Array | None = None
        self.forces: list[Array] = []  # one a state

    def feel(self, forces: Array | None) -> None:
        """Take the force (1, 3) that the tool exerts, in the base's frame."""
        self.reading = None if forces is None else forces[0].copy()

    def command(self, states: Array) -> Array | None:
        self.estimate, self.rate = self._by_deflection(states[0])
        self.forces.append(self.estimate if self.reading is None else self.reading)
        return super().command(states)

    def rollouts(self) -> Rollouts:
        rollout, whole = super().rollouts(), np.array(self.forces)
        missing = max(self.steps + 1 - len(whole), 0)
        force = np.pad(whole[: self.steps + 1], ((0, missing), (0, 0)), "edge")
        too_hard = np.linalg.norm(whole, axis=1).max() > self.contact.force_limit
        return replace(
            rollout,
            step_costs=rollout.step_costs
            + self.contact.force_costs(force, self._hardest_impact(rollout.x[0])),
            violated=rollout.violated | too_hard,
            guarded=np.arange(self.steps)[None] >= self.followed,
            force=force[None],
            sensed=np.array([self.reading is not None]),
        )

    def _hardest_impact(self, x: Array) -> float:
        """In N, from the momentum that the tool lost. A sensor's readings may miss it."""
        problem, n = self.problem, self.problem.robot.n
        first = round(START_FADING / 2 / problem.dt)  # until then the servo mends the start's error
        errors = (x - self.trials.x_ref[0])[first : self.followed + 1, :n]
        if len(errors) < 4:
            return 0.0
        speeds = np.diff(errors, axis=0) / problem.dt
        changes = speeds[2:] - speeds[:-2]  # over two steps, since an impact falls anywhere in one
        q = x[first + 1 :][: len(changes), :n]
        jacobian, _ = problem.kinematics.jacobian(q)
        of_tool = np.einsum("jkn,jn->jk", jacobian, changes)
        mass = tool_mass(jacobian, problem.robot.mass_matrix(q), unit(of_tool))
        return float(impact_peak(mass * np.linalg.norm(of_tool, axis=1)).max())

    def _fault(self, x: Array) -> tuple[Cause, int]:
        on_path, limit = self.on_path, self.contact.force_limit
        fault = super()._fault(x)
        now = np.array([self.forces[-1], self.estimate])
        force = np.linalg.norm(np.r_[now, now + REACTION * self.rate], axis=1).max()
        if force > UNLOADED * limit:
            self.on_path = on_path
        if fault[0]:
            return fault
        return (Cause.FORCE, 0) if force > TURNING_FORCE * limit else self._out_of_bounds(x)

    def _out_of_bounds(self, x: Array) -> tuple[Cause, int]:
        """A tool that yields leaves the motion that was checked against the limits."""
        arm, n = self.problem.arm, self.problem.robot.n
        astray = x - self.trials.x_ref[0, self.step]
        ahead = x[:n] + REACTION * astray[n:]
        outside = arm.robot.limits.joints_passed(np.r_[ahead, np.zeros(n)])
        if outside.any():
            return Cause.OFF_PATH, int(outside.argmax())
        others = (each for each in arm.clearances if not isinstance(each, SelfDistances))
        if any((each.distances(ahead[None]) < 0).any() for each in others):
            return Cause.OFF_PATH, int(np.abs(astray[:n]).argmax())
        return Cause.NONE, 0

    def _by_deflection(self, x: Array) -> tuple[Array, Array]:
        """The tool's force (3,), and how fast the servo's spring raises it.

        The policy is the learned model's inverse: on its path, the tool exerts the expected force.
        Whatever torque the arm gets beyond that is the model's residual, and goes to the tool.
        """
        trial, interface, step = self.trials, self.problem.arm.interface, self.step
        assert trial.expected_force is not None
        assert interface.stiffness is not None
        if not step:  # the start's error has not yet pressed on anything
            return np.zeros(3), np.zeros(3)
        planned = min(step, self.followed)
        error = (trial.x_ref[0] if step == planned else self.set_points.x)[step] - x
        position_error, velocity_error = np.split(error, 2)
        feedback = self.set_points.u[planned - 1] - trial.u_ff[0, planned - 1]
        residual = interface.stiffness * position_error + interface.damping * velocity_error
        jacobian, _ = self.problem.kinematics.jacobian(x[: self.problem.robot.n])
        by_deflection = tool_stiffness(jacobian, interface.stiffness) @ jacobian
        force = by_deflection @ ((residual + feedback) / interface.stiffness)
        return trial.expected_force[0, planned] + force, by_deflection @ velocity_error
