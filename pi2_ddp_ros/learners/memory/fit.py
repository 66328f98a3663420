"""Fitting torque = rigid links + effects to the remembered rollouts."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_banded

from ...policy import Array
from ...problem import Problem
from ...robot import Robot
from .effects import Effect, effects
from .regression import Block, Posterior, regress
from .rigid_body import Links, RigidBody
from .signals import Record, Signals, Stepping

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
class Fit:
    stepping: Stepping
    rigid: RigidBody
    links: Links
    parts: dict[str, Part]
    size: Array  # (n,) the root mean square drive, which is the posterior's unit
    posterior: Posterior


def drive(robot: Robot, signals: Signals) -> Array:
    """What is to be explained: a motor's torque, and a free joint's acceleration."""
    return signals["u"] + (1 - robot.driven) * signals["ddq"]


def fit(problem: Problem, records: list[Record], urdf_prior: bool) -> Fit:
    """No mass or inertia of the URDF enters, unless it is asked for as the prior."""
    robot, stepping = problem.robot, Stepping.fit(records)
    each = [stepping.signals(robot, record.motion, record.dt) for record in records]
    seen = {name: np.concatenate([signals[name] for signals in each]) for name in each[0]}
    size = np.sqrt(np.mean(drive(robot, seen) ** 2, axis=0)) + 1e-9
    rigid, candidates = RigidBody(robot), effects(robot, seen, 2 * stepping.middle * problem.dt)
    link_columns = rigid.columns(seen) / size[:, None]
    effect_columns = [effect.columns(seen) / size[:, None] for effect in candidates]
    effect_of = np.repeat(np.arange(len(candidates)), [c.shape[-1] for c in effect_columns])
    own_columns = np.concatenate(effect_columns, axis=-1)

    link_weights, own_weights = np.zeros(len(rigid.groups)), np.zeros(own_columns.shape[1:])
    if urdf_prior:
        link_weights = rigid.urdf_weights()
        own_weights[:, 0] = robot.model.armature[robot.from_model]
    target = drive(robot, seen) / size - link_columns @ link_weights
    target -= (own_columns * own_weights).sum(axis=-1)

    # Priors say only how much of the torque each group may explain, so they suit any arm.
    link_power = np.bincount(rigid.groups, np.mean(link_columns**2, axis=0).sum(axis=0))
    link_variance = np.repeat([0.3 if urdf_prior else 1.0, 0.03], robot.n) ** 2 / (
        link_power + 1e-3
    )
    own_power = np.stack([np.mean(c**2, axis=0).sum(axis=-1) for c in effect_columns], axis=1)
    expected = np.array([effect.expected for effect in candidates])
    own_variance = expected**2 / (own_power + 1e-6 / size[:, None] ** 2)

    lengths = [len(record.motion.u) for record in records]
    noise = stepping.sensor_noise[robot.n :] / problem.dt
    noisy = np.median(noise / (seen["ddq"].std(axis=0) + 1e-9)) > NOISY
    link_rows, own_rows, target_rows = (
        _whitened(table, lengths, noisy * np.exp(-problem.dt / NOISE_MEMORY))
        for table in (link_columns, own_columns, target[..., None])
    )
    posterior = regress(
        Block(link_rows, rigid.groups, link_variance[rigid.groups], rigid.groups >= robot.n),
        Block(own_rows, effect_of, own_variance[:, effect_of], expected[effect_of] < USUAL),
        target_rows[..., 0],
        np.repeat([record.weight for record in records], lengths),
        # Friction near rest is where any model is at its worst.
        (np.abs(seen["dq"]) < NEAR_REST + problem.dt * np.abs(seen["ddq"]) / 2).T,
    )

    parts = {}
    for i, (effect, columns) in enumerate(zip(candidates, effect_columns, strict=True)):
        weights = (own_weights + posterior.own)[:, effect_of == i]
        share = np.sqrt(np.mean((columns * weights).sum(axis=-1) ** 2, axis=0)).max()
        parts[effect.name] = Part(effect, weights, float(share))
    return Fit(
        stepping, rigid, rigid.links(link_weights + posterior.shared), parts, size, posterior
    )


def _whitened(table: Array, lengths: list[int], keep: float) -> Array:
    """From (rows, n, k) to (n, rows, k), as leaky sums within each rollout.

    Differencing noisy velocities makes errors that such a sum undoes. Left in, they would make
    every inertia seem too small.
    """
    if keep:
        bands = np.array([[1.0], [-keep]]).repeat(len(table), axis=1)
        bands[1, np.cumsum(lengths) - 1] = 0
        table = solve_banded((1, 0), bands, table.reshape(len(table), -1)).reshape(table.shape)
    return table.transpose(1, 0, 2)
