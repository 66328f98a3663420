"""The regression's table: what each unknown weight adds to each joint's torque in each row."""

from __future__ import annotations

from itertools import chain

import numpy as np

from ..policy import Array
from .features import FEATURES, Feature
from .link_prior import LinkPrior
from .observations import Observations
from .regression import Belief, Prior
from .rigid_body import regressor
from .signals import Signals, rms

LEAST_TORQUE = 0.003  # a joint's usual torque is at least this share of the largest joint's
MOST_SESSIONS = 6  # earlier ones with a payload of their own; the oldest share one

Group = tuple[int, Belief, bool]  # the number of columns, the belief, and whether it is positive


class Design:
    """Columns are scaled so that every weight's first prior is a standard normal, and rows so
    that each joint's usual torque is 1.

    The shared columns are, in this order: the links' deviations from the URDF, the payloads, the
    shared features, and how each earlier session's payload differed.
    """

    def __init__(self, observations: Observations, links: LinkPrior) -> None:
        signals, robot = observations.signals, observations.robot
        physical = regressor(robot, signals)
        self.nominal = physical @ links.mean.parameters  # (rows, n) the URDF's torques
        # A joint with no motor has no torque to go by, but its inertia's.
        inertial = rms(physical[..., : 10 * robot.n] @ links.mean.links.ravel())
        own_inertia = np.diagonal(links.mean.mass_matrix(signals.q[:1])[0]) * rms(signals.ddq)
        size = np.where(robot.driven, rms(signals.u), inertial + own_inertia)
        self.size = np.maximum(size, LEAST_TORQUE * size.max() + 1e-9)  # (n,) N·m

        kinds = [kind for kind in FEATURES if not (kind.nuisance and observations.data.logged)]
        candidates = [each for kind in kinds for each in kind.candidates(signals)]
        self.own_features = [feature for feature in candidates if not feature.shared]
        self.shared_features = [feature for feature in candidates if feature.shared]

        blocks = [feature.columns(signals) for feature in self.own_features]
        self.own_slices = _slices(blocks)
        self.own_unit = np.hstack(list(map(self._own_unit, self.own_features, blocks)))  # (n, k)
        self.own = np.concatenate(blocks, axis=-1) * (self.own_unit / self.size[:, None])
        own_groups = list(chain.from_iterable(map(_groups, self.own_features, blocks)))
        self.own_prior = Prior.of_groups(own_groups, robot.n)

        deviations = [*links.links, *links.payloads]
        self.basis = np.hstack([deviation.basis for deviation in deviations])  # (15n, b)
        self.payload_slice = _slices([each.basis for each in deviations])[len(links.links)]
        columns = [physical @ self.basis]
        self.shared_groups = [(each.basis.shape[1], each.belief, False) for each in deviations]
        self.shared_units = []
        for feature in self.shared_features:
            block = feature.columns(signals)
            self.shared_units.append(self._shared_unit(feature, block))
            columns.append(block * self.shared_units[-1])
            self.shared_groups += _groups(feature, block)
        self.shared_slices = _slices(columns)[1:]
        for rows in _earlier_sessions(observations):
            for payload in links.payloads:
                columns.append(np.where(rows[:, None, None], physical @ payload.basis, 0.0))
                self.shared_groups.append((payload.basis.shape[1], Belief.POSSIBLE, False))
        self.shared = np.concatenate(columns, axis=-1) / self.size[:, None]

    @property
    def flexible(self) -> Array:
        """Which own columns (k,) are flexible."""
        widths = [part.stop - part.start for part in self.own_slices]
        return np.repeat([feature.flexible for feature in self.own_features], widths)

    def read_torque(self, signals: Signals) -> None:
        """Renew the columns that depend on the delivered torque."""
        for feature, part in zip(self.own_features, self.own_slices, strict=True):
            if feature.reads_torque:
                scale = self.own_unit[:, part] / self.size[:, None]
                self.own[..., part] = feature.columns(signals) * scale

    def _own_unit(self, feature: Feature, columns: Array) -> Array:
        """The weights (n, k) with which the feature has its expected size.

        Columns that are small in the data are not scaled up: slow motion is no reason to expect
        strong friction.
        """
        power = np.mean(columns**2, axis=0)
        if not feature.positive:
            power = np.broadcast_to(power.sum(axis=1, keepdims=True), power.shape)
        return feature.size * self.size[:, None] / np.sqrt(np.maximum(power, 1))

    def _shared_unit(self, feature: Feature, columns: Array) -> Array:
        """The same (k,), at the weakest joint that the feature acts on."""
        units = self._own_unit(feature, columns)
        return np.min(units, axis=0, where=columns.any(axis=0), initial=units.max())


def _groups(feature: Feature, columns: Array) -> list[Group]:
    count = columns.shape[-1]
    if feature.positive:
        return [(1, feature.belief, True)] * count
    return [(count, feature.belief, False)]


def _slices(blocks: list[Array]) -> list[slice]:
    ends = np.cumsum([block.shape[-1] for block in blocks]).tolist()
    return list(map(slice, [0, *ends], ends))


def _earlier_sessions(observations: Observations) -> list[Array]:
    """The rows of each session but the newest, whose arm is the one that the model describes."""
    session = observations.of_records("session")
    newest_first = sorted(set(session.tolist()), key=lambda number: (number > 0, -number))
    earlier = newest_first[1:]
    sets = [[number] for number in earlier[: MOST_SESSIONS - 1]] + [earlier[MOST_SESSIONS - 1 :]]
    return [np.isin(session, numbers) for numbers in sets if numbers]
