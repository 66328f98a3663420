"""The cost of a motion that is meant to touch."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from ..policy import Array
from ..robot.kinematics import Kinematics
from .cost import Cost
from .force import Press
from .quantities import Joints, Position
from .target import Target
from .term import Miss, Stages, Sum, Term

# Of the force limit: so much force that is not expected costs as a miss by a tolerance does.
NOTABLE_FORCE = 0.03
LOAD = 0.02  # the weight of one that is expected, but not asked for: moving a drawer takes some
NOTABLE_IMPACT = 0.5  # likewise, of a peak


@dataclass(frozen=True)
class ContactCost(Cost):
    """It also takes a slowed motion, of k·N steps, and judges every kth state."""

    believed: Cost  # were the surroundings just where the task has them: this is what is planned
    presses: tuple[Press, ...]  # all in one direction
    force_limit: float  # N
    steps: int  # N
    untimed: bool = False  # nothing says when the tool is to be where on its way

    @classmethod
    def of(
        cls,
        cost: Cost,
        guides: dict[str, Term],
        kinematics: Kinematics,
        force_limit: float,
        steps: int,
    ) -> ContactCost:
        """`guides` shape the plan, but do not judge a rollout."""
        presses = tuple(term for term in cost.terms.values() if isinstance(term, Press))
        terms = {name: term for name, term in cost.terms.items() if not isinstance(term, Press)}
        contact = cls(
            terms, cost.effort, Cost(terms | guides, cost.effort), presses, force_limit, steps
        )
        if not presses:
            return contact
        off_the_path = contact.approached(np.arange(steps + 1)) > 0
        off_the_path[0] = off_the_path[1]  # a start above the surface is no miss
        free = np.outer(off_the_path, contact.direction)
        hybrid: dict[str, Term] = {
            name: Sum(_freed(part, kinematics, free) for part in term.parts())
            for name, term in terms.items()
        }
        return replace(contact, terms=hybrid)

    @property
    def direction(self) -> Array:
        """In which the tool presses (3,); zero if it does not."""
        return self.presses[0].direction if self.presses else np.zeros(3)

    def approached(self, times: Array) -> Array:
        """As `Press.approached`, for all of them."""
        return np.max([0 * times, *(press.approached(times) for press in self.presses)], axis=0)

    def wanted(self, times: Array) -> Array:
        """As `Press.wanted`, for all of them."""
        return np.max([0 * times, *(press.wanted(times) for press in self.presses)], axis=0)

    def presses_fully(self, times: Array) -> Array:
        """Whether the force of a press is to have built up at each of these times."""
        full = [press.wanted(times) == press.size for press in self.presses]
        return np.any([np.zeros(len(times), bool), *full], axis=0)

    def slowdown(self, steps: int) -> int:
        """That of a rollout of so many steps."""
        return steps // self.steps

    def step_costs(self, x: Array, u: Array) -> Array:
        k, costs = self.slowdown(u.shape[-2]), np.zeros(x.shape[:-1])
        costs[..., ::k] = super().step_costs(x[..., ::k, :], u[..., ::k, :])
        return costs

    def by_term(self, x: Array, u: Array) -> dict[str, Array]:
        k = self.slowdown(u.shape[-2])
        return super().by_term(x[..., ::k, :], u[..., ::k, :])

    def misses(self, x: Array) -> list[Miss]:
        return super().misses(x[:: self.slowdown(len(x) - 1)])

    def force_costs(self, force: Array, expected: Array, impact: float) -> Array:
        """Of each stage: from the tool's force and the expected one (T+1, 3), and an impact, N."""
        k, costs = self.slowdown(len(force) - 1), np.zeros(len(force))
        wanted = self.wanted(np.arange(len(force)) / k)
        # Sliding takes a force too, of up to about the one that presses.
        unasked = np.linalg.norm(force - np.outer(wanted, self.direction), axis=1) - wanted
        squares = np.sum((force - expected) ** 2, axis=1) + LOAD * np.maximum(unasked, 0) ** 2
        costs += squares / (len(force) * (NOTABLE_FORCE * self.force_limit) ** 2)
        costs[-1] += (impact / (NOTABLE_IMPACT * self.force_limit)) ** 2
        for press in self.presses:
            errors = press.errors(force[::k]) / press.tolerance
            costs[k * press.steps] += errors**2 / len(errors)
        return costs

    def force_misses(self, force: Array, uncertainty: Array) -> list[Miss]:
        """Of the tool's force (T+1, 3), which may be misjudged by `uncertainty` (T+1,)."""
        k = self.slowdown(len(force) - 1)
        return [press.miss(force[::k], uncertainty[::k]) for press in self.presses]


class Hybrid(Term):
    """A target that leaves one direction of the tool to the force (Raibert and Craig's split)."""

    def __init__(self, target: Target, kinematics: Kinematics, free: Array) -> None:
        self.target, self.kinematics, self.free = target, kinematics, free[target.steps]

    def step_costs(self, stages: Stages) -> Array:
        costs = np.zeros(stages.x.shape[:-1])
        for row in np.ndindex(costs.shape[:-1]):
            motion = Stages(stages.x[row], stages.u[row])
            costs[row] = self._moved(motion.x).step_costs(motion)
        return costs

    def misses(self, x: Array) -> list[Miss]:
        return self._moved(x).misses(x)

    def _moved(self, x: Array) -> Target:
        """The target, moved in the free direction to where one motion (N+1, 2n) has the tool."""
        target, n = self.target, self.kinematics.n
        states = x[target.steps]
        of_joints = joint_shifts(self.kinematics, states[:, :n], self.free)
        of_quantity = np.einsum("skn,sn->sk", target.quantity.jacobian(states)[..., :n], of_joints)
        along = np.sum(of_quantity * target.errors(x), axis=1, keepdims=True)
        squares = np.sum(of_quantity**2, axis=1, keepdims=True)
        moved = copy(target)
        moved.values = target.values + of_quantity * along / np.maximum(squares, 1e-12)
        return moved


def _freed(term: Term, kinematics: Kinematics, free: Array) -> Term:
    if isinstance(term, Target) and isinstance(term.quantity, Position | Joints):
        return term if term.quantity.is_velocity else Hybrid(term, kinematics, free)
    return term


# m. A turn of the tool counts as a shift at this lever. It is short, so that an arm with too few
# joints for both keeps the position.
TURN_LEVER = 0.02
NEARLY_SINGULAR = 1e-3  # m a radian: the tool is not moved in a direction that the joints barely do


def joint_shifts(kinematics: Kinematics, q: Array, shifts: Array) -> Array:
    """The least changes (S, n) of q that move the tool by small shifts (S, 3), unturned."""
    linear, angular = kinematics.jacobian(q)
    jacobian = np.concatenate([linear, TURN_LEVER * angular], axis=1)
    damped = jacobian @ jacobian.swapaxes(1, 2) + NEARLY_SINGULAR**2 * np.eye(6)
    multipliers = np.linalg.solve(damped, np.pad(shifts, ((0, 0), (0, 3)))[..., None])
    return (jacobian.swapaxes(1, 2) @ multipliers)[..., 0]
