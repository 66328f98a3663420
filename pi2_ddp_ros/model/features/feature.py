"""A torque that joints may feel besides that of rigid links and rotors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...policy import Array
from ..regression import Belief
from ..signals import Signals


@dataclass(frozen=True)
class Feature:
    """Torques that are linear in k unknown weights a joint: torque = columns @ weights.

    A subclass gives `name`, `columns` and `slopes`. Its fields, if any, are arrays: they are saved
    with the model. Columns should be of order 1 or larger at ordinary speeds and positions.
    """

    name: ClassVar[str]
    size: ClassVar[float] = 0.03  # expected before any data, as a share of the joint's torque
    belief: ClassVar[Belief] = Belief.UNUSUAL  # how much evidence it needs to stay
    positive: ClassVar[bool] = False  # each weight is at least zero, and is judged by itself
    shared: ClassVar[bool] = False  # all joints have the same k weights
    flexible: ClassVar[bool] = False  # it can take any shape, so it holds only near the data
    plain: ClassVar[bool] = False  # its slopes hold far from a motion, so feedback may rely on them
    reads_torque: ClassVar[bool] = False  # its columns depend on signals.u
    # It is fitted to rollouts only so that it does not distort the other terms. The model leaves
    # it to the correction of each motion, so it needs no slopes.
    nuisance: ClassVar[bool] = False

    @classmethod
    def candidates(cls, seen: Signals) -> list[Feature]:
        """The instances to try on these data. The evidence drops those that are not needed."""
        return [cls()]

    def columns(self, signals: Signals) -> Array:
        """(steps, n, k)"""
        raise NotImplementedError

    def slopes(self, signals: Signals) -> dict[str, Array]:
        """The columns' derivatives (steps, n, k) by the joint's own "q", "dq", "ddq" or "u"."""
        raise NotImplementedError

    def jacobians(self, signals: Signals, weights: Array) -> dict[str, Array]:
        """The torques' Jacobians (steps, n, n) by signal, for weights (n, k).

        Give this in place of `slopes` if a joint's torque depends on other joints.
        """
        return {
            name: np.sum(slope * weights, axis=-1)[..., None] * np.eye(len(weights))
            for name, slope in self.slopes(signals).items()
        }


@dataclass(frozen=True)
class Term:
    """A feature with its fitted weights."""

    feature: Feature
    weights: Array  # (n, k)
    share: float  # of the torque in the data, at the joint where that is largest

    def torque(self, signals: Signals) -> Array:
        return np.einsum("jnk,nk->jn", self.feature.columns(signals), self.weights)
