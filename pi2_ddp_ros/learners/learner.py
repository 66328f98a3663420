"""The ask/tell interface of every algorithm."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..config.learner import LearnerSettings
from ..config.schema import integer, setting
from ..model import DataSet
from ..policy import Array, Policy, Rollouts, Trials
from ..problem import Problem
from ..safety.response import Response


@dataclass(frozen=True)
class SamplingSettings(LearnerSettings):
    """Of a learner that explores in generations."""

    samples: int = setting(15, integer(2, 10_000), "K, the exploring rollouts of a generation.")


@dataclass(frozen=True)
class PlanningSettings(LearnerSettings):
    """Of a learner that plans on a model."""

    plans = True


class Learner(ABC):
    """Proposes trials and learns from their rollouts; it never sees a plant.

    Its state depends only on the seed and on what it was told, so a replay of ask and tell
    restores it.
    """

    Settings: ClassVar[type[LearnerSettings]] = SamplingSettings  # its `learner.*` settings
    default_rollouts = 4800
    most_replays = math.inf  # for which the session need hold rollouts back
    converged = False
    response: Response | None = None  # None on the lockstep simulator, which is not commissioned
    gave_up = ""  # why it cannot go on; once this is set, nothing more of its own is run
    withdraws = False  # it has given up on finding its policies unsafe, so none is the result

    def __init__(self, problem: Problem, settings: LearnerSettings) -> None:
        self.problem, self.settings = problem, settings
        self.random = np.random.default_rng([settings.seed, 0])

    @property
    @abstractmethod
    def policy(self) -> Policy:
        """The current estimate of the best policy, without exploration noise."""

    @abstractmethod
    def ask(self, remaining: int) -> Trials:
        """Propose the next batch, with `remaining` rollouts left in the session.

        If the batch does not fit, the session checks `policy` with one rollout and ends.
        """

    @abstractmethod
    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        """Learn from the batch last asked for. No rollout in it is spoiled."""

    def adapt(self, response: Response, commissioning: Rollouts | None) -> None:
        """Size exploration and gains to how the arm answers.

        Called before the first `ask` with the commissioning rollout, and without it after each
        abort, with a softer response. Then `ask` is called anew.
        """
        self.response = response

    def aborted(self, trials: Trials, rollouts: Rollouts) -> None:  # noqa: B027
        """See a rollout that was aborted, before any `adapt`. As a rule it teaches nothing."""

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        """Take in a replay of the best policy, which the session ran to confirm it.

        `refuted` says that the policy had met the tolerances, and will not do so reliably.
        Learning then goes on, unless the learner stays converged.
        """
        if refuted:
            self.converged = False

    def turned_back(self, trials: Trials, rollouts: Rollouts) -> None:
        """Take in a rollout that turned back before the tool's force reached its limit."""
        raise NotImplementedError

    def shortfall(self, policy: Policy) -> str:
        """Why no policy can do better than this one, which misses, if the learner knows."""
        return ""

    def without_contact(self) -> DataSet | None:
        """If the tool touched things: the rollouts, as the arm would have run them alone."""
        return None

    def retarget(self, problem: Problem) -> None:
        """Plan anew, for a task that differs only in what it asks for. What is learned stays."""
        raise NotImplementedError

    def remember(self, x: Array, u: Array, dt: float) -> None:
        """Take in the rollouts (K, N+1, 2n), (K, N, m) of one earlier session on this arm.

        Each session comes in a call of its own. Of an arm with a servo, u is (K, N, 3n).
        """
        raise NotImplementedError

    def diagnostics(self) -> dict[str, float]:
        """Figures worth plotting over the generations, such as λ_exp."""
        return {}
