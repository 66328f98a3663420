"""What a joint may feel besides rigid links. The evidence decides which of these it does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..policy import Array
from ..robot import Robot
from .rigid_body import own_inertia
from .signals import Signals

PERTURBATION = 1e-6
ROTOR = 0  # the first effect's one column is the rotor's inertia


@dataclass(frozen=True)
class Effect:
    """Torques that are linear in unknown weights, one set a joint."""

    name: str
    reads: tuple[str, ...]  # signals, in the order of the arguments of `features`
    features: Callable[..., Array]  # (..., steps, n) each -> (..., steps, n, k)
    expected: float = 0.03  # its size before any data, as a share of the joint's torque
    coupled: bool = False  # a joint's features depend on other joints
    flexible: bool = False  # it can take any shape, so it holds only near the data

    def columns(self, signals: Signals) -> Array:
        return self.features(*(signals[name] for name in self.reads))

    def linearize(self, weights: Array, signals: Signals) -> tuple[Array, Signals]:
        """For weights (n, k): the torques (steps, n), and Jacobians (steps, n, n) by signal."""

        def torques(changed: Signals) -> Array:
            return np.einsum("...nk,nk->...n", self.columns(signals | changed), weights)

        torque, axes, jacobians = torques({}), np.eye(len(weights)), {}
        for name in self.reads:
            nudge = PERTURBATION * (axes[:, None] if self.coupled else 1)
            slope = (torques({name: signals[name] + nudge}) - torque) / PERTURBATION
            jacobians[name] = slope.transpose(1, 2, 0) if self.coupled else slope[..., None] * axes
        return torque, jacobians


def effects(robot: Robot, seen: Signals, sweep: float) -> list[Effect]:
    """The candidates, laid out over the signals seen. Forces act for `sweep` seconds of a step."""
    driven = robot.driven[:, None]
    others = 1 - np.eye(robot.n)

    candidates = [
        Effect("rotor", ("ddq",), lambda ddq: ddq[..., None] * driven, 1.0),
        Effect("viscous", ("dq",), lambda dq: dq[..., None], 0.3),
        Effect("coulomb", ("dq", "ddq"), _friction(sweep, 0.1), 0.3),
        Effect("stiff coulomb", ("dq", "ddq"), _stiff_friction(sweep, 0.1), 0.03),
        Effect("sharp coulomb", ("dq", "ddq"), _friction(sweep, 0.025), 0.2),
        Effect("dry friction", ("dq", "ddq"), _friction(sweep, 0.005), 0.2),
        Effect("offset", ("q",), lambda q: np.ones_like(q)[..., None], 0.1),
        Effect("lag", ("u", "previous", "older"), _lag),
        Effect("coupled inertia", ("ddq",), lambda ddq: ddq[..., None, :] * others, 0.01, True),
        Effect("coupled motors", ("u",), lambda u: u[..., None, :] * others * driven, 0.01, True),
        Effect("state", ("q", "dq"), _joint_bumps(seen["q"], seen["dq"]), 0.01, True, True),
        Effect("pose", ("q",), _joint_bumps(seen["q"]), 0.03, True, True),
    ]
    for name, counts in (("q", (4, 10, 24)), ("dq", (4, 12)), ("time", (12,))):
        for count in counts:
            expected = 0.1 / count**0.5 if name != "time" else 0.01
            candidates.append(
                Effect(
                    f"{name}/{count}", (name,), _bumps(seen[name], count), expected, flexible=True
                )
            )
    candidates.append(Effect("motor curve", ("u",), _motor_curve(seen["u"]), 0.01))
    if robot.m < robot.n:
        candidates.append(Effect("free joint", ("q", "dq", "ddq"), _free(robot, seen), 3.0, True))
    return candidates


def _friction(sweep: float, width: float) -> Callable[[Array, Array], Array]:
    """The mean of tanh(dq / width) over a step in which dq changes evenly."""

    def features(dq: Array, ddq: Array) -> Array:
        middle, half = dq / width, np.hypot(sweep * ddq / (2 * width), 1e-3)
        ends = np.stack([middle + half, middle - half])
        log_cosh = np.logaddexp(ends, -ends)
        return ((log_cosh[0] - log_cosh[1]) / (2 * half))[..., None]

    return features


def _stiff_friction(sweep: float, width: float) -> Callable[[Array, Array], Array]:
    """What changes where friction is so strong that it bends dq within a step to an exponential."""
    nodes, stiffnesses = (np.arange(6) + 0.5) / 6, np.array([2.0, 6.0])

    def features(dq: Array, ddq: Array) -> Array:
        change = (sweep * ddq / width)[..., None]
        first = dq[..., None] / width - change / 2
        straight = np.tanh(first + change * nodes)
        rates = np.multiply.outer(1 - (straight**2).mean(axis=-1), stiffnesses)[..., None] + 1e-3
        bent = first[..., None] + change[..., None] * np.expm1(-rates * nodes) / np.expm1(-rates)
        return (np.tanh(bent) - straight[..., None, :]).mean(axis=-1)

    return features


def _lag(u: Array, previous: Array, older: Array) -> Array:
    return np.stack([u - previous, previous - older], axis=-1)


def _bumps(seen: Array, count: int) -> Callable[[Array], Array]:
    """A Gaussian process on one signal of the joint itself, over a little more than was seen."""
    low, high = seen.min(axis=0), seen.max(axis=0)
    span = np.maximum(high - low, 0.1)[:, None]
    centres = (low + high)[:, None] / 2 + span * np.linspace(-0.7, 0.7, count)
    width = 1.3 * 1.4 * span / (count - 1)
    return lambda value: np.exp(-0.5 * np.minimum(((value[..., None] - centres) / width) ** 2, 50))


def _joint_bumps(*seen: Array, count: int = 20) -> Callable[..., Array]:
    """A Gaussian process on the whole state, centred on states that were visited."""
    states = np.hstack(seen)
    width = np.maximum(states.std(axis=0), 0.1) * np.sqrt(states.shape[1])
    centres = states[np.linspace(0, len(states) - 1, count).astype(int)] / width

    def features(*signals: Array) -> Array:
        x = np.concatenate(np.broadcast_arrays(*signals), axis=-1) / width
        distances = (x**2).sum(-1)[..., None] - 2 * x @ centres.T + (centres**2).sum(-1)
        return np.broadcast_to(
            np.exp(-distances)[..., None, :], (*x.shape[:-1], seen[0].shape[1], count)
        )

    return features


def _motor_curve(seen: Array) -> Callable[[Array], Array]:
    """Dead bands and sagging gain. What is linear in u is taken out, or u would explain itself."""
    size = np.sqrt(np.mean(seen**2, axis=0)) + 1e-9

    def curves(u: Array) -> Array:
        return np.stack([np.tanh(6 * u / size), np.tanh(2 * u / size), u * np.abs(u) / size**2], -1)

    slopes = np.mean(curves(seen) * seen[..., None], axis=0) / size[:, None] ** 2
    return lambda u: curves(u) - u[..., None] * slopes


def _free(robot: Robot, seen: Signals) -> Callable[[Array, Array, Array], Array]:
    """A joint with no motor has no torque to explain, so the links explain its acceleration."""
    free = 1 - robot.driven[:, None]
    own = own_inertia(robot, seen["q"].mean(axis=0))

    def features(q: Array, dq: Array, ddq: Array) -> Array:
        q, dq, ddq = np.broadcast_arrays(q, dq, ddq)
        return free * (robot.regressor(q, dq, ddq, gravity=True) - ddq[..., None] * own)

    return features
