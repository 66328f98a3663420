"""Telling the tool's force from the arm's own dynamics, with or without a sensor.

Steps in the air show all that the URDF lacks. In contact the force is unknown, but it has three
dimensions and the torques have n, so these steps still show a part. A sensor is the force's prior.
It is read once a step, so it misses brief impacts, but the joints feel their whole impulse.
Which steps have a force that the prior does not explain is found by turns with the arm's errors.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...policy import Array
from ...robot.arm import Arm
from ..data_set import Record
from ..dynamics import Motion
from .residuals import Residuals, smoothed

UNLOADED_WAY = 0.01  # m from its start, in which the tool is first taken to touch nothing
UNKNOWN, NOTHING = 100.0, 0.01  # N, the standard deviations of such forces
SIGNIFICANT = 16.0  # χ² of a force's 3 components, which noise passes once in 1000 steps
FIRST_NOISE, LEAST_NOISE = 0.005, 0.001  # of the effort limit
FRICTION_SCATTER = 0.05  # of dry friction, from one place to the next
FRICTION_SPREAD = 1.5  # times, between like joints of one arm
CHATTER_TIME = 0.06  # s, over which the roughness of a sensor's readings is taken
ALIKE_ROWS = 5.0  # a model's errors are slow, so that so many rows say no more than one
MOST_ROWS = 200  # of a rollout, which bounds the time of a fit
ROUNDS = 4


@dataclass(frozen=True)
class Belief:
    """In the tool's force, at each sample (T, ...) but the last, before the torques are seen."""

    mean: Array  # (T, 3)
    std: Array  # (T,)
    suspect: Array  # (T,) bool: the force is taken as unknown, until the arm is known better
    certain: bool = False  # the torques cannot overrule it

    @classmethod
    def from_sensor(cls, readings: Array, dt: float) -> Belief:
        """From readings (T+1, 3). Where they are rough, they are noisy or the contact chatters."""
        bends = np.diff(np.pad(readings, ((1, 0), (0, 0)), "edge"), 2, axis=0)
        variance = np.mean(bends**2, axis=1) / 6  # a second difference has 6 times the noise's
        std = np.sqrt(smoothed(variance, dt, CHATTER_TIME) + NOTHING**2)
        return cls(smoothed(readings, dt)[:-1], std, np.zeros(len(std), bool))

    @classmethod
    def without_sensor(cls, tool: Array, loaded: Array) -> Belief:
        """From the tool's positions (T, 3), and where (T,) it was meant to exert a force."""
        furthest = np.maximum.accumulate(np.linalg.norm(tool - tool[0], axis=1))
        return cls(0 * tool, np.where(loaded, UNKNOWN, NOTHING), furthest > UNLOADED_WAY)

    @classmethod
    def in_the_air(cls, steps: int) -> Belief:
        return cls(np.zeros((steps, 3)), np.full(steps, NOTHING), np.zeros(steps, bool), True)


@dataclass(frozen=True)
class Estimate:
    """Of the tool's force, at each sample of one rollout but the last."""

    force: Array  # (T, 3) N
    covariance: Array  # (T, 3, 3) N²

    def std(self, directions: Array) -> Array:
        """(T,) along unit directions (T, 3) or (3,)."""
        along = np.sum(self.covariance * directions[..., None, :], axis=-1)
        return np.sqrt(np.sum(along * directions, axis=-1))


def estimate_forces(arm: Arm, rollouts: Sequence[tuple[Residuals, Belief]]) -> list[Estimate]:
    """For each of the rollouts of one arm with one payload."""
    effort, n, first = arm.robot.limits.effort, arm.robot.n, rollouts[0][0]
    noise, friction = FIRST_NOISE * effort, first.friction_std
    prior_std = np.ones(first.columns.shape[-1])
    splits = [_Split(each, belief, belief.suspect, noise, friction) for each, belief in rollouts]
    for _ in range(ROUNDS):
        theta, covariance = _posterior(splits, prior_std)
        friction = first.friction_std * np.sqrt(theta[:n] ** 2 + covariance.diagonal()[:n])
        likely = np.minimum(_like_the_others(friction, effort), first.friction_std)
        prior_std[: first.of_joints] = np.resize(likely / first.friction_std, first.of_joints)
        friction = np.minimum(friction, np.maximum(likely, first.friction_std * np.abs(theta[:n])))
        least = LEAST_NOISE * effort + FRICTION_SCATTER * friction
        noise = np.maximum(_scatter(splits, theta), least)
        splits = [split.revised(theta, noise, friction) for split in splits]
    return [split.estimate(theta, covariance) for split in splits]


def without_force(arm: Arm, record: Record, force: Array) -> Record:
    """As if the arm had been sent only the torques that the tool's force (T, 3) did not take."""
    x, u = record.motion.x, record.motion.u.copy()
    u[:, 2 * arm.robot.n :] -= torques_for(arm, x, np.r_[force, force[-1:]])
    return replace(record, motion=Motion(x, u))


