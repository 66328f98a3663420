"""Bayesian linear regression for all joints at once, with priors chosen by the evidence.

Each joint's equation has k weights of its own and s that all joints share. Every weight has a
zero-mean normal prior, whose variance is scaled together with the others of its group.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..policy import Array

NOISE_FLOOR = 1e-4  # of a target of size 1
NEGLIGIBLE = 1e-8  # a prior variance that has shrunk by this much is dropped
LEAST_FREEDOM = 0.1  # the share of the rows that always counts towards the noise


class Belief(Enum):
    """How a group's prior variance answers to the data: (firmness, hurdle, most growth).

    The first variance counts as `firmness` weights that were seen to have it. A `hurdle` counts
    as weights that were seen to be zero: with 1, a lone weight must reach 2.4 standard deviations.
    """

    FIXED = (1e9, 0.0, 1.0)
    USUAL = (1.0, 0.0, 1e4)  # every arm has it, so it stays uncertain until data show its size
    POSSIBLE = (0.0, 0.0, 1e4)
    UNUSUAL = (0.0, 1.0, 1e4)
    SLIGHT = (0.0, 1.0, 1.0)  # unusual, and larger than expected only if precise data insist


@dataclass(frozen=True)
class Group:
    """Columns whose prior variances rise and fall together."""

    count: int
    belief: Belief
    positive: bool = False  # a weight below zero means that there is no such effect


@dataclass(frozen=True)
class Prior:
    """Over weights (..., columns) that are in units of their first standard deviations."""

    variance: Array  # (..., columns)
    group: Array  # (columns,)
    firmness: Array  # (columns,)
    hurdle: Array  # (columns,)
    most_variance: Array  # (columns,)
    positive: Array  # (columns,)

    @classmethod
    def of_groups(cls, groups: Sequence[Group], *joints: int) -> Prior:
        """For shared weights, or, given the number of joints, for their own."""
        group = np.repeat(np.arange(len(groups)), [each.count for each in groups])
        firmness, hurdle, most = np.array([each.belief.value for each in groups])[group].T
        positive = np.array([each.positive for each in groups])[group]
        return cls(np.ones((*joints, len(group))), group, firmness, hurdle, most, positive)

    @property
    def active(self) -> Array:
        """Which columns (columns,) are still in use."""
        return np.atleast_2d(self.variance).max(axis=0) > 0

    def without(self, columns: Array) -> Prior:
        return replace(self, variance=np.where(columns, 0.0, self.variance))

    def revised(self, weights: Array, determined: Array) -> Prior:
        """MacKay's update: a group's squared weights, over how many of them the data determine."""
        together = np.equal.outer(self.group, self.group).astype(float)
        squares = weights**2 @ together + self.firmness
        count = np.maximum(determined, 0) @ together + self.firmness + self.hurdle
        unseen = count < 1e-9
        variance = np.where(unseen, self.variance, squares / np.maximum(count, 1e-9))
        # Shrinking by steps lets a weight recover that only its neighbours pushed below zero.
        variance = np.where(self.positive & (weights < 0), self.variance / 30, variance)
        alive = (self.variance > 0) & (variance > NEGLIGIBLE)
        return replace(
            self, variance=np.where(alive, np.minimum(variance, self.most_variance), 0.0)
        )


@dataclass(frozen=True)
class Moments:
    """All that the regression needs of the rows: active own and shared columns, then the target."""

    gram: Array  # (n, columns, columns) the sums of their products
    count: Array  # (n,) of rows
    correlation: Array  # (n,) how many rows in a row tell as much as one independent one
    extra: Array  # (n, columns) more rows, on shared columns alone, whose errors have variance 1


@dataclass(frozen=True)
class Posterior:
    """For a standard normal z, the shared weights are `shared + shared_root @ z`, and the own
    weights are `own - coupling @ z` plus an error of their own.
    """

    own: Array  # (n, k)
    shared: Array  # (s,)
    noise: Array  # (n,) the standard deviation of a row's error
    shared_root: Array  # (s, r)
    coupling: Array  # (n, k, r)
    own_covariance: Array  # (n, k, k), given the shared weights

    def shifted(self, z: Array) -> Posterior:
        own, shared = self.own - self.coupling @ z, self.shared + self.shared_root @ z
        return replace(self, own=own, shared=shared)

    def among(self, own: Array, shared: Array) -> Posterior:
        """With zeros for the columns that these masks, (all k,) and (all s,), leave out."""
        return Posterior(
            _padded(self.own, own, 1),
            _padded(self.shared, shared, 0),
            self.noise,
            _padded(self.shared_root, shared, 0),
            _padded(self.coupling, own, 1),
            _padded(_padded(self.own_covariance, own, 1), own, 2),
        )


def regress(
    moments: Moments, own: Prior, shared: Prior, noise: Array, iterations: int
) -> tuple[Posterior, Prior, Prior]:
    """Raise the marginal likelihood, which shrinks to nothing each group that is not needed.

    The first iteration only finds the noise: a guess that is too high would drop small effects.
    """
    for iteration in range(iterations):
        mine, ours = own.active, shared.active
        posterior, own_determined, shared_determined = _solve(
            moments, own.variance[:, mine], shared.variance[ours], noise
        )
        noise = posterior.noise
        if iteration == 0:
            continue
        own = own.revised(_padded(posterior.own, mine, 1), _padded(own_determined, mine, 1))
        shared = shared.revised(
            _padded(posterior.shared, ours, 0), _padded(shared_determined, ours, 0)
        )
        alive = np.r_[own.active[mine], shared.active[ours], True]
        if not alive.all():
            gram = moments.gram.compress(alive, 1).compress(alive, 2)
            moments = replace(moments, gram=gram, extra=moments.extra[:, alive])
    return posterior.among(mine, ours), own, shared


def _solve(
    moments: Moments, own_variance: Array, shared_variance: Array, noise: Array
) -> tuple[Posterior, Array, Array]:
    """The posterior, and how far the data determine each own and each shared weight, from 0 to 1.

    Own weights are eliminated first (a Schur complement), so joints meet only in the shared ones.
    """
    n, k = own_variance.shape
    precision = 1 / (moments.correlation * noise**2)  # (n,) of a row
    gram, own_unit, shared_unit = moments.gram, np.sqrt(own_variance), np.sqrt(shared_variance)

    own_rows = (precision[:, None] * own_unit)[..., None] * gram[:, :k]  # in prior deviations
    own_root = np.array([_inverse_root(each) for each in own_rows[..., :k] * own_unit[:, None]])
    whitened = own_root.swapaxes(1, 2) @ own_rows[..., k:]
    reduced = precision[:, None, None] * gram[:, k:, k:] - whitened.swapaxes(1, 2) @ whitened
    total = reduced.sum(axis=0) + moments.extra[:, k:].T @ moments.extra[:, k:]
    relative_root = _inverse_root(total[:-1, :-1] * np.outer(shared_unit, shared_unit))
    shared_root = shared_unit[:, None] * relative_root
    shared = shared_root @ (shared_root.T @ total[:-1, -1])

    eliminated = own_root @ whitened  # the own weights that stand in for each other column
    own = own_unit * (eliminated[..., -1] - eliminated[..., :-1] @ shared)
    coupling = eliminated[..., :-1] @ shared_root
    own_determined = 1 - np.sum(own_root**2, axis=-1) - np.sum(coupling**2, axis=-1)
    shared_determined = 1 - np.sum(relative_root**2, axis=-1)

    # The noise is what is left, over the rows that the weights have not used up.
    weights = np.hstack([own, np.tile(np.r_[shared, -1], (n, 1))])
    squares = np.maximum(np.sum(weights * (gram @ weights[..., None])[..., 0], axis=1), 0)
    shared_used = np.einsum("nab,ab->n", reduced[:, :-1, :-1], shared_root @ shared_root.T)
    used = moments.correlation * (own_determined.sum(axis=1) + shared_used)
    freedom = np.maximum(moments.count - used, LEAST_FREEDOM * moments.count)
    variance = np.divide(squares, freedom, out=noise**2, where=freedom > 0)

    own_root = own_unit[..., None] * own_root
    posterior = Posterior(
        own=own,
        shared=shared,
        noise=np.sqrt(variance + NOISE_FLOOR**2),
        shared_root=shared_root,
        coupling=own_unit[..., None] * coupling,
        own_covariance=own_root @ own_root.swapaxes(1, 2),
    )
    return posterior, own_determined, shared_determined


def _inverse_root(information: Array) -> Array:
    """R (k, k) with R Rᵀ = (1 + information)⁻¹."""
    from scipy.linalg import lapack  # slow to import

    if not information.size:
        return information
    factor, failed = lapack.dpotrf(information + np.eye(len(information)))
    if not failed:
        return lapack.dtrtri(factor)[0]
    # Exact data make the information so large that its rounding can outweigh the prior.
    values, vectors = np.linalg.eigh(information)
    return vectors / np.sqrt(1 + np.maximum(values, -values[0]))


def _padded(values: Array, active: Array, axis: int) -> Array:
    """The values of the active columns among all columns, along one axis."""
    padded = np.zeros((*values.shape[:axis], len(active), *values.shape[axis + 1 :]))
    padded.swapaxes(0, axis)[active] = values.swapaxes(0, axis)
    return padded
