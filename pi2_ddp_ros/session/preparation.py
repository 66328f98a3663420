"""What must run before a skill may plan for a payload: commissioning, then a careful move."""

from dataclasses import replace

import numpy as np

from ..control.commissioning import commissioning_trial
from ..learners import make_learner
from ..policy import Array, Policy, Purpose, Request, Rollouts, Trials
from ..problem import Problem
from ..results.journal import End
from ..safety.response import Response
from ..task.request import routed_task
from .precautions import Precautions


class Preparation:
    """For one payload. All of it follows from the rollouts, so a replay restores it."""

    def __init__(self, problem: Problem, *, on_an_arm: bool) -> None:
        self.problem = problem
        self.precautions = Precautions(problem, on_an_arm=on_an_arm)
        self.opened = False  # the arm has made a whole move with this payload

    @property
    def done(self) -> bool:
        return self.opened and not self.precautions.due

    @property
    def end(self) -> End | None:
        """Why the arm may not go on, if it may not."""
        return self.precautions.end

    @property
    def response(self) -> Response | None:
        return self.precautions.response

    def skip(self, response: Response | None) -> None:
        """An earlier session has done it, and measured this."""
        self.precautions.response = response
        self.precautions.due &= response is None
        self.opened = True

    def trial(self, request: Request) -> Trials:
        """The next that prepares for a request. A ConfigError if its goal is out of reach."""
        move, response = self.problem.move(request.move), self.response
        problem = replace(self.problem, task=routed_task(move, request, self.problem.arm))
        if self.precautions.due:
            trial = commissioning_trial(problem)
        else:
            learner = make_learner(problem, move.config.learner)
            if response:
                learner.adapt(response, None)
            trial = learner.ask(remaining=learner.default_rollouts)
        request = replace(request, purpose=Purpose.PREPARING, call="")
        return replace(trial, exploring=np.ones(1, bool), response=response, request=request)

    def checking(self, policy: Policy) -> Trials:
        """The trial of a policy that a skill has planned."""
        assert policy.request
        trial = Trials.checking(policy, policy.request.first_state)
        return replace(trial, response=self.response)

    def tell(self, trial: Trials, rollout: Rollouts) -> None:
        self.precautions.tell(trial, rollout)
        self.opened |= not (trial.commissioning or rollout.spoiled[0])


def resting_place(problem: Problem, x: Array) -> tuple[float, ...]:
    """The joint positions from which to go on after a motion (N+1, 2n)."""
    limits = problem.robot.limits
    return tuple(np.clip(x[-1, : problem.robot.n], limits.lower, limits.upper).tolist())
