"""Step 2 of the poster's algorithm: climb the importance-sampled return from every past θ."""

from dataclasses import dataclass
from math import log

import numpy as np

from ...policy import Array, Batch
from ..model_free import effective_sample_size
from . import estimators
from .gaussian import GaussianPolicies

MOST_STEPS = 8  # of one climb
LENGTHS = 2.0 ** -np.arange(-1, 4)  # tried by the line search, in standard deviations
SUFFICIENT_GAIN = 0.1  # Armijo's constant


@dataclass(frozen=True)
class Points(Batch):
    """What the stored rollouts say of R policies."""

    theta: Array  # (R, d)
    value: Array  # (R,) Û
    ess: Array  # (R,)
    direction: Array  # (R, d) uphill, one standard deviation long
    slope: Array  # (R,) of Û along it


class PolicySearch:
    """Estimates returns from rollouts that were drawn in equal numbers under the `past` θ."""

    def __init__(
        self,
        policies: GaussianPolicies,
        past: Array,
        statistics: Array,
        returns: Array,
        least_ess: float,
        without: tuple[str, ...],
    ) -> None:
        self.policies, self.past = policies, past
        self.statistics, self.without = statistics, without
        self.returns = returns - returns[-1]  # so that equal returns give no gradient at all
        self.least_ess = 0.0 if "ess_bound" in without else least_ess
        likelihoods = policies.log_likelihood(past, statistics)
        self.log_proposal = np.logaddexp.reduce(likelihoods, axis=0) - log(len(past))

    def evaluate(self, theta: Array) -> Points:
        likelihoods = self.policies.log_likelihood(theta, self.statistics)
        weights = estimators.importance_weights(likelihoods, self.log_proposal)
        scores, returns = self.policies.scores(theta, self.statistics), self.returns
        gradient = estimators.return_gradient(weights, scores, returns)
        natural = estimators.generalised_baseline(weights, scores, returns)
        baseline = np.zeros_like(natural) if "baseline" in self.without else natural
        uphill = gradient if "natural_gradient" in self.without else natural
        direction = estimators.unit_step(uphill, weights, scores)
        value = estimators.expected_return(weights, scores, returns, baseline)
        ess = effective_sample_size(weights, axis=-1)
        return Points(theta, value, ess, direction, (gradient * direction).sum(axis=-1))

    def best(self) -> Array:
        """The θ with the greatest Û that any climb reaches."""
        # The newest comes first, so that it wins a tie.
        points = self.evaluate(self.past[-1:] if "restarts" in self.without else self.past[::-1])
        best = points[points.value.argmax(0)[None]]
        for steps_left in range(MOST_STEPS, 0, -1):
            # Most restarts are so far behind that the longest steps left would not catch up.
            reach = points.value + steps_left * LENGTHS[0] * points.slope
            points = self._line_search(points[reach > best.value])
            if not len(points):
                break
            if points.value.max() > best.value:
                best = points[points.value.argmax(0)[None]]
        return best.theta[0]

    def _line_search(self, points: Points) -> Points:
        """Each point's longest step that gains enough and keeps the ESS, if it has one."""
        armijo, moved = "armijo" not in self.without, [points[:0]]
        for length in LENGTHS if armijo else LENGTHS[2:3]:
            if not len(points):
                break
            tried = self.evaluate(self.policies.moved(points.theta, length * points.direction))
            required = SUFFICIENT_GAIN * length * points.slope if armijo else 0.0
            gained = tried.value > points.value + required
            taken = gained & (tried.ess >= self.least_ess)
            moved.append(tried[taken])
            points = points[~taken]
        return Points.join(moved)
