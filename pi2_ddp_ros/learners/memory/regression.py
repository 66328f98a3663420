"""Bayesian linear regression for all joints at once, with priors chosen by the evidence."""

from dataclasses import dataclass

import numpy as np

from ...policy import Array

import os
CAP=float(os.environ.get('CAP',100))
ITERATIONS = 16
NOISE_FLOOR = 1e-4  # of a target of size 1
OUTLIER = 3.0  # standard deviations


@dataclass(frozen=True)
class Posterior:
    """Weights that all joints share (s), and weights of each joint's own (k)."""

    shared: Array  # (s,)
    own: Array  # (n, k)
    noise: Array  # (n,)
    shared_covariance: Array  # (s, s)
    own_covariance: Array  # (n, k, k), given the shared weights
    coupling: Array  # (n, k, s): how the own weights fall as the shared ones rise

    def variance(self, shared: Array, own: Array) -> Array:
        """The variance (n, rows) of predictions from columns (n, rows, s and k)."""
        shared = shared - own @ self.coupling
        variance = ((shared @ self.shared_covariance) * shared).sum(-1)
        return np.abs(variance + ((own @ self.own_covariance) * own).sum(-1))


@dataclass(frozen=True)
class Block:
    columns: Array  # (n, rows, columns)
    groups: Array  # (columns,) the columns of a group share one prior variance
    variance: Array  # (columns,) or (n, columns): the prior to begin with
    doubt: Array  # (columns,) whether the group must bring more evidence than the usual


def regress(shared: Block, own: Block, target: Array, weight: Array, rough: Array) -> Posterior:
    """Fit a target (n, rows) whose rows count by `weight` (rows,).

    The `rough` entries (n, rows) may have more noise than the others.

    MacKay's updates raise the marginal likelihood, which shrinks to nothing each group that the
    data do not need. Each joint's own weights are eliminated first, so time is linear in n.
    """
    s, k = len(shared.groups), len(own.groups)
    table = np.concatenate([own.columns, shared.columns, target[..., None]], axis=-1)
    shared_variance, own_variance = shared.variance, own.variance
    noise, new_trust = np.full(len(target), 0.03), weight * np.where(rough, 0.05, 1)
    for iteration in range(ITERATIONS):
        if iteration % 4 == 0:
            trust = new_trust
            gram = table.transpose(0, 2, 1) @ (trust[..., None] * table)
        # In units of the prior's and the noise's deviations.
        own_unit, shared_unit = np.sqrt(own_variance), np.sqrt(shared_variance)
        unit = (
            np.hstack([own_unit, np.tile(np.r_[shared_unit, 1], (len(target), 1))]) / noise[:, None]
        )
        scaled = gram * unit[:, :, None] * unit[:, None, :]
        own_covariance = np.linalg.inv(scaled[:, :k, :k] + np.eye(k))
        solved = np.linalg.solve(scaled[:, :k, :k] + np.eye(k), scaled[:, :k, k:])
        reduced = scaled[:, k:, k:] - scaled[:, k:, :k] @ solved
        coupling, precision = solved[..., :s], reduced.sum(axis=0)
        shared_covariance = np.linalg.inv(precision[:s, :s] + np.eye(s))
        shared_mean = np.linalg.solve(precision[:s, :s] + np.eye(s), precision[:s, s])
        own_mean = solved[..., s] - coupling @ shared_mean

        weights = np.hstack(
            [own_mean * own_unit, np.tile(shared_mean * shared_unit, (len(target), 1))]
        )
        errors = target - (table[..., :-1] @ weights[..., None])[..., 0]
        own_used = (
            1
            - np.einsum("nkk->nk", own_covariance)
            - ((coupling @ shared_covariance) * coupling).sum(-1)
        )
        used = own_used.sum(axis=1) + (reduced[:, :s, :s] * shared_covariance).sum(axis=(1, 2))
        freedom = np.maximum(weight.sum() - used, 1)
        noise = np.sqrt((trust * errors**2).sum(axis=1) / freedom + NOISE_FLOOR**2)
        new_trust = weight * _trust(errors * np.sqrt(weight) / noise[:, None], rough)
        own_variance = _revised(own, own_variance, own_mean, own_used)
        shared_variance = _revised(
            shared, shared_variance, shared_mean, 1 - np.diag(shared_covariance)
        )
    return Posterior(
        shared_mean * shared_unit,
        own_mean * own_unit,
        noise,
        shared_covariance * np.outer(shared_unit, shared_unit),
        own_covariance * own_unit[:, :, None] * own_unit[:, None, :],
        coupling * own_unit[:, :, None] / shared_unit,
    )


def _trust(errors: Array, rough: Array) -> Array:
    """Less for outliers, and for rough entries if their errors (in deviations) are larger."""
    spread = np.sqrt(((errors**2 * rough).sum(axis=1) + 1) / (rough.sum(axis=1) + 1))
    spread = np.where(rough, np.maximum(spread, 1)[:, None], 1)
    return np.maximum(spread, np.abs(errors) / OUTLIER) ** -2.0


def _revised(block: Block, variance: Array, mean: Array, used: Array) -> Array:
    """Each group's prior variance: its squared weights over how many of them the data settle."""
    together = (block.groups[:, None] == block.groups).astype(float)
    factor = (mean**2 @ together + 1e-9) / (
        np.maximum(used, 0) @ together
        + block.doubt * (np.maximum(used, 0) @ together > 1e-2)
        + 1e-9
    )
    return np.clip(variance * factor, 1e-12 * block.variance, CAP * block.variance)
