"""What `learn` returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ..config import Config
from ..config.adjusted import adjusted_settings
from ..errors import ConfigError, SessionError
from ..identification.experiment import NO_TORQUES
from ..learners.without_contact import for_a_model
from ..model import ArmModel, DataSet, Motion, Record, identify
from ..model.servo import identify_servo
from ..policy import Policy
from ..problem import Miss, Problem
from ..results.compatibility import require_same_urdf
from ..results.history import History
from ..results.journal import End, Journal
from ..results.statistics import SessionStatistics
from ..results.stored_config import stored_config
from ..safety.response import Response
from ..skills import Experience
from ..skills.asking import read_request
from ..storage import plain
from ..threads import one_thread

if TYPE_CHECKING:
    from ..skills.skill import Skill

# The settings that say what a rollout's numbers are, and which goals were learned.
MEANING = ("robot.joints", "control.interface", "task.dt", "task.goal_region", "task.sequence")


@dataclass(frozen=True)
class Result:
    policy: Policy  # executed on the plant without exploration noise; of a sequence's first move
    cost: float  # the mean of what it measured there
    rollouts: int
    limit_violations: int  # rollouts that were seen to pass a limit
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
        require_same_motions(history.setup, config, problem)
        sample = DataSet().adding(*statistics.sample.records(problem.dt))
        if problem.task.touches:
            ran = [(batch.trials, batch.rollouts) for batch in Journal(folder).batches()]
            alone = for_a_model(problem.arm, problem.dt, ran)
            sample = DataSet().adding(*(Record(Motion(r.x[0], r.u[0]), problem.dt) for r in alone))
        experience = Experience.of(sample, statistics.response)
        if config.task.is_skill:
            experience = statistics.experience
        try:
            return cls.of(config, problem, statistics, history.end, experience)
        except SessionError as error:
            raise ConfigError(f"holds no result: {error}", source=str(folder)) from None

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
        arm = self.problem.arm
        if arm.interface.kind == "position":
            raise ConfigError.at("control.interface", NO_TORQUES)
        with one_thread():
            return (
                identify_servo(arm, self.data).arm
                if arm.interface.has_servo
                else identify(arm, self.data)
            )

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


def require_same_motions(setup: dict[str, Any], config: Config, problem: Problem) -> None:
    """Refuse a config under which the session's rollouts would mean something else."""
    then, now = {"control.interface": "torque"} | setup["settings"], plain(config.settings())
    then["robot.joints"], now["robot.joints"] = (
        setup["joint_names"],
        list(problem.robot.joint_names),
    )
    for name in MEANING:
        if (then.get(name) or None) != (now.get(name) or None):
            reason = (
                f"expected the session's {then.get(name, 'none')}, found {now.get(name, 'none')}"
            )
            raise ConfigError.at(name, reason)