def torques_for(arm: Arm, x: Array, force: Array) -> Array:
    """What each step (T, n) of a motion (T+1, 2n) takes for the tool to exert a force (T+1, 3)."""
    jacobian, _ = arm.kinematics.jacobian(x[:, : arm.robot.n])
    torques = np.einsum("jkn,jk->jn", jacobian, force)
    return (torques[:-1] + torques[1:]) / 2


class _Split:
    """Splits each step's torques into the part that a force at the tool explains, and the rest."""

    def __init__(
        self, rollout: Residuals, belief: Belief, unknown: Array, noise: Array, friction: Array
    ) -> None:
        self.rollout, self.belief, jacobian = rollout, belief, rollout.jacobian
        self.torque = rollout.torque - np.einsum("jkn,jk->jn", jacobian, belief.mean)
        self.weights = 1 / (noise**2 + (friction * rollout.standing) ** 2)  # (T, n)
        self.weighted = jacobian * self.weights[:, None]
        prior = np.eye(3) / np.where(unknown, UNKNOWN, belief.std)[:, None, None] ** 2
        self.covariance = np.linalg.inv(self.weighted @ jacobian.swapaxes(1, 2) + prior)
        self.gain = self.covariance @ self.weighted  # (T, 3, n) from torques to a force

    def left(self, theta: Array) -> Array:
        """The torques (T, n) that neither the arm nor the believed force explains."""
        return self.torque - self.rollout.columns @ theta

    def surplus(self, theta: Array) -> Array:
        """The force (T, 3) beyond the believed one."""
        return np.einsum("jkn,jn->jk", self.gain, self.left(theta))

    def revised(self, theta: Array, noise: Array, friction: Array) -> _Split:
        """With an unknown force wherever the torques refute the belief, and at the neighbours."""
        from scipy.ndimage import binary_dilation  # slow to import

        belief = self.belief
        open_minded = _Split(self.rollout, belief, np.array(True), noise, friction)
        surplus = open_minded.surplus(theta)[..., None]
        spread = open_minded.covariance + belief.std[:, None, None] ** 2 * np.eye(3)
        refuted = np.sum(surplus * np.linalg.solve(spread, surplus), axis=(1, 2)) > SIGNIFICANT
        unknown = binary_dilation(refuted, iterations=2) & (not belief.certain)
        return _Split(self.rollout, belief, unknown, noise, friction)

    def estimate(self, theta: Array, covariance: Array) -> Estimate:
        by_theta = self.gain @ self.rollout.columns
        of_arm = by_theta @ covariance @ by_theta.swapaxes(1, 2)
        return Estimate(self.belief.mean + self.surplus(theta), self.covariance + of_arm)


def _like_the_others(friction: Array, effort: Array) -> Array:
    """The friction (n,) to expect of each joint, given the most that each may have.

    A joint that has hardly moved has not shown its own. It has about that of a like or weaker one,
    in proportion to their torques.
    """
    scaled = friction * np.maximum(effort[:, None] / effort, 1)
    no_stronger = effort <= effort[:, None]
    return (
        FRICTION_SPREAD * np.where(no_stronger, scaled, np.inf).min(axis=1) + LEAST_NOISE * effort
    )


def _posterior(splits: Sequence[_Split], prior_std: Array) -> tuple[Array, Array]:
    """The mean and the covariance of θ, with the forces integrated out."""
    size = len(prior_std)
    precision, pull = np.diag(prior_std**-2), np.zeros(size)
    for split in splits:
        rows = slice(None, None, 1 + len(split.torque) // MOST_ROWS)
        columns = split.rollout.columns[rows]
        by_force = split.weighted[rows].swapaxes(1, 2) @ (split.gain[rows] @ columns)
        weighted = (split.weights[rows, :, None] * columns - by_force).reshape(-1, size)
        precision += weighted.T @ columns.reshape(-1, size) / ALIKE_ROWS
        pull += weighted.T @ split.torque[rows].ravel() / ALIKE_ROWS
    covariance = np.linalg.inv(precision)
    return covariance @ pull, covariance


def _scatter(splits: Sequence[_Split], theta: Array) -> Array:
    """The root mean square (n,) of what nothing explains, where each joint moves."""
    squares, freedom = 0.0, 1.0
    for split in splits:
        jacobian, moving = split.rollout.jacobian, split.rollout.standing < FRICTION_SCATTER
        errors = split.left(theta) - np.einsum("jkn,jk->jn", jacobian, split.surplus(theta))
        leverage = np.einsum("jkn,jkn->jn", jacobian, split.gain)
        squares += np.sum(moving * errors**2, axis=0)
        freedom += np.sum(moving * (1 - leverage), axis=0)
    return np.sqrt(squares / freedom)
