"""The regression's table: what each unknown weight adds to each joint's torque in each row."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..policy import Array
from .features import FEATURES, Feature
from .link_prior import LinkPrior
from .observations import Observations
from .regression import Belief, Group, Posterior, Prior
from .rigid_body import RigidBody, regressor
from .signals import Signals, rms

LEAST_TORQUE = 0.003  # a joint's usual torque is at least this share of the largest joint's
MOST_SESSIONS = 6  # earlier ones with a payload of their own; the oldest share one


@dataclass(frozen=True)
class Block:
    """A feature's place in the table."""

    feature: Feature
    columns: slice
    unit: Array  # (n, k) the weights with which it has its expected size

    @property
    def groups(self) -> list[Group]:
        count, feature = self.unit.shape[1], self.feature
        if feature.positive:
            return [Group(1, feature.belief, positive=True)] * count
        return [Group(count, feature.belief)]


class Design:
    """Columns are scaled so that every weight's first prior is a standard normal, and rows so
    that each joint's usual torque is 1.

    `own` (rows, n, k) holds the features of which each joint has its own weights. `shared`
    (rows, n, s) holds the links' deviations from the URDF, the payloads, the shared features, and
    how each earlier session's payload differed.
    """

    def __init__(self, observations: Observations, links: LinkPrior) -> None:
        self.observations, self.links = observations, links
        signals, robot = observations.signals, observations.robot
        physical = regressor(robot, signals)
        self.nominal = physical @ links.mean.parameters  # (rows, n) N·m, the URDF's torques
        self.size = _usual_torque(signals, links.mean)  # (n,) N·m

        features = _candidates(observations)
        own, self.own_blocks = self._blocks([f for f in features if not f.shared], 0)
        self.own = np.dstack(own) / self.size[:, None]
        self.own_prior = Prior.of_groups([g for b in self.own_blocks for g in b.groups], robot.n)

        deviations = [*links.links, *links.payloads]
        self.basis = np.hstack(
            [deviation.basis for deviation in deviations]
        )  # (rigid body's parameters, deviations)
        self.deviations = slice(self.basis.shape[1])
        first = sum(deviation.group.count for deviation in links.links)
        self.payload = slice(first, first + links.payloads[0].group.count)
        shared, self.shared_blocks = self._blocks(
            [f for f in features if f.shared], self.deviations.stop
        )
        self.shared_groups = [deviation.group for deviation in deviations]
        self.shared_groups += [group for block in self.shared_blocks for group in block.groups]
        for rows in _earlier_sessions(observations):
            for payload in links.payloads:
                shared.append(np.where(rows[:, None, None], physical @ payload.basis, 0.0))
                self.shared_groups.append(Group(payload.group.count, Belief.POSSIBLE))
        self.shared = np.dstack([physical @ self.basis, *shared]) / self.size[:, None]

    @property
    def flexible(self) -> Array:
        """Which own columns (k,) are flexible."""
        return self._of_own_columns([block.feature.flexible for block in self.own_blocks])

    @property
    def own_sizes(self) -> Array:
        """The expected size (k,) of each own column's feature."""
        return self._of_own_columns([block.feature.size for block in self.own_blocks])

    def body(self, shared: Array) -> RigidBody:
        """The rigid body that these shared weights stand for."""
        parameters = self.links.mean.parameters + self.basis @ shared[self.deviations]
        return RigidBody.of_parameters(self.observations.robot, parameters)

    def explained(self, posterior: Posterior) -> Array:
        """What the weights add (rows, n) to the URDF's torques, in usual torques."""
        shared = self.shared @ posterior.shared[: self.shared.shape[-1]]
        return shared + np.einsum("jnk,nk->jn", self.own, posterior.own)

    def read_torque(self, predicted: Array) -> None:
        """Renew the columns that depend on the delivered torque.

        The predicted torque (rows, n) stands in for it, or it would explain its own errors.
        """
        signals = replace(self.observations.signals, u=self.observations.robot.driven * predicted)
        for table, blocks in (self.own, self.own_blocks), (self.shared, self.shared_blocks):
            for block in blocks:
                if block.feature.reads_torque:
                    scale = block.unit / self.size[:, None]
                    table[..., block.columns] = block.feature.columns(signals) * scale

    def _of_own_columns(self, values: list[float]) -> Array:
        return np.repeat(values, [block.unit.shape[1] for block in self.own_blocks])

    def _blocks(self, features: list[Feature], first: int) -> tuple[list[Array], list[Block]]:
        """The features' columns in their units, and their places from column `first` on."""
        tables, blocks = [], []
        for feature in features:
            columns = feature.columns(self.observations.signals)
            unit = self._unit(feature, columns)
            tables.append(columns * unit)
            blocks.append(Block(feature, slice(first, first + unit.shape[1]), unit))
            first += unit.shape[1]
        return tables, blocks

    def _unit(self, feature: Feature, columns: Array) -> Array:
        """Small columns are not scaled up: slow motion is no reason to expect strong friction."""
        power = np.mean(columns**2, axis=0)
        if not feature.positive:  # the columns act together
            power = np.broadcast_to(power.sum(axis=1, keepdims=True), power.shape)
        unit = feature.size * self.size[:, None] / np.sqrt(np.maximum(power, 1))
        if feature.shared:  # the weakest joint that it acts on sets the size
            weakest = np.min(unit, axis=0, where=columns.any(axis=0), initial=unit.max())
            return np.broadcast_to(weakest, unit.shape)
        return unit


def _candidates(observations: Observations) -> list[Feature]:
    """A log has no repeated motion, and its torques are those that the joints received."""
    logged = observations.data.logged
    kinds = [kind for kind in FEATURES if not (logged and (kind.nuisance or kind.reads_torque))]
    return [feature for kind in kinds for feature in kind.candidates(observations.signals)]


def _usual_torque(signals: Signals, urdf: RigidBody) -> Array:
    """The root mean square (n,). A joint with no motor has only its inertia's torque to go by."""
    inertial = np.diagonal(urdf.mass_matrix(signals.q[:1])[0]) * rms(signals.ddq)
    size = np.where(urdf.robot.driven, rms(signals.u), inertial)
    return np.maximum(size, LEAST_TORQUE * size.max() + 1e-9)


def _earlier_sessions(observations: Observations) -> list[Array]:
    """The rows of each session but the newest, whose arm is the one that the model describes."""
    session = observations.of_records("session")
    newest_first = sorted(set(session.tolist()), key=lambda number: (number > 0, -number))
    earlier = newest_first[1:]
    sets = [[number] for number in earlier[: MOST_SESSIONS - 1]] + [earlier[MOST_SESSIONS - 1 :]]
    return [np.isin(session, numbers) for numbers in sets if numbers]
