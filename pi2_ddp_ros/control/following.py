"""One rollout on an arm with its own servo. Off its path, the set-points turn back and stop."""

import numpy as np

from ..model import Sensors
from ..policy import Array, Cause, Rollouts, SetPoints, Trials
from ..problem import Problem
from ..safety.set_points import ending_at_rest, returning, rigid_torques
from ..safety.supervisor import NO_FAULT
from ..safety.violations import passed
from .feedback import feedback

ON_PATH = 0.25  # of the path tolerance: so near that nothing was yet in the arm's way
LONGEST_RETURN = 0.3  # s of the path, which is too little to bend round anything
START_FADING = 0.5  # s, the time constant with which even a soft servo forgets its start's error


class Following:
    """Give it each measured state (1, 2n), and apply what it returns, as with `Execution`.

    A driver with its own clock is sent `remaining()` instead: at first, and whenever it `changed`.
    """

    def __init__(self, problem: Problem, trial: Trials) -> None:
        assert trial.set_points is not None
        assert trial.path_tolerance is not None
        self.problem, self.trials, self.tolerance = problem, trial, trial.path_tolerance[0]
        self.steps = trial.u_ff.shape[1]
        planned = SetPoints(trial.set_points[0], trial.u_ff[0])
        load = None if trial.holding_torque is None else trial.holding_torque[0]
        self.set_points = ending_at_rest(
            problem.arm, problem.dt, planned, load
        )  # from the start on
        self.changed = True
        self.x: list[Array] = []
        self.step = 0  # the commands so far
        self.followed = self.steps  # the steps of the policy, before any turning back
        self.on_path = 0  # the last step at which the arm was
        self.cause, self.culprit = NO_FAULT

    def command(self, states: Array) -> Array | None:
        """The next position, velocity and torque (1, 3n), or None once the rollout is over."""
        problem, step, x = self.problem, self.step, states[0].copy()
        self.x.append(x)
        if not self.cause and step:
            self.cause, self.culprit = self._fault(x)
            if self.cause:
                self.turn_back()
        if step == (len(self.set_points.u) if self.cause else self.steps):
            return None
        if not self.cause and self.trials.gains[0, step].any():
            bounds = problem.arm.torque_bounds(x[: problem.robot.n])
            self.set_points.u[step] = np.clip(feedback(self.trials, step, x[None])[0], *bounds)
            self.changed = True
        self.step += 1
        return np.r_[self.set_points.x[step + 1], self.set_points.u[step]][None]

    def remaining(self) -> SetPoints:
        """From the beginning of the step that was last commanded, until the arm is at rest."""
        first, self.changed = max(self.step - 1, 0), False
        return SetPoints(self.set_points.x[first:].copy(), self.set_points.u[first:].copy())

    def turn_back(self) -> None:
        """Stop where the arm last kept to its path, so that it does not go on pressing."""
        arm, dt, step = self.problem.arm, self.problem.dt, max(self.step, 1)
        self.followed = min(self.followed, step)
        back_to = max(self.on_path, step - round(LONGEST_RETURN / dt))
        sent = SetPoints(self.set_points.x[: step + 1], self.set_points.u[:step])
        self.set_points = returning(arm, dt, sent, sent.x[back_to, : arm.robot.n])
        self.changed = True

    def rollouts(self) -> Rollouts:
        problem, steps, whole = self.problem, self.steps, np.array(self.x)
        sensors = Sensors.estimate([whole], problem.dt)
        violated = self.cause == Cause.LIMIT or passed(problem.arm, sensors, whole, problem.dt)
        missing = max(steps + 1 - len(whole), 0)
        x = np.pad(whole[: steps + 1], ((0, missing), (0, 0)), "edge")[None]
        u = np.pad(self._torques(whole)[:steps], ((0, missing), (0, 0)))[None]
        return Rollouts(
            x,
            u,
            problem.cost.step_costs(x, u),
            guarded=np.zeros((1, steps), bool),
            violated=np.array([violated]),
            spoiled=np.array([self.cause != Cause.NONE]),
            latency=np.zeros(1),
            cause=np.array([self.cause]),
            culprit=np.array([self.culprit]),
        )

    def _fault(self, x: Array) -> tuple[Cause, int]:
        robot, step, reference = self.problem.robot, self.step, self.trials.x_ref[0]
        if (outside := robot.limits.joints_passed(x)).any():
            return Cause.LIMIT, int(outside.argmax())
        # Joints push each other, so the largest error at the start may show at any of them.
        start_error = np.abs(self.x[0] - reference[0])[: robot.n].max()
        left_of_it = start_error * np.exp(-step * self.problem.dt / START_FADING)
        shares = np.abs(x - reference[step])[: robot.n] / (self.tolerance[step] + left_of_it)
        if shares.max() < ON_PATH:
            self.on_path = step
        return (Cause.OFF_PATH, int(shares.argmax())) if shares.max() > 1 else NO_FAULT

    def _torques(self, x: Array) -> Array:
        """The mean torque in each step: by the servo's gains if they are known, or the URDF."""
        arm, dt, interface = self.problem.arm, self.problem.dt, self.problem.arm.interface
        if interface.stiffness is None or interface.damping is None:
            return rigid_torques(arm, dt, x)
        error, rate = np.split(self.set_points.x[: len(x)] - x, 2, axis=1)
        mean_error = (error[:-1] + error[1:]) / 2 - dt * np.diff(rate, axis=0) / 12  # of a cubic
        servo = interface.stiffness * mean_error + interface.damping * np.diff(error, axis=0) / dt
        bounds = arm.torque_bounds(x[:-1, : arm.robot.n])
        return np.clip(self.set_points.u[: len(servo)] + servo, *bounds)
