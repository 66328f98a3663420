"""From a task and a model of the arm to the cheapest motion inside the envelope."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..model import Dynamics, Motion
from ..robot.arm import Arm
from ..robot.margins import PLAN, Margins
from ..safety.envelope import Envelope
from ..task.task import Task
from .constraints import CONSTRAINTS, Candidate, Constraint
from .constraints.can_stop import CanStop
from .guess import first_guess, standing
from .objective import Objective
from .plan import Plan, Status
from .relaxation import relaxed
from .solver import Iterate, Solver, Termination
from .swing_up import gets_there, must_swing, promising, sketched, swinging_guesses, with_hold

USUAL = Termination()
ROUGHLY = Termination(tolerance=1e-2, iterations=30)  # for the sketch of a swing-up
PATIENCE = 3  # times the usual iterations, for a swing-up itself


@dataclass(frozen=True)
class Planner:
    """Plans any task on one arm. It reads no file, and keeps nothing from one plan to the next."""

    arm: Arm
    dynamics: Dynamics
    envelope: Envelope
    margins: Margins = PLAN
    constraints: Sequence[type[Constraint]] = field(default_factory=lambda: CONSTRAINTS)
    termination: Termination = USUAL

    def plan(self, task: Task, warm: Motion | None = None, proximal_weight: float = 0.0) -> Plan:
        """Search from `warm`, or from the task's own guess. The proximal term keeps near it."""
        if warm is not None:
            warm = Motion(np.r_[task.start[None], warm.x[1:]], warm.u)
        if not proximal_weight and must_swing(self.arm, task):
            return self._swing_up(task, warm)
        if warm is not None:
            return self._search(task, warm, proximal_weight)
        return self._from_cold(task, proximal_weight)

    def _from_cold(self, task: Task, proximal_weight: float) -> Plan:
        guess = first_guess(task)
        if not proximal_weight and CanStop in self.constraints:
            # The room to brake takes much of the time, and most motions have plenty.
            plan = self._without_braking()._search(task, guess, 0.0)
            if plan.sound and self._can_stop(task, plan.motion):
                return plan
            guess = plan.motion if plan.sound else guess
        plan = self._search(task, guess, proximal_weight)
        # A goal far beyond the limits makes a guess from which no step leads inside them.
        return plan if plan.sound else self._search(task, standing(task), proximal_weight)

    def _swing_up(self, task: Task, warm: Motion | None) -> Plan:
        """A warm start that gets there is kept. Else several starts are sketched, and refined."""
        iterations = PATIENCE * self.termination.iterations
        patient = replace(self, termination=replace(self.termination, iterations=iterations))
        if warm is not None and gets_there(warm, task):
            plan = patient._search(task, warm, 0.0)
            if plan.sound and gets_there(plan.motion, task):
                return plan

        rough = replace(self._without_braking(), termination=ROUGHLY)
        sketch = sketched(self.arm, task)
        starts = [relaxed(self.arm, self.dynamics, sketch, g) for g in swinging_guesses(sketch)]
        sketches = [rough._search(sketch, start, 0.0) for start in starts]
        plans = (patient._search(task, with_hold(each, task), 0.0) for each in promising(sketches))
        return min(plans, key=lambda plan: (not plan.sound, plan.cost))

    def _without_braking(self) -> Planner:
        return replace(self, constraints=[kind for kind in self.constraints if kind is not CanStop])

    def _can_stop(self, task: Task, motion: Motion) -> bool:
        slacks = CanStop(self.envelope, task, self.margins).values(Candidate(motion))
        return all((slack >= 0).all() for slack in slacks)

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
        if not best.consistent:
            return Status.INCONSISTENT, ""
        return Status.SOUND, ""

    def _violated(self, task: Task, motion: Motion) -> str:
        """The name of a constraint that is not kept even with the least margins."""
        candidate = Candidate(motion)
        for kind in self.constraints:
            constraint = kind(self.envelope, task, PLAN)
            if not constraint.kept(candidate):
                return constraint.name
        return ""
