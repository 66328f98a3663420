"""Bayesian linear regression for all joints at once, with priors chosen by the evidence."""

from dataclasses import dataclass

import numpy as np

from ..policy import Array

ITERATIONS = 16
REWEIGHTING = 4  # iterations between two
NOISE_FLOOR = 1e-4  # of a target of size 1
OUTLIER = 3.0  # standard deviations
MOST_GROWTH = 100.0  # of a prior variance


@dataclass(frozen=True)
class Prior:
    variance: Array  # (columns,) or (n, columns), to begin with
    groups: Array  # (columns,) the evidence scales the variances of a group together
    unusual: Array  # (columns,) whether the group must bring more evidence to stay

    def revised(self, variance: Array, mean: Array, settled: Array) -> Array:
        """MacKay's update: a group's squared weights over how many of them the data settle."""
        together = (self.groups[:, None] == self.groups).astype(float)
        count = np.maximum(settled, 0) @ together
        count += self.unusual * (count > 0.01)
        variance = variance * (mean**2 @ together + 1e-9) / (count + 1e-9)
        return np.clip(variance, 1e-12 * self.variance, MOST_GROWTH * self.variance)


@dataclass(frozen=True)
class Data:
    """A row holds a joint's own k columns, the s columns that all share, and the target."""

    rows: Array  # (n, rows, k + s + 1)
    weight: Array  # (rows,)
    rough: Array  # (n, rows): these may have more noise than the others
    inertia: Array  # (n, k + s + 1): the rows' slope by the joint's own acceleration
    most_inertia: Array  # (n,)


@dataclass(frozen=True)
class Posterior:
    own: Array  # (n, k)
    shared: Array  # (s,)
    noise: Array  # (n,)
    shared_covariance: Array  # (s, s)
    own_covariance: Array  # (n, k, k), given the shared weights
    coupling: Array  # (n, k, s): how the own weights fall as the shared ones rise

    def variance(self, shared: Array, own: Array) -> Array:
        """The variance (n, rows) of predictions from columns (n, rows, s and k)."""
        shared = shared - own @ self.coupling
        variance = ((shared @ self.shared_covariance) * shared).sum(-1)
        return np.abs(variance + ((own @ self.own_covariance) * own).sum(-1))


def regress(data: Data, own_prior: Prior, shared_prior: Prior) -> Posterior:
    """Raise the marginal likelihood, which shrinks to nothing each group that is not needed."""
    n, k = own_prior.variance.shape
    own_variance, shared_variance = own_prior.variance, shared_prior.variance
    noise, inertia = np.full(n, 0.03), data.most_inertia
    new_trust = data.weight * np.where(data.rough, 0.05, 1)
    for iteration in range(ITERATIONS):
        if iteration % REWEIGHTING == 0:
            trust = new_trust
            gram = data.rows.transpose(0, 2, 1) @ (trust[..., None] * data.rows)
        # From here on, in units of the priors' deviations.
        own_unit, shared_unit = np.sqrt(own_variance), np.sqrt(shared_variance)
        unit = np.hstack([own_unit, np.tile(np.r_[shared_unit, 1], (n, 1))])
        information = gram / noise[:, None, None] ** 2 + _change_of_variables(data, inertia)
        fit, own_settled, used = _solve(information * unit[:, :, None] * unit[:, None, :], k, noise)

        weights = unit * np.hstack([-fit.own, np.tile(np.r_[-fit.shared, 1], (n, 1))])
        errors = (data.rows @ weights[..., None])[..., 0]
        inertia = np.maximum(-(data.inertia * weights).sum(axis=1), inertia / 3)
        freedom = np.maximum(data.weight.sum() - used, 1)
        noise = np.sqrt((trust * errors**2).sum(axis=1) / freedom + NOISE_FLOOR**2)
        new_trust = data.weight * _trust(errors / noise[:, None], data.rough)
        own_variance = own_prior.revised(own_variance, fit.own, own_settled)
        shared_settled = 1 - np.diag(fit.shared_covariance)
        shared_variance = shared_prior.revised(shared_variance, fit.shared, shared_settled)
    return Posterior(
        fit.own * own_unit,
        fit.shared * shared_unit,
        noise,
        fit.shared_covariance * np.outer(shared_unit, shared_unit),
        fit.own_covariance * own_unit[:, :, None] * own_unit[:, None, :],
        fit.coupling * own_unit[:, :, None] / shared_unit,
    )


def _solve(information: Array, k: int, noise: Array) -> tuple[Posterior, Array, Array]:
    """The posterior under unit priors, how far each own weight is settled, and each joint's
    degrees of freedom. Own weights are eliminated first, so that time is linear in n."""
    precision = information[:, :k, :k] + np.eye(k)
    identity = np.broadcast_to(np.eye(k), precision.shape)
    solved = np.linalg.solve(precision, np.concatenate([identity, information[:, :k, k:]], axis=2))
    own_covariance, coupling = solved[..., :k], solved[..., k:-1]
    reduced = information[:, k:-1, k:] - information[:, k:-1, :k] @ solved[..., k:]
    shared_precision = reduced[..., :-1].sum(axis=0) + np.eye(reduced.shape[1])
    shared_covariance = np.linalg.inv(shared_precision)
    shared = np.linalg.solve(shared_precision, reduced[..., -1].sum(axis=0))
    own = solved[..., -1] - coupling @ shared
    settled = 1 - np.einsum("nkk->nk", own_covariance)
    settled -= ((coupling @ shared_covariance) * coupling).sum(axis=-1)
    used = settled.sum(axis=1) + (reduced[..., :-1] * shared_covariance).sum(axis=(1, 2))
    return Posterior(own, shared, noise, shared_covariance, own_covariance, coupling), settled, used


def _change_of_variables(data: Data, inertia: Array) -> Array:
    """Torques are chosen and accelerations measured, so each row's likelihood has a factor of the
    inertia. Without it, a fit escapes the accelerations' noise by making the inertia vanish.

    This is the information of its logarithm's quadratic model about the last inertia.
    """
    row = data.inertia / inertia[:, None]
    row[:, -1] += 2
    count = (data.weight * ~data.rough).sum(axis=1) * data.inertia.any(axis=1)
    return count[:, None, None] * row[:, :, None] * row[:, None, :]


def _trust(errors: Array, rough: Array) -> Array:
    """Less for outliers, and for rough entries if their errors (in deviations) are larger."""
    spread = np.sqrt(((errors**2 * rough).sum(axis=1) + 1) / (rough.sum(axis=1) + 1))
    spread = np.where(rough, np.maximum(spread, 1)[:, None], 1)
    return np.maximum(spread, np.abs(errors) / OUTLIER) ** -2.0
