"""The chance that a policy's next rollout meets its tolerances, given a few that it has run.

An error is the length of a vector: a bias plus Gaussian scatter. Its square is close to gamma
distributed, with a shape of 1/2 for scatter along one axis, 3/2 for scatter in space, and more as
the bias takes over. Shape and scale are unknown, so the chance is averaged over both (a posterior
predictive probability). Few rollouts therefore prove little, unless they are far inside.
"""

import numpy as np

from ..policy import Array

# The prior: an error's relative scatter, 1 / (2 sqrt(shape)), is uniform. Its scale has none.
SHAPES = np.geomspace(0.5, 1e6, 80)
LOG_PRIOR = -0.5 * np.log(SHAPES)
NEGLIGIBLE = 1e-3  # of a tolerance; keeps the logarithm of an error of zero finite


def chance_within(errors: Array) -> float:
    """From errors (rollouts, things asked for), each divided by its tolerance."""
    from scipy.special import betainc, gammaln, softmax  # slow to import

    count, shapes = len(errors), SHAPES[:, None]
    squares = np.maximum(errors, NEGLIGIBLE) ** 2
    total = squares.sum(axis=0)
    log_shares = np.log(squares / total).sum(axis=0)

    # With the scale integrated out, the squares' shares of their total are Dirichlet distributed,
    log_likelihood = gammaln(count * shapes) - count * gammaln(shapes) + shapes * log_shares
    posterior = softmax(log_likelihood + LOG_PRIOR[:, None], axis=0)
    # and the next square's share of the new total is beta distributed.
    within = betainc(shapes, count * shapes, 1 / (1 + total))
    return float((posterior * within).sum(axis=0).prod())
