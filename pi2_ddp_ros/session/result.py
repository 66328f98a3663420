"""What `learn` returns."""

from dataclasses import dataclass, field
from functools import cached_property

from ..config import Config
from ..errors import ConfigError
from ..identification.experiment import NO_TORQUES
from ..model import ArmModel, DataSet, identify
from ..model.servo import identify_servo
from ..policy import Policy
from ..problem import Miss, Problem
from ..safety.response import Response
from ..threads import one_thread


@dataclass(frozen=True)
class Result:
    policy: Policy  # executed on the plant without exploration noise
    cost: float  # the mean of what it measured there
    rollouts: int
    limit_violations: int  # rollouts that were seen to pass a limit
    guarded_rollouts: int
    stop_reason: str
    misses: list[Miss]  # the largest errors in any rollout of the policy
    goal_reached: bool  # 19 of 20 replays would meet the tolerances
    replays: int  # rollouts of the policy after its first
    scatter: list[float] | None  # the standard deviation of each of `misses`, if known
    chance: float | None  # that a replay meets every tolerance, if known
    cause: str  # why the learner gave up, or the arm was stopped
    response: Response | None = field(repr=False)  # how the arm answers; None on the simulator
    config: Config = field(repr=False)
    problem: Problem = field(repr=False)
    data: DataSet = field(repr=False)  # some of its rollouts, and of those of learner.memory

    @cached_property
    def model(self) -> ArmModel:
        """The arm as the session's rollouts show it."""
        arm = self.problem.arm
        if arm.interface.kind == "position":
            raise ConfigError.at("control.interface", NO_TORQUES)
        with one_thread():
            return (
                identify_servo(arm, self.data).arm
                if arm.interface.has_servo
                else identify(arm, self.data)
            )
