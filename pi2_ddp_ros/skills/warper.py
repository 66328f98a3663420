"""A request's plan without the planner: from a stored plan, and verified as the planner's is."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..config.error_list import ErrorList
from ..costs import Miss, Sum
from ..costs.obstacle import Obstacle
from ..costs.target import Target
from ..learners.memory.hedging import asks_by_tolerances
from ..learners.memory.proposal import WELL_INSIDE
from ..planning.constraints import CONSTRAINTS, Candidate
from ..planning.constraints.acceleration import Acceleration
from ..planning.constraints.distance import Distance
from ..planning.constraints.speed_near_stops import SpeedNearStops
from ..planning.constraints.velocity import Velocity
from ..policy import Array, Request
from ..robot.margins import Margins
from ..task.moves import Move
from ..task.objective import build_terms
from ..task.request import requested_scene
from ..task.task import Task
from .bending import SHAPES, Bender
from .fits import Fit, Solution
from .warping import SAME_POSTURE, posture_for, warped

# What a stored plan keeps beyond the margins, so that one which is warped a little keeps those.
ROOM_TO_WARP = Margins(stops=0.01, clearance=0.005, velocity=0.03, effort=0.03, acceleration=0.03)
MOST_TRIED = 3  # of the stored plans, the nearest
# The terms that a motion meets or does not, as it does an obstacle's constraint.
EXACT_TERMS = ("via_point", "path", "keep_orientation")
KINEMATIC = (Distance, Velocity, SpeedNearStops, Acceleration)  # the constraints that bending mends


class Warper:
    def __init__(
        self, fit: Fit, move: Move, request: Request, stored: list[Solution], usual_end: Array
    ) -> None:
        """`usual_end` (2n,) is the state in which the arm meets the move's own goal."""
        self.fit, self.move, self.request, self.stored = fit, move, request, stored
        self.usual_end = usual_end
        self.arm, self.dt, self.lean = fit.problem.arm, move.task.dt, fit.model.sensors.lean
        self.start = np.array(request.start)

    def solution(self, *, bending: bool = True) -> Solution | None:
        """The first that is sound, if any is. Without `bending`, none is bent to keep a limit."""
        errors, terms = ErrorList(), self.move.config.terms
        exact = {name: term for name, term in terms.items() if term.type in EXACT_TERMS}
        scene = requested_scene(self.move, self.request, self.arm)
        asked = Sum(build_terms(exact, scene, errors).values())
        if errors or not self._may_warp:
            return None
        for x, like in self.warps():
            for attempt in self._attempts(x, asked, bending=bending):
                if not missed(asked.misses(attempt)) and (found := self._verified(attempt, like)):
                    return found
        return None

    def warps(self) -> Iterator[tuple[Array, Solution]]:
        """States from the request's start to its goal, each with the plan that it is most like."""
        hold, n = self.move.task.hold, len(self.start)
        for shape, like in self._nearest():
            moving = shape[: len(shape) - hold]
            for goal in self._postures(moving[-1, :n]):
                x = warped(moving, self.start, goal, self.request.steps, self.dt, self.lean)
                yield np.r_[x, np.tile(x[-1], (hold, 1))], like

    def _postures(self, near: Array) -> Iterator[Array]:
        """For the goal: the usual one, and then that nearest to `near`, if it is another.

        Were each goal met from the last alone, a redundant arm's elbow would wander off.
        """
        kinematics, request = self.arm.kinematics, self.request
        usual = posture_for(kinematics, request, near, self._usual_posture)
        if usual is not None:
            yield usual
        nearest = posture_for(kinematics, request, near)
        if nearest is not None and (usual is None or np.abs(nearest - usual).max() > SAME_POSTURE):
            yield nearest

    @property
    def _usual_posture(self) -> Array | None:
        """That at the nearer end of the move's own motion."""
        if self.request.tool_goal is None:
            return None
        ends = np.array([self.move.task.start, self.usual_end])[:, : len(self.start)]
        offsets = self.arm.kinematics.position(ends) - self.request.tool_goal
        return ends[np.linalg.norm(offsets, axis=1).argmin()]

    @property
    def _may_warp(self) -> bool:
        """Not if some joints follow from others, the goal moves, or only an optimum will do."""
        robot, task, config = self.arm.robot, self.move.task, self.move.config
        terms = (term for term in config.terms.values() if not isinstance(term, Obstacle))
        priced = any(term.type not in (*EXACT_TERMS, "smoothness") for term in terms)
        at_rest = not task.goal[robot.n :].any() or bool(config.task.track)
        return robot.m == robot.n and at_rest and asks_by_tolerances(task) and not priced

    def _nearest(self) -> list[tuple[Array, Solution]]:
        """The shapes to try. Standing still is one too: warped, it is a straight line."""
        kinematics, request, start = self.arm.kinematics, self.request, self.start
        shapes = [(each.motion.x, each) for each in self.stored]
        shapes.append((np.tile(request.first_state, (len(shapes[0][0]), 1)), self.stored[0]))
        ends = np.array([x[[0, -1], : len(start)] for x, _ in shapes])
        if request.tool_goal:
            lever = np.linalg.norm(kinematics.jacobian(start)[0], axis=0).max()  # m per rad
            offsets = (kinematics.position(ends[:, 1]) - request.tool_goal) / lever
        else:
            offsets = ends[:, 1] - request.goal
        distances = np.linalg.norm(ends[:, 0] - start, axis=1) + np.linalg.norm(offsets, axis=1)
        return [shapes[index] for index in np.argsort(distances)[:MOST_TRIED]]

    def _attempts(self, x: Array, asked: Sum, *, bending: bool) -> Iterator[Array]:
        """The warped states as they are, and then bent."""
        if not (off_target := missed(asked.misses(x))):
            yield x
        if self.request.steps <= SHAPES:  # too few to tell the shapes apart
            return
        bender = Bender(len(x) - 1, self.request.steps, self.dt, self.lean)
        targets = [part for part in asked.parts() if isinstance(part, Target)]
        if off_target:
            yield (x := bender.bent(x, targets))
        if bending:
            envelope, margins = self.fit.envelope, self.fit.margins + ROOM_TO_WARP
            limits = [kind(envelope, self._task(x), margins) for kind in KINEMATIC]
            with suppress(np.linalg.LinAlgError, RuntimeError):  # the program had no solution
                yield bender.bent(x, targets, limits)

    def _verified(self, x: Array, like: Solution) -> Solution | None:
        """If the motion keeps every constraint, with its margin."""
        fit, motion, task = self.fit, self.fit.through(x), self._task(x)
        candidate = Candidate(motion)
        if not all(kind(fit.envelope, task, fit.margins).kept(candidate) for kind in CONSTRAINTS):
            return None
        policy = fit.policy(motion, like)
        return Solution(motion, policy) if policy else None

    def _task(self, x: Array) -> Task:
        """As far as the constraints read it."""
        return replace(self.move.task, start=x[0], goal=x[-1], steps=len(x) - 1)


def missed(misses: list[Miss]) -> list[Miss]:
    """A plan must leave the arm some of each tolerance."""
    return [miss for miss in misses if miss.error > WELL_INSIDE * miss.tolerance]
