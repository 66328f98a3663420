"""What `learn` returns."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ..config import Config
from ..config.adjusted import adjusted_settings
from ..errors import ConfigError, SessionError
from ..identification.sources import model_of
from ..model import ArmModel, DataSet
from ..policy import Policy
from ..problem import Miss, Problem
from ..results.compatibility import require_same_servo, require_same_urdf
from ..results.history import History
from ..results.journal import End
from ..results.memory import remembered, remembered_data
from ..results.peak import Peak
from ..results.statistics import SessionStatistics
from ..results.stored_arm import session_experience
from ..results.stored_config import stored_config
from ..safety.response import Response
from ..skills import Experience
from ..skills.asking import read_request
from ..storage import plain
from ..threads import one_thread

if TYPE_CHECKING:
    from ..skills.skill import Skill

# The settings that say what a rollout's numbers are, and which goals were learned.
MEANING = ("robot.joints", "task.dt", "task.goal_region", "task.sequence")
OF_A_MOVE = ("tool_goal", "goal_region")


@dataclass(frozen=True)
class Result:
    policy: Policy  # executed on the plant without exploration noise; of a sequence's first move
    cost: float  # the mean of what it measured there
    rollouts: int
    limit_violations: int  # rollouts that were seen to pass a limit
    over_limit: Peak | None  # the worst torque, gravity included, that was over its limit
    guarded_rollouts: int
    stop_reason: str
    misses: list[Miss]  # the largest errors in any rollout of the policy
    goal_reached: bool  # 19 of 20 replays would meet the tolerances; in a region, untried goals
    replays: int  # rollouts of the policy after its first
    scatter: list[float] | None  # the standard deviation of each of `misses`, if known
    chance: float | None  # that a replay, or an untried goal, meets every tolerance, if known
    cause: str  # why the learner gave up, or the arm was stopped
    config: Config = field(repr=False)
    problem: Problem = field(repr=False)
    experience: Experience = field(repr=False)  # some of its rollouts, and of learner.memory's

    @classmethod
    def of(
        cls,
        config: Config,
        problem: Problem,
        statistics: SessionStatistics,
        end: End,
        experience: Experience,
    ) -> Result:
        if (best := statistics.best) is None:
            cause = f": {end.cause}" if end.cause else ""
            lacking = "any policy had run safely on the arm"
            if config.task.is_skill:
                lacking = "the task's own goal had been tried"
            raise SessionError(f"the session ended before {lacking}{cause}", end.stop_reason)
        reached, chance = best.confirmed, best.chance
        if config.task.is_skill:
            names = [move.name for move in problem.moves]
            reached = statistics.skill_is_confirmed(names)
            chance = statistics.coverage.least_chance(names)
        return cls(
            policy=best.policy,
            cost=best.cost,
            rollouts=statistics.rollouts,
            limit_violations=statistics.limit_violations,
            over_limit=statistics.over_limit,
            guarded_rollouts=statistics.guarded_rollouts,
            stop_reason=end.stop_reason,
            misses=best.misses,
            goal_reached=reached,
            replays=len(best.runs) - 1,
            scatter=best.scatter,
            chance=chance,
            cause=end.cause,
            config=config,
            problem=replace(problem, task=problem.task.stretched(len(best.policy.u_ff))),
            experience=experience,
        )

    @classmethod
    def load(cls, folder: str | Path, config: Config | None = None) -> Result:
        """That of a saved session. A `config` replaces the session's own."""
        history = History(folder).read()
        config, statistics = config or stored_config(folder), history.statistics
        with one_thread():
            problem = Problem.from_config(config)
        require_same_urdf(Path(folder), problem)
        setup = history.setup
        require_same_motions(setup["settings"], setup["joint_names"], config, problem)
        experience = _memory_of(config, problem) | session_experience(history, problem.arm)
        try:
            return cls.of(config, problem, statistics, history.end, experience)
        except SessionError as error:
            raise ConfigError(f"holds no result: {error}", source=str(folder)) from None

    def under(self, config: Config, *, simulated: bool) -> Result:
        """With another config in place of the session's own."""
        problem = Problem.from_config(config, simulated=simulated)
        joints = self.problem.robot.joint_names
        require_same_motions(plain(self.config.settings()), joints, config, problem)
        return replace(self, config=config, problem=problem)

    @property
    def response(self) -> Response | None:
        """How the arm answers; None on the simulator, and on an arm with a servo."""
        return self.experience.responses.get(0)

    @property
    def data(self) -> DataSet:
        return self.experience.data(0)

    @property
    def adjusted(self) -> dict[str, float | list[float]]:
        """The settings that an outcome moved, as the policy was planned for them."""
        return adjusted_settings(self.config.settings(), self.policy.adjusted)

    @cached_property
    def model(self) -> ArmModel:
        """The arm as the session's rollouts show it; in a sequence, with its first payload."""
        return model_of(self.problem.arm, self.data)

    @cached_property
    def skill(self) -> Skill:
        from ..skills.skill import Skill  # the planner is slow to import

        if self.problem.task.touches:
            raise ConfigError.at(
                "robot.force_limit",
                "a motion that touches is learned for one place, so no other can be planned",
            )
        own = None if self.config.task.is_skill else self.policy
        return Skill(self.problem, self.experience, own, confirmed=self.goal_reached and not own)

    def plan(
        self,
        *,
        tool_goal: ArrayLike | None = None,
        tool_orientation: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        start: ArrayLike | None = None,
        duration: float | None = None,
        move: str | None = None,
    ) -> Policy:
        """A policy for another goal, start or duration. Nothing moves; `play` executes it.

        What is left out stays as the task has it, or as its `move` does in a sequence. With no
        `duration`, a motion that the task's is too short for takes longer. A ConfigError says why
        a goal is out of reach, or outside what was learned.
        """
        request = read_request(
            self.problem,
            self.skill.move(move or ""),
            tool_goal=tool_goal,
            tool_orientation=tool_orientation,
            goal=goal,
            start=start,
            duration=duration,
        )
        with one_thread():
            return self.skill.plan(request, may_be_slower=duration is None)


def _memory_of(config: Config, problem: Problem) -> Experience:
    """A result stands without the earlier sessions that it drew on, but plans less surely."""
    try:
        return Experience.of(remembered_data(remembered(config, problem)))
    except ConfigError as error:
        logging.getLogger(__name__).warning("%s. Plans rest on this session alone.", error)
        return Experience()


def require_same_motions(
    learned: dict[str, Any], joints: Sequence[str], config: Config, problem: Problem
) -> None:
    """Refuse a config under which a session's policy and rollouts would mean something else."""
    then = learned | {"robot.joints": list(joints)}
    now = plain(config.settings()) | {"robot.joints": list(problem.robot.joint_names)}
    # A region lies round its centre, and nothing has been shown of any other.
    centres = ["task.tool_goal"] if config.task.goal_region else []
    centres += [f"moves.{name}.{key}" for name in config.moves for key in OF_A_MOVE]
    for name in (*MEANING, *centres):
        if (then.get(name) or None) != (now.get(name) or None):
            reason = (
                f"expected the session's {then.get(name, 'none')}, found {now.get(name, 'none')}"
            )
            raise ConfigError.at(name, reason)
    require_same_servo(then, now)
