"""Gauss-Newton DDP with multiple shooting: each iterate may leave gaps in the dynamics."""

from dataclasses import dataclass, replace

import numpy as np

from ...policy import Array
from ...problem import Problem
from .constraints import Constraints, Margins
from .dynamics import Dynamics, Linearization, Motion, fading, torque_history
from .feedback import nearness
from .subproblem import Subproblem

STEP_SIZES = (1.0, 0.5, 0.2, 0.05)
CLOSING_STEPS = 3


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
        return np.r_[np.abs(self.model.gaps).ravel(), np.maximum(-self.slack, 0).ravel()]


def optimize(
    problem: Problem,
    dynamics: Dynamics,
    guess: Motion,
    margins: Margins,
    *,
    near: Motion | None = None,
    caution: float = 0.0,
    tolerance: float = 2e-4,
    iterations: int = 15,
) -> Plan:
    """Find the motion of least cost. `caution` weighs a KL term that keeps it `near` a motion."""
    n, m = problem.robot.n, problem.robot.m
    first_model = dynamics.linearize(guess)
    constraints = Constraints(problem, margins, first_model.inertia)
    metric = nearness(problem, first_model.inertia, 2 * np.pi / (problem.steps * problem.dt))
    least_cost = 1e-9 * float(problem.cost.effort @ problem.robot.limits.effort**2)

    near = near or guess

    def pull(motion: Motion) -> tuple[Array, Array]:
        """The KL term's gradient by the states and by the torques."""
        by_x = np.einsum("jst,jt->js", metric, motion.x - near.x)
        return caution * by_x, caution * problem.cost.effort * (motion.u - near.u)

    def evaluate(motion: Motion, model: Linearization) -> Plan:
        cost = float(problem.cost.step_costs(motion.x, motion.u).sum())
        by_x, by_u = pull(motion)
        kl = float(np.sum(by_x * (motion.x - near.x)) + np.sum(by_u * (motion.u - near.u))) / 2
        return Plan(motion, model, cost, cost + kl, *constraints.linearize(motion, model))

    def _closed(plan: Plan) -> Plan:
        """Give each step the torque that its velocities need, so that merit sees a true cost."""
        model = plan.model
        response = (model.by_torque + model.by_history[..., :m] + model.by_history[..., m:])[:, n:]
        du = -np.linalg.solve(
            response[:, problem.robot.motors], model.gaps[:, n + problem.robot.motors, None]
        )[..., 0]
        history = np.hstack(torque_history(du, problem.dt))
        gaps = (
            model.gaps
            + np.einsum("jxm,jm->jx", model.by_torque, du)
            + np.einsum("jxm,jm->jx", model.by_history, history)
        )
        return evaluate(Motion(plan.motion.x, plan.motion.u + du), replace(model, gaps=gaps))

    def merit(plan: Plan) -> float:
        return plan.objective + float(prices @ plan.faults())

    plan = evaluate(guess, first_model)
    forces, prices, damping = np.zeros(plan.slack.shape), np.zeros_like(plan.faults()), 1e-3
    for iteration in range(iterations + CLOSING_STEPS):
        if iteration >= iterations:
            damping = max(10 * damping, 10.0)  # out of time: only close the gaps
        gradient, hessian = problem.cost.quadratic(plan.motion.x, plan.motion.u)
        by_x, by_u = pull(plan.motion)
        gradient[:, : 2 * n] += by_x
        gradient[:-1, -m:] += by_u
        hessian[:, -m:, -m:] += caution * np.diag(problem.cost.effort)
        hessian[:, : 2 * n, : 2 * n] += (caution + damping) * metric
        scale = abs(plan.objective) + least_cost
        solution, forces = _subproblem(plan, gradient / scale, hessian / scale, problem.dt).solve(
            forces
        )
        multipliers = (
            scale * np.r_[np.abs(solution.costates[1:, 1 : 1 + 2 * n]).ravel(), forces.ravel()]
        )
        prices = np.maximum(1.2 * multipliers, (prices + multipliers) / 2)
        dx, du = solution.stages[:, 1 : 1 + 2 * n], solution.stages[:-1, -m:]
        for size in STEP_SIZES:
            motion = Motion(plan.motion.x + size * dx, plan.motion.u + size * du)
            model = dynamics.linearize(motion)
            trial = evaluate(motion, model)
            trial = min(trial, _closed(trial), key=merit)
            gain = merit(plan) - merit(trial)
            if gain > -1e-2 * tolerance * scale:
                plan = trial
                break
        damping = damping / 3 if size == 1 else max(damping, 1e-2) * 2 / size**0.5
        settled = abs(gain) < tolerance * scale * size and plan.slack.min() > -1e-3
        if settled and prices @ plan.faults() < 10 * tolerance * scale:
            break
    plan.__dict__["its"] = iteration
    return plan


def _subproblem(plan: Plan, gradient: Array, hessian: Array, dt: float) -> Subproblem:
    """Lay the step's problem out on z = (1, x, u_{j-1}, older torques, u_j)."""
    model = plan.model
    steps, states, m = model.by_torque.shape
    size = 1 + states + 3 * m
    x, (previous, older, u) = slice(1, 1 + states), np.arange(1 + states, size).reshape(3, m)
    costed = np.r_[x, previous, u]

    transitions = np.zeros((steps, size - m, size))
    transitions[:, 0, 0] = transitions[:, previous, u] = 1
    transitions[:, older, older], transitions[:, older, previous] = fading(dt), 1 - fading(dt)
    parts = [model.gaps[..., None], model.by_state, model.by_history, model.by_torque]
    transitions[:, x] = np.concatenate(parts, axis=2)

    hessians = np.zeros((steps + 1, size, size))
    hessians[:, costed[:, None], costed] = hessian
    hessians[:, 0, costed] = hessians[:, costed, 0] = gradient
    rows = np.zeros((*plan.slack.shape, size))
    rows[..., 0], rows[..., costed] = plan.slack, plan.slack_by_z
    return Subproblem(hessians, transitions, rows)
