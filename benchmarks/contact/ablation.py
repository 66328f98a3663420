"""What the paper's sampled, reward-weighted update adds once the model has done its part.

Both learners go on for the same number of rollouts after the default one would have stopped.
"""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from pi2_ddp_ros.learners import contact
from pi2_ddp_ros.learners.sampling.update import reward_weights

SAMPLES, GENERATIONS = 5, 2
MORE_ROLLOUTS = GENERATIONS * (SAMPLES + 1)  # each generation ends with a check of its mean
SPREAD = 4e-4  # m, of the tool's offsets: about the play of the hole
ELITENESS = 10.0  # h of PI², by which the best rollout outweighs the worst, as a logarithm


class Longer(contact.ContactLearner):
    """The model alone."""

    default_rollouts = 40  # so that it is the learner that ends the session
    extra = None  # rollouts since the default learner converged

    def tell(self, trials, rollouts):
        if self.extra is None:
            super().tell(trials, rollouts)
            self.extra = 0 if self.converged else None
        else:
            self.extra += 1
            self.go_on(trials, rollouts)
        self.converged = self.extra == MORE_ROLLOUTS

    def go_on(self, trials, rollouts):
        super().tell(trials, rollouts)

    def review(self, trials, rollouts, *, refuted):
        pass


class Sampling(Longer):
    """PI² on three offsets of the tool, round the model's estimate, over all of its samples."""

    def __init__(self, problem, settings):
        super().__init__(problem, settings)
        self.mean, self.offset, self.tried, self.costs = np.zeros(3), np.zeros(3), [], []

    def ask(self, remaining):
        if self.extra is None:
            return super().ask(remaining)
        explores = self.extra % (SAMPLES + 1) < SAMPLES
        self.offset = self.mean + explores * SPREAD * self.random.standard_normal(3)
        modelled, fitted = self.proposer, self.proposer.surroundings
        reached = np.minimum(np.linspace(0, 2, len(fitted.sideways)), 1)  # half way along
        moved = replace(
            fitted,
            sideways=fitted.sideways + np.outer(reached, self.offset),
            surface=fitted.surface + self.offset @ self.problem.task.contact.direction,
        )
        self.proposer = replace(modelled, surroundings=moved)
        trials = super().ask(remaining)
        self.proposer = modelled
        return replace(trials, exploring=trials.exploring | explores)

    def go_on(self, trials, rollouts):
        self.tried.append(self.offset)
        self.costs.append(rollouts.costs[0])
        if self.extra % (SAMPLES + 1) == SAMPLES:
            costs = np.array(self.costs)
            self.mean = reward_weights(ELITENESS * costs / np.ptp(costs)) @ self.tried


LEARNERS = {"model alone": Longer, "model and samples": Sampling}


def using(name):
    """A context in which the session's learner of contact is that one."""
    return patch.object(contact, "ContactLearner", LEARNERS[name])
