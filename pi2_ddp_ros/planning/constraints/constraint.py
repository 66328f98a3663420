"""What a constraint is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...costs import Stages
from ...model import Motion
from ...policy import Array
from ...robot.margins import Margins
from ...safety.envelope import Envelope
from ...task.task import Task


@dataclass(frozen=True)
class Slack:
    """k quantities that must be positive, at each stage z = (q, dq, u_{j-1}, u_j, dq_{j-1})."""

    value: Array  # (N+1, k)
    jacobian: Array  # (N+1, k, z)

    @classmethod
    def of_states(cls, value: Array, jacobian: Array) -> Slack:
        """From values (N+1, k). The start is given, so it is exempt."""
        return cls._exempting(0, value, jacobian)

    @classmethod
    def of_steps(cls, value: Array, jacobian: Array) -> Slack:
        """From values (N+1, k). No step follows the final state, so it is exempt."""
        return cls._exempting(-1, value, jacobian)

    @classmethod
    def _exempting(cls, stage: int, value: Array, jacobian: Array) -> Slack:
        slack = cls(value.copy(), np.empty((*value.shape, jacobian.shape[-1])))
        slack.jacobian[:] = jacobian
        slack.value[stage], slack.jacobian[stage] = 1, 0
        return slack

    @classmethod
    def join(cls, parts: Sequence[Slack]) -> Slack:
        values, jacobians = zip(*((part.value, part.jacobian) for part in parts), strict=True)
        return cls(np.concatenate(values, axis=1), np.concatenate(jacobians, axis=1))


class Candidate:
    """A motion as the constraints read it: each quantity (N+1, ·), beside its Jacobian by z.

    Before the start the arm had no torque and its first velocity. At the end it has no torque.
    """

    def __init__(self, motion: Motion) -> None:
        stages, n, m = Stages(motion.x, motion.u), motion.x.shape[1] // 2, motion.u.shape[1]
        self.q, self.dq, self.torque = stages.q, stages.dq, stages.torque
        self.previous_torque = stages.previous_torque
        self.previous_dq = np.r_[self.dq[:1], self.dq[:-1]]
        self.size = 3 * n + 2 * m
        selectors = np.split(np.eye(self.size), np.cumsum([n, n, m, m]))
        self.q_by_z, self.dq_by_z, self.previous_torque_by_z = selectors[:3]
        self.torque_by_z, self.previous_dq_by_z = selectors[3:]


class Constraint(ABC):
    """One kind of limit on a plan. Slacks are of like size: rad, m, or shares of a limit."""

    name: str  # completes "no plan keeps ..."
    tolerance = 0.002  # the violation that a sound plan may have: less than its margin

    def __init__(self, envelope: Envelope, task: Task, margins: Margins) -> None:
        self.envelope, self.arm, self.task, self.margins = envelope, envelope.arm, task, margins

    @abstractmethod
    def linearize(self, motion: Candidate) -> list[Slack]:
        """The slacks along a motion; none where the constraint does not apply."""

    def values(self, motion: Candidate) -> list[Array]:
        """The same without their Jacobians. Override it where those take most of the time."""
        return [slack.value for slack in self.linearize(motion)]

    def kept(self, motion: Candidate) -> bool:
        return all((value >= -self.tolerance).all() for value in self.values(motion))
