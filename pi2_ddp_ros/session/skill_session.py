"""A session that learns a region of goals, or a sequence of moves, rather than one motion."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..config import Config
from ..errors import ConfigError
from ..policy import Purpose, Request, Rollouts, Trials
from ..problem import Problem
from ..results.assessment import Assessments
from ..results.coverage import LEAST_TRIES
from ..results.journal import End
from ..skills import Experience
from ..skills.skill import Skill
from ..task.moves import Move
from .precautions import require_room_to_commission
from .preparation import Preparation, resting_place
from .state import Budget, Session

ROLLOUTS_A_MOVE = 20  # the default budget
NEAR_A_CORNER = 0.7  # of a half-width, at least, by which a corner's goal is off the centre
INNER_GOALS = 4  # to choose among; more would all lead to the corners again
MOST_OPENINGS = 3  # careful moves in a row after which no plan is sound


class SkillSession(Session):
    """Each rollout is one move, and the moves of a sequence run in their order, cycle after cycle.

    A payload that is new is prepared for. After that each move goes to the goal that is most
    novel, which both tests the skill and teaches it. The session ends when the latest
    goals show that untried ones would be met, and the task's own goal has been.
    """

    def __init__(self, config: Config, *, simulated: bool = False) -> None:
        super().__init__(config, simulated=simulated)
        moves = self.problem.moves
        self.budget = Budget(config.learner.max_rollouts or ROLLOUTS_A_MOVE * len(moves), reserve=0)
        commissions = self.precautions.due
        for move in moves if commissions else ():
            require_room_to_commission(config, replace(self.problem, task=move.task), 2)
        # Each payload is prepared for, and then each move runs once.
        payloads = moves[-1].load + 1
        least = payloads * (1 + commissions) + len(moves)
        if self.max_rollouts < least:
            reason = f"expected at least {least} to make each move once; found {self.max_rollouts}"
            raise ConfigError(f"learner.max_rollouts: {reason}", source=str(config.path))

    def _begin_learning(self, problem: Problem) -> None:
        super()._begin_learning(problem)
        self.preparations = {
            move.load: Preparation(problem, on_an_arm=not self.lockstep) for move in problem.moves
        }
        self._asked: Trials | None = None
        self._planless = 0  # rollouts in a row
        self._no_plan = ""  # why it gives up

    @property
    def experience(self) -> Experience:
        return Experience.of(self._memory) | self.statistics.experience

    @property
    def fault(self) -> End | None:
        return next((each.end for each in self.preparations.values() if each.end), None)

    def ask(self) -> Trials | None:
        if end := self._ending():
            self.end = end
            return None
        self._asked = self._asked or self._next_trial()
        return self._asked or self.ask()

    def tell(
        self, trials: Trials, rollouts: Rollouts, assessments: Assessments | None = None
    ) -> None:
        assert trials.request
        self.statistics.count(trials, rollouts, assessments or self.assess(trials, rollouts))
        self.preparations[trials.request.load].tell(trials, rollouts)
        self._asked = None

    def restart(self, seen: list[Rollouts]) -> None:
        """The statistics hold all that was seen. Each payload is prepared for anew."""
        self._begin_learning(self.problem)

    @property
    def _centre_is_met(self) -> bool:
        return self.best is not None and all(miss.met for miss in self.best.misses)

    def _ending(self) -> End | None:
        moves, left = self.problem.moves, self.max_rollouts - self.rollouts
        if self.fault:
            return self.fault
        if self._no_plan:
            return End("gave_up", cause=self._no_plan)
        # It ends between two cycles where it can, so that the gripper is left as it was found.
        if self._place()[0] is not moves[0]:
            return None if left > 0 else End("max_rollouts")
        if self.statistics.skill_is_confirmed([move.name for move in moves]):
            return End("converged")
        return None if left >= len(moves) else End("max_rollouts")

    def _place(self) -> tuple[Move, bool]:
        """The move that is due, and whether the one before it has just been completed."""
        moves = self.problem.moves
        if self.statistics.latest is None:
            return moves[0], True
        request, rollout = self.statistics.latest
        completed = request.purpose is not Purpose.PREPARING and not rollout.spoiled[0]
        index = [move.name for move in moves].index(request.move) + completed
        return moves[index % len(moves)], completed

    def _next_trial(self) -> Trials | None:
        """None if it gives up."""
        move, request = self._place()[0], self._usual_request()
        preparation = self.preparations[move.load]
        try:
            if preparation.done and (trial := self._planned(move, request)):
                return trial
            return preparation.trial(request)
        except ConfigError as refusal:
            self._no_plan = f"in move {move.name}, {refusal}" if move.name else str(refusal)
            return None

    def _usual_request(self) -> Request:
        """To the centre of the move's region, from where the arm will be."""
        moves, latest = self.problem.moves, self.statistics.latest
        move, follows_on = self._place()
        request = replace(move.request, call=move.call)
        place = resting_place(self.problem, latest[1].x[0]) if latest else request.start
        if move is not moves[0]:
            purpose = Purpose.TRYING if follows_on else Purpose.ARRIVING
            return replace(request, start=place, purpose=purpose, continues=True)
        if self._centre_is_due:
            return replace(request, purpose=Purpose.CENTRE)
        # As in service, a cycle begins where the last one ended.
        return replace(request, start=place) if follows_on and len(moves) > 1 else request

    @property
    def _centre_is_due(self) -> bool:
        """Late, since its policy is the result's; but before the budget is spent."""
        moves, streak = self.problem.moves, self.statistics.coverage.streak
        last_cycle = self.max_rollouts - self.rollouts < 2 * len(moves) + self._unprepared
        nearly_shown = len(streak(moves[0].name)) >= LEAST_TRIES - 1
        return not self._centre_is_met and (last_cycle or nearly_shown)

    @property
    def _unprepared(self) -> int:
        """The rollouts that preparing for the other payloads will yet take."""
        return sum(each.precautions.due + (not each.opened) for each in self.preparations.values())

    def _planned(self, move: Move, request: Request) -> Trials | None:
        """None if one more careful move may yet lead to a plan."""
        skill = Skill(self.problem, self.experience)
        try:
            if move.half_widths.any() and request.purpose is not Purpose.CENTRE:
                request = max(self._candidates(move, request), key=skill.novelty)
            # The way back to the first move may be longer than that from task.start.
            returning = move is self.problem.moves[0] and request.start != move.request.start
            policy = skill.plan(request, may_be_slower=returning)
        except ConfigError as refusal:
            self._planless += 1
            if self._planless < MOST_OPENINGS:
                return None
            goal = np.round(request.tool_goal or request.goal or (), 4).tolist()
            raise ConfigError(f"for the goal {goal}, {refusal}") from None
        self._planless = 0
        return self.preparations[move.load].checking(policy)

    def _candidates(self, move: Move, request: Request) -> list[Request]:
        """A goal near each corner that has not been visited; once all have been, from anywhere.

        The model is always least sure of the longest motion, so that alone would not cover it.
        """
        told = self.rollouts - self.statistics.spoiled_rollouts
        random = np.random.default_rng([self.config.learner.seed, 2, told])
        centre, tries = np.array(move.request.tool_goal), self.statistics.coverage.tries
        outwards = move.corners() - centre
        sides = np.sign([each.request.tool_goal - centre for each in tries.get(move.name, [])])
        visited = (np.sign(outwards)[:, None] == sides.reshape(-1, 3)).all(axis=2).any(axis=1)
        if visited.all():
            offsets = move.half_widths * random.uniform(-1, 1, (INNER_GOALS, 3))
        else:
            offsets = (outwards * random.uniform(NEAR_A_CORNER, 1, outwards.shape))[~visited]
        return [replace(request, tool_goal=tuple(goal)) for goal in (centre + offsets).tolist()]
