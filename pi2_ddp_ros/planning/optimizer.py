"""Gauss-Newton DDP with multiple shooting: each iterate may leave gaps in the dynamics."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..model.dynamics import Dynamics, Linearization, Motion
from ..policy import Array
from ..problem import Problem
from .constraints import Constraints, Margins
from .feedback import nearness
from .subproblem import Subproblem

PASSES_A_STEP = 10
CLOSING_STEPS = 3
CLOSING_DAMPING = 10.0  # so much that a step does little but close gaps


@dataclass(frozen=True)
class Plan:
    motion: Motion
    model: Linearization
    cost: float
    objective: float  # the cost plus the KL term
    slack: Array
    slack_by_z: Array

    def faults(self) -> Array:
        """How far each equation of the dynamics, and each limit, is from holding."""
        return np.r_[np.abs(self.model.defects).ravel(), np.maximum(-self.slack, 0).ravel()]


@dataclass(frozen=True)
class Step:
    x: Array
    u: Array
    multipliers: Array  # the price of each fault


def negligible_cost(problem: Problem) -> float:
    """A tiny share of what one step at full torque costs."""
    return 1e-12 * float(problem.cost.effort @ problem.robot.limits.effort**2)


def optimize(
    problem: Problem,
    dynamics: Dynamics,
    guess: Motion,
    margins: Margins,
    *,
    near: Motion | None = None,
    caution: float = 0.0,
    tolerance: float = 1e-4,
    iterations: int = 20,
) -> Plan:
    """Find the motion of least cost. `caution` weighs a KL term that keeps it `near` a motion."""
    search = Search(problem, dynamics, guess, margins, near or guess, caution)
    plan, damping = search.first, 1e-3
    prices = np.zeros_like(plan.faults())
    closing = 0
    while closing < CLOSING_STEPS:
        if search.work >= iterations:
            closing, damping = closing + 1, max(10 * damping, CLOSING_DAMPING)
        step, enough = search.step(plan, damping), tolerance * search.scale(plan)
        prices = np.maximum(1.2 * step.multipliers, (prices + step.multipliers) / 2)
        merit = plan.objective + prices @ plan.faults()
        for size, trial in search.trials(plan, step, prices):  # noqa: B007
            gain = merit - trial.objective - prices @ trial.faults()
            if gain > -enough / 100:
                plan = trial
                break
        damping = damping / 3 if size == 1 else max(damping, 1e-2) * 2 / size**0.5
        feasible = plan.slack.min() > -1e-3 and prices @ plan.faults() < 10 * enough
        if feasible and (abs(gain) < enough * size or closing):
            break
    return plan


class Search:
    """The steps of one optimisation."""

    def __init__(
        self,
        problem: Problem,
        dynamics: Dynamics,
        guess: Motion,
        margins: Margins,
        near: Motion,
        caution: float,
    ) -> None:
        self.problem, self.dynamics, self.near, self.caution = problem, dynamics, near, caution
        model = dynamics.linearize(guess)
        self.constraints = Constraints(problem, margins, model.inertia)
        self.metric = nearness(problem, model.inertia, 2 * np.pi / (problem.steps * problem.dt))
        self.first = self._evaluate(guess, model)
        self.work = 0.0  # in steps; one that had to search for its binding limits counts for more
        self.forces = np.zeros(self.first.slack.shape)

    def scale(self, plan: Plan) -> float:
        """The unit of cost, which makes the result independent of the weights' size."""
        return abs(plan.objective) + negligible_cost(self.problem)

    def step(self, plan: Plan, damping: float) -> Step:
        problem, scale = self.problem, self.scale(plan)
        states, m = 2 * problem.robot.n, problem.robot.m
        gradient, hessian = problem.cost.quadratic(plan.motion.x, plan.motion.u)
        by_x, by_u = self._pull(plan.motion)
        gradient[:, :states] += by_x
        gradient[:-1, -m:] += by_u
        hessian[:, :states, :states] += (self.caution + damping) * self.metric
        hessian[:, -m:, -m:] += self.caution * np.diag(problem.cost.effort)
        subproblem = _subproblem(plan, gradient / scale, hessian / scale)
        solution, self.forces = subproblem.solve(self.forces)
        self.work += max(subproblem.passes / PASSES_A_STEP, 1)
        x = slice(1, 1 + states)
        multipliers = np.r_[np.abs(solution.costates[1:, x]).ravel(), self.forces.ravel()]
        return Step(solution.stages[:, x], solution.stages[:-1, -m:], scale * multipliers)

    def trials(self, plan: Plan, step: Step, prices: Array) -> Iterator[tuple[float, Plan]]:
        """Plans to try in turn, each with its share of the step."""
        full = self._moved(plan, step, 1.0, prices)
        yield 1.0, full
        # A whole step leaves a curved valley, such as a tool goal's. A second leads back into it.
        if np.isfinite(full.objective) and full.objective > 1.5 * plan.objective:
            yield 1.0, self._moved(full, self.step(full, CLOSING_DAMPING), 1.0, prices)
        for size in (0.5, 0.2, 0.05):
            yield size, self._moved(plan, step, size, prices)

    def _moved(self, plan: Plan, step: Step, size: float, prices: Array) -> Plan:
        motion = Motion(plan.motion.x + size * step.x, plan.motion.u + size * step.u)
        model = self.dynamics.linearize(motion)
        plans = self._evaluate(motion, model), self._evaluate(*self._closed(motion, model))
        return min(plans, key=lambda each: each.objective + prices @ each.faults())

    def _closed(self, motion: Motion, model: Linearization) -> tuple[Motion, Linearization]:
        """Give each step the torque that its velocities need, so that its true cost shows."""
        rows = self.problem.robot.n + self.problem.robot.motors
        du = -np.linalg.solve(model.by_held_torque[:, rows], model.defects[:, rows, None])[..., 0]
        changes = np.hstack([model.history.along(du), du])
        by_torques = np.concatenate([model.by_history, model.by_torque], axis=2)
        gaps = model.defects + np.einsum("jxu,ju->jx", by_torques, changes)
        return Motion(motion.x, motion.u + du), replace(model, defects=gaps)

    def _pull(self, motion: Motion) -> tuple[Array, Array]:
        """The KL term's gradient by the states and by the torques."""
        by_x = np.einsum("jst,jt->js", self.metric, motion.x - self.near.x)
        by_u = self.problem.cost.effort * (motion.u - self.near.u)
        return self.caution * by_x, self.caution * by_u

    def _evaluate(self, motion: Motion, model: Linearization) -> Plan:
        cost = float(self.problem.cost.step_costs(motion.x, motion.u).sum())
        by_x, by_u = self._pull(motion)
        kl = np.sum(by_x * (motion.x - self.near.x)) + np.sum(by_u * (motion.u - self.near.u))
        return Plan(motion, model, cost, cost + kl / 2, *self.constraints.linearize(motion, model))


def _subproblem(plan: Plan, gradient: Array, hessian: Array) -> Subproblem:
    """Lay the step's problem out on z = (1, x, u_{j-1}, older torques, u_j)."""
    model = plan.model
    steps, states, m = model.by_torque.shape
    size = 1 + states + len(model.history.transition) + m
    x, history, u = slice(1, 1 + states), slice(1 + states, size - m), slice(size - m, size)
    costed = np.r_[1 : 1 + states + m, u]

    transitions = np.zeros((steps, size - m, size))
    transitions[:, 0, 0] = 1
    transitions[:, history, history] = model.history.transition
    transitions[:, history, u] = model.history.intake
    parts = [model.defects[..., None], model.by_state, model.by_history, model.by_torque]
    transitions[:, x] = np.concatenate(parts, axis=2)

    hessians = np.zeros((steps + 1, size, size))
    hessians[:, costed[:, None], costed] = hessian
    hessians[:, 0, costed] = hessians[:, costed, 0] = gradient
    rows = np.zeros((*plan.slack.shape, size))
    rows[..., 0], rows[..., costed] = plan.slack, plan.slack_by_z
    return Subproblem(hessians, transitions, rows)
