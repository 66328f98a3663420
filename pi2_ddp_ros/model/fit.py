"""Fitting torque = rigid links + effects to the remembered rollouts."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_banded

from ..policy import Array
from ..robot import Robot
from ..robot.arm import Arm
from .data_set import DataSet, Record
from .effects import ROTOR, Effect, effects
from .regression import Data, Posterior, Prior, regress
from .rigid_body import Links, RigidBody
from .signals import Signals, Stepping

USUAL = 0.3  # effects expected to be this large need no more evidence than the links do
NEAR_REST = 0.02  # rad/s
NOISY = 0.01  # sensor noise in the accelerations, as a share of them
NOISE_MEMORY = 0.08  # s


@dataclass(frozen=True)
class Part:
    effect: Effect
    weights: Array  # (n, k)
    share: float  # of the torque, at the joint where that is largest


@dataclass(frozen=True)
class ArmModel:
    stepping: Stepping
    rigid: RigidBody
    links: Links
    parts: dict[str, Part]
    size: Array  # (n,) the root mean square drive, which is the posterior's unit
    posterior: Posterior


def drive(robot: Robot, signals: Signals) -> Array:
    """What is to be explained: a motor's torque, and a free joint's acceleration."""
    return signals["u"] + (1 - robot.driven) * signals["ddq"]


def identify(arm: Arm, data: DataSet, urdf_prior: bool) -> ArmModel:
    """No mass or inertia of the URDF enters, unless it is asked for as the prior."""
    records = list(data.records)
    dt = records[-1].dt
    robot, stepping = arm.robot, Stepping.fit(records)
    each = [stepping.signals(robot, record.motion, record.dt) for record in records]
    seen = {name: np.concatenate([signals[name] for signals in each]) for name in each[0]}
    size = np.sqrt(np.mean(drive(robot, seen) ** 2, axis=0)) + 1e-9
    rigid, candidates = RigidBody(robot), effects(robot, seen, 2 * stepping.middle * dt)
    blocks = [effect.columns(seen) for effect in candidates]
    effect_of = np.repeat(np.arange(len(blocks)), [block.shape[-1] for block in blocks])
    own, links = slice(0, len(effect_of)), slice(len(effect_of), -1)
    columns = [*blocks, rigid.columns(seen), drive(robot, seen)[..., None]]
    table = np.concatenate(columns, axis=-1) / size[:, None]

    inertia, mean = np.zeros((2, *table.shape[1:]))
    inertia[:, ROTOR], inertia[:, links] = 1, rigid.inertia_columns(seen["q"].mean(axis=0))
    inertia *= (robot.driven / size)[:, None]
    if urdf_prior:
        mean[:, ROTOR], mean[:, links] = (
            robot.model.armature[robot.from_model],
            rigid.urdf_weights(),
        )
        table[..., -1] -= (table * mean).sum(axis=-1)
        inertia[:, -1] -= (inertia * mean).sum(axis=-1)

    # Priors say only how much of the torque each group may explain, so they suit any arm.
    power = np.mean(table**2, axis=0)
    expected = np.array([effect.expected for effect in candidates])[effect_of]
    own_power = power[:, own] @ (effect_of[:, None] == effect_of) + 1e-6 / size[:, None] ** 2
    link_power = np.bincount(rigid.groups, power[:, links].sum(axis=0))[rigid.groups] + 1e-3
    weighty = rigid.groups >= robot.n
    link_expected = np.where(weighty, 0.03, 0.3 if urdf_prior else 1.0)
    posterior = regress(
        _data(table, inertia, records, seen, stepping, dt),
        Prior(expected**2 / own_power, effect_of, expected < USUAL),
        Prior(link_expected**2 / link_power, rigid.groups, weighty),
    )

    parts = {}
    for i, (effect, block) in enumerate(zip(candidates, blocks, strict=True)):
        weights = (mean[:, own] + posterior.own)[:, effect_of == i]
        shares = np.sqrt(np.mean((block * weights).sum(axis=-1) ** 2, axis=0)) / size
        parts[effect.name] = Part(effect, weights, float(shares.max()))
    return ArmModel(
        stepping, rigid, rigid.links(mean[0, links] + posterior.shared), parts, size, posterior
    )


def _data(
    table: Array,
    inertia: Array,
    records: list[Record],
    seen: Signals,
    stepping: Stepping,
    dt: float,
) -> Data:
    lengths, spread = [len(record.motion.u) for record in records], seen["ddq"].std(axis=0) + 1e-9
    noisy = np.median(stepping.sensor_noise[len(spread) :] / dt / spread) > NOISY
    rows = _whitened(table, lengths, noisy * np.exp(-dt / NOISE_MEMORY))
    weight = np.repeat([record.weight for record in records], lengths)
    # Friction near rest is where any model is at its worst.
    near_rest = np.abs(seen["dq"]) < NEAR_REST + dt * np.abs(seen["ddq"]) / 2
    return Data(rows, weight, near_rest.T, inertia, most_inertia=1 / spread)


def _whitened(table: Array, lengths: list[int], keep: float) -> Array:
    """From (rows, n, k) to (n, rows, k), as leaky sums within each rollout.

    Differencing noisy velocities makes errors that such a sum undoes.
    """
    if keep:
        bands = np.array([[1.0], [-keep]]).repeat(len(table), axis=1)
        bands[1, np.cumsum(lengths) - 1] = 0
        table = solve_banded((1, 0), bands, table.reshape(len(table), -1)).reshape(table.shape)
    return table.transpose(1, 0, 2)
