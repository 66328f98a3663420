"""From a task and a model of the arm to the cheapest motion inside the envelope."""

from collections.abc import Sequence

import numpy as np

from ..model import Dynamics, Motion
from ..robot.arm import Arm
from ..robot.margins import PLAN, Margins
from ..safety.envelope import Envelope
from ..task.task import Task
from .constraints import CONSTRAINTS, Candidate, Constraint
from .guess import first_guess, standing
from .objective import Objective
from .plan import Plan, Status
from .solver import Iterate, Solver, Termination

USUAL = Termination()
# The largest defects of a sound plan. The feedback takes up such errors as it does sensor noise.
POSITION_DEFECT = 0.001  # rad or m
VELOCITY_DEFECT = 0.02  # rad/s or m/s


class Planner:
    """Plans any task on one arm. It reads no file, and keeps nothing from one plan to the next."""

    def __init__(
        self,
        arm: Arm,
        dynamics: Dynamics,
        envelope: Envelope,
        margins: Margins = PLAN,
        constraints: Sequence[type[Constraint]] = CONSTRAINTS,
        termination: Termination = USUAL,
    ) -> None:
        self.arm, self.dynamics, self.envelope = arm, dynamics, envelope
        self.margins, self.constraints, self.termination = margins, constraints, termination

    def plan(self, task: Task, warm: Motion | None = None, proximal_weight: float = 0.0) -> Plan:
        """Search from `warm`, or from the task's own guess. The proximal term keeps near it."""
        if warm is not None:
            guess = Motion(np.r_[task.start[None], warm.x[1:]], warm.u)
            return self._search(task, guess, proximal_weight)
        plan = self._search(task, first_guess(task), proximal_weight)
        # A goal far beyond the limits makes a guess from which no step leads inside them.
        return plan if plan.sound else self._search(task, standing(task), proximal_weight)

    def _search(self, task: Task, guess: Motion, proximal_weight: float) -> Plan:
        model = self.dynamics.linearize(guess)
        objective = Objective(self.arm, task, guess, model.inertia, proximal_weight)
        constraints = [kind(self.envelope, task, self.margins) for kind in self.constraints]
        solver = Solver(self.dynamics, objective, constraints, self.termination)
        best = solver.solve(guess, model)
        return Plan(best.motion, best.model, best.cost, *self._status(task, best))

    def _status(self, task: Task, best: Iterate) -> tuple[Status, str]:
        """A plan that misses wider margins than the least is still sound."""
        robot = self.arm.robot
        if not np.isfinite(best.objective + best.violations.sum()):
            return Status.DIVERGED, ""
        inertia = best.model.inertia[..., robot.motors]
        if np.linalg.eigvalsh(inertia + inertia.swapaxes(1, 2)).min() <= 0:
            return Status.INDEFINITE, ""
        if not best.feasible and (violated := self._violated(task, best.motion)):
            return Status.INFEASIBLE, violated
        allowed = np.repeat([POSITION_DEFECT, VELOCITY_DEFECT], robot.n)
        if (np.abs(best.model.defects) > allowed).any():
            return Status.INCONSISTENT, ""
        return Status.SOUND, ""

    def _violated(self, task: Task, motion: Motion) -> str:
        """The name of a constraint that is not kept even with the least margins."""
        candidate = Candidate(motion)
        for kind in self.constraints:
            constraint = kind(self.envelope, task, PLAN)
            slacks = constraint.linearize(candidate)
            if any((slack.value < -constraint.tolerance).any() for slack in slacks):
                return constraint.name
        return ""
