"""What the solver minimises: the task's cost, and a proximal term that keeps near a motion."""

import numpy as np

from ..model import Motion
from ..policy import Array
from ..robot.arm import Arm
from ..task.task import Task

NEGLIGIBLE = 1e-12  # of the cost of one step at full torque: above rounding, below any motion's


def negligible_cost(arm: Arm, task: Task) -> float:
    return NEGLIGIBLE * float(task.cost.effort @ arm.robot.limits.effort**2)


def state_metric(effort: Array, inertia: Array, frequency: float) -> Array:
    """Weights (N+1, 2n, 2n) that price a deviation as the effort to undo it at a frequency ω.

    A deviation (δq, δdq) takes torques of about M ω² δq and M ω δdq, which R = `effort` prices.
    """
    per_acceleration = inertia.swapaxes(1, 2) @ (effort[:, None] * inertia)
    weights = np.kron(np.diag([frequency**4, frequency**2])[None], per_acceleration)
    return np.r_[weights, weights[-1:]]


class Objective:
    """J(x, u) + weight / 2 * (|x - x_near|² + |u - u_near|²), in units of effort."""

    def __init__(self, arm: Arm, task: Task, near: Motion, inertia: Array, weight: float) -> None:
        self.task, self.near, self.weight = task, near, weight
        self.motors = arm.robot.motors
        self.negligible = negligible_cost(arm, task)
        self.frequency = 2 * np.pi / (task.arrival * task.dt)  # once in a motion
        self.metric = state_metric(task.cost.effort, inertia, self.frequency)

    def values(self, motion: Motion) -> tuple[float, float]:
        """The task's cost, and the whole objective."""
        cost = float(self.task.cost.step_costs(motion.x, motion.u).sum())
        by_x, by_u = self._proximal_gradient(motion)
        squares = np.sum(by_x * (motion.x - self.near.x)) + np.sum(by_u * (motion.u - self.near.u))
        return cost, cost + float(squares) / 2

    def quadratic(self, motion: Motion, damping: float) -> tuple[Array, Array]:
        """The gradient (N+1, z) and Hessian (N+1, z, z), damped as by Levenberg and Marquardt."""
        states, m = motion.x.shape[1], motion.u.shape[1]
        gradient, hessian = self.task.cost.quadratic(motion.x, motion.u)
        by_x, by_u = self._proximal_gradient(motion)
        gradient[:, :states] += by_x
        gradient[:-1, -m:] += by_u
        hessian[:, :states, :states] += (self.weight + damping) * self.metric
        hessian[:, -m:, -m:] += self.weight * np.diag(self.task.cost.effort)
        # The state metric hardly sees a torque that alternates from step to step. This does.
        by_change = np.kron([[1, -1], [-1, 1]], np.diag(self.task.cost.effort))
        hessian[:, -2 * m :, -2 * m :] += damping * by_change / (self.frequency * self.task.dt) ** 2
        return gradient, hessian

    def _proximal_gradient(self, motion: Motion) -> tuple[Array, Array]:
        by_x = np.einsum("jst,jt->js", self.metric, motion.x - self.near.x)
        by_u = self.task.cost.effort * (motion.u - self.near.u)
        return self.weight * by_x, self.weight * by_u
