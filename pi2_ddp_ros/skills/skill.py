"""Planning a request at once: warp a stored plan and verify it, or else call the planner."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..errors import ConfigError
from ..learners.memory.hedging import asks_by_tolerances
from ..learners.memory.proposal import MOST_TORQUE_STD
from ..model import Motion, Record
from ..planning import NoSoundPlan
from ..planning.guess import first_guess
from ..policy import Array, Policy, Request
from ..problem import Problem
from ..task.moves import Move
from ..task.request import requested_task, routed_task
from ..task.route import described
from .experience import Experience
from .fits import Fit, Solution, fit_for
from .payload import unexplained_mass
from .warper import ROOM_TO_WARP, Warper, missed

MOST_STORED = 64  # plans for each move
USUAL_UNCERTAINTY = 3.0  # times that of the move's own motion, which still counts as sure
CLEAR_TURN = 0.05  # rad or m, over which a joint has surely broken free of its friction
SLOWINGS = (1.0, 1.4, 2.0, 3.0)  # of the move's duration, tried in turn unless one is asked for
FINE_SLOWINGS = np.geomspace(0.4, 3.0, 36)  # where the shortest is sought; each is 6% slower


class TooQuick(ConfigError):
    """A refusal that more time might mend."""


class Skill:
    """Each payload's model is fitted when it is first needed."""

    def __init__(
        self,
        problem: Problem,
        experience: Experience,
        own: Policy | None = None,
        *,
        confirmed: bool = False,
    ) -> None:
        """`own` is the first move's policy, if it has been learned as one motion."""
        self.problem, self.experience, self.own = problem, experience, own
        self.confirmed = confirmed  # a session has shown that untried goals are met
        self._fits: dict[int, Fit] = {}
        self._stored: dict[tuple[str, int], list[Solution]] = {}
        self._usual_uncertainty: dict[tuple[str, int], float] = {}

    def with_experience(self, experience: Experience, load: int) -> Skill:
        """The skill that fits this payload anew, and keeps what it has of the others."""
        skill = Skill(self.problem, experience, self.own)
        skill._fits = {other: fit for other, fit in self._fits.items() if other != load}
        skill._stored = {key: list(each) for key, each in self._stored.items() if key[1] != load}
        skill._usual_uncertainty = dict(self._usual_uncertainty)
        return skill

    def move(self, name: str) -> Move:
        """As it was learned: where the shortest motion was sought, with that one's duration."""
        move = self.problem.move(name)
        return replace(move, task=move.task.stretched(len(self.own.u_ff))) if self.own else move

    def usual_motion(self, name: str) -> Motion:
        """A move's own. The first call fits its model, so that the next request need not."""
        move = self.move(name)
        return self._solutions(move, move.load)[0].motion

    def fit(self, load: int) -> Fit:
        if load not in self._fits:
            if not self.experience.records.get(load):
                raise ConfigError("the arm has not yet moved with this move's payload")
            self._fits[load] = fit_for(self.problem, self.experience, load)
        return self._fits[load]

    def plan(self, request: Request, *, may_be_slower: bool = False) -> Policy:
        """A policy that keeps every limit and meets the request, or a ConfigError that says why."""
        move = self.move(request.move)
        if may_be_slower and move.config.task.shortest:
            for each in _lasting(request, FINE_SLOWINGS):
                if found := self._warper(each).solution(bending=False):
                    return self._accepted(each, found)
        *quicker, slowest = _lasting(request, SLOWINGS if may_be_slower else [1.0])
        for each in quicker:
            try:
                return self._planned(each)
            except TooQuick:
                continue
        return self._planned(slowest)

    def novelty(self, request: Request) -> tuple[float, float]:
        """By how much a request turns joints a new way, and how unsure its torques are.

        Until a joint has turned both ways, a fit cannot tell its friction from its load.
        """
        warper = self._warper(request)
        x = next((x for x, _ in warper.warps()), warper.stored[0].motion.x)
        checks = [each.motion.x for each in self.experience.records[request.load] if each.check]
        new, *tried = map(_directions, [x, *checks])
        beyond = new - np.clip(new, np.min(tried, 0), np.max(tried, 0)) if tried else 0
        return float(np.sum(np.abs(beyond))), warper.fit.uncertainty(warper.fit.through(x))

    def payload_change(self, load: int, record: Record) -> float:
        """How many kg more a rollout carried than this payload; 0 if that is too little to tell."""
        return unexplained_mass(self.fit(load), record)

    def _warper(self, request: Request) -> Warper:
        move = self.move(request.move)
        stored = self._solutions(move, request.load)
        usual_end = self.own.x_ref[-1] if self.own else move.task.goal
        return Warper(self.fit(request.load), move, request, stored, usual_end)

    def _planned(self, request: Request) -> Policy:
        return self._accepted(request, self._warper(request).solution() or self.solved(request))

    def _accepted(self, request: Request, solution: Solution) -> Policy:
        fit = self.fit(request.load)
        usual = self._usual_uncertainty[request.move, request.load]
        most = max(MOST_TORQUE_STD, USUAL_UNCERTAINTY * usual)
        uncertainty = 0.0 if self._was_shown(request) else fit.uncertainty(solution.motion)
        if uncertainty > most:
            raise ConfigError(
                f"the motion is too far from what was learned: its torques are uncertain by "
                f"{uncertainty:.0%}, where {most:.0%} is allowed. Learn it, with this result in "
                "learner.memory"
            )
        return replace(solution.policy, request=request)

    def _was_shown(self, request: Request) -> bool:
        """Whether it is just like the goals that confirmed a region."""
        move = self.move(request.move)
        alike = request == replace(move.request, tool_goal=request.tool_goal)
        return self.confirmed and alike and move.covers(np.array(request.tool_goal))

    def _solutions(self, move: Move, load: int) -> list[Solution]:
        """The first is the move's own."""
        if (move.name, load) not in self._stored:
            fit, own = self.fit(load), self.own
            guess = Motion(own.x_ref, own.u_ff) if own else first_guess(move.task)
            task = requested_task(move, move.request, self.problem.arm, guess.x)
            try:
                usual = fit.solve(task, guess, fit.margins + ROOM_TO_WARP)
            except NoSoundPlan as reason:
                raise ConfigError(
                    f"not even the task's own goal can be planned: {reason}"
                ) from None
            self._stored[move.name, load] = [usual]
            self._usual_uncertainty[move.name, load] = fit.uncertainty(usual.motion)
        return self._stored[move.name, load]

    def solved(self, request: Request) -> Solution:
        """By the planner, with room to warp if that leaves the goal within reach."""
        move = self.move(request.move)
        fit, stored = self.fit(request.load), self._solutions(move, request.load)
        task = routed_task(move, request, self.problem.arm)
        _require_room(self.problem, task.goal)
        guess, seconds = first_guess(task), request.steps * task.dt
        for margins in (fit.margins + ROOM_TO_WARP, fit.margins):
            try:
                solution = fit.solve(task, guess, margins)
            except NoSoundPlan as unsound:
                reason = str(unsound)
                continue
            guess = solution.motion
            if asks_by_tolerances(task) and (misses := missed(task.cost.misses(guess.x))):
                reason = f"at best, {described(misses[0])}"
                continue
            if len(stored) == MOST_STORED:
                del stored[1]
            stored.append(solution)
            return solution
        raise TooQuick(f"found no motion of {seconds:g} s that keeps the limits: {reason}")


def _require_room(problem: Problem, goal: Array) -> None:
    """By the session's spheres, with which the controller guards; a new task has finer ones."""
    for clearance in problem.arm.clearances:
        if (distances := clearance.distances(goal[: problem.robot.n])).min() <= 0:
            raise ConfigError(
                f"the goal puts {clearance.labels[distances.argmin()]}, or too near it"
            )


def _directions(x: Array) -> Array:
    """Which way each joint goes in a motion (N+1, 2n), from -1 to 1."""
    return np.clip((x[-1] - x[0])[: x.shape[1] // 2] / CLEAR_TURN, -1, 1)


def _lasting(request: Request, factors: Iterable[float]) -> list[Request]:
    counts = {max(math.ceil(request.steps * factor), 2) for factor in factors}
    return [replace(request, steps=steps) for steps in sorted(counts)]
