"""How an arm answers its commands, as commissioning measured it."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .envelope import Envelope
from .guard import Guard
from .response_model import Bodies, Parameters, ResponseModel

DAMPING = 1.6  # twice the damping ratio of a holding feedback
FASTEST = 20.0  # rad/s; no arm needs a stiffer holding feedback
PHASE = 0.25  # rad that the loop's lag may cost at its bandwidth: stable at thrice the gain
BELOW_RESONANCE = 0.1  # of the resonance, where feedback cannot outweigh a spring's own damping
WIND_UP_MARGIN = 2.0  # play, fitted as a spring, winds up more than that under a small torque
MEASURED = 2.5  # standard deviations; less is from a joint that barely broke free
ANSWERED = 1.5  # standard deviations; a motor that nothing is known of is less sure than that


@dataclass(frozen=True, eq=False)
class Response:
    """Torques here are commands: what the controller must send, whatever the motors make of it."""

    delay: float  # s from a command to its torque, on average; a motor's lag is part of it
    velocity_lag: float  # s, the time constant of the filter on the velocities
    lean: float  # as in `Sensors`
    resonance: float  # rad/s, of the links on their joints' springs; inf if they are rigid
    bandwidth: float  # rad/s that a PD feedback on the measured state may have
    observer_bandwidth: float  # rad/s, above which positions show noise rather than torque
    boldness: float  # what exploration is multiplied by: 1, and less after an abort
    gain: Array  # (m,) the acceleration that a command gives, over what the URDF predicts
    gain_std: Array  # (m,)
    torque_rate: Array  # (m,) N·m/s; inf if no limit showed
    load: Array  # (m,) what holds the arm at the start, such as the weight of a payload
    friction: Array  # (m,) dry
    noise: Array  # (2n,) standard deviations of the sensors
    parameters: Array  # of the model

    @property
    def latency(self) -> float:
        """From a motion to the links' answer to it, s, without the controller's own step."""
        return self.delay + self.velocity_lag + 1 / self.resonance

    @property
    def answers(self) -> Array:
        """(m,) whether each motor was seen to move its joint the right way."""
        return self.gain > ANSWERED * self.gain_std

    @property
    def measured(self) -> Array:
        """(m,) whether each motor moved its joint enough to show its gain and its friction."""
        return self.gain > MEASURED * self.gain_std

    def model(self, arm: Arm) -> ResponseModel:
        parameters = Parameters.of(self.parameters, arm.robot.n, arm.robot.m)
        return ResponseModel(Bodies(arm), parameters)

    def envelope(self, arm: Arm, period: float) -> Envelope:
        """What the guard enforces on this arm, and so what a plan must stay within."""
        return Envelope(arm, period, self.latency, self.model(arm))

    def guard(self, arm: Arm, period: float) -> Guard:
        return Guard(arm, period, self.latency, self.model(arm))

    def holding_gains(self, arm: Arm, q: Array) -> Array:
        """A PD feedback (..., m, 2n) at positions (..., n). It leaves passive joints free."""
        inertia = self.model(arm).inertia(q) * arm.robot.driven
        return pd_gains(self.bandwidth, inertia)

    def wind_up(self, arm: Arm, u: Array) -> Array:
        """How far the encoders (N+1, n) may lead the links under commands (N, m), at most."""
        compliance = Parameters.of(self.parameters, arm.robot.n, arm.robot.m).compliance
        if np.isinf(self.resonance):
            compliance = 0 * compliance
        held = np.vstack([0 * u[:1], u])  # in the step before each state
        return WIND_UP_MARGIN * (held * np.maximum(compliance, 0)) @ arm.robot.selection.T

    def softened(self) -> Response:
        """What to go on with after a rollout was aborted."""
        return replace(self, bandwidth=self.bandwidth / 2, boldness=self.boldness / 2)

    def vector(self) -> Array:
        """All fields in a row, for messages and files."""
        return np.hstack([getattr(self, field.name) for field in fields(self)])

    @classmethod
    def of(cls, vector: Array, n: int, m: int) -> Response:
        """The reverse of `vector`. Raise ValueError unless it fits an arm of this size."""
        sizes = [7, m, m, m, m, m, 2 * n, 2 * m + 7 * n + 5]
        if len(vector) != sum(sizes) or np.isnan(vector).any():
            raise ValueError(f"expected a response of {sum(sizes)} numbers, found {len(vector)}")
        scalars, *arrays = np.split(np.array(vector, float), np.cumsum(sizes[:-1]))
        return cls(*scalars.tolist(), *arrays)


def pd_gains(bandwidth: float, inertia: Array) -> Array:
    """The gains (..., m, 2n) of this bandwidth (rad/s) on an inertia (..., m, n)."""
    return -bandwidth * np.concatenate([bandwidth * inertia, DAMPING * inertia], axis=-1)


def safe_bandwidth(dt: float, lag: float, resonance: float) -> float:
    """The bandwidth (rad/s) of a PD feedback that runs every dt, and acts `lag` seconds late."""
    return min(FASTEST, PHASE / (dt + lag), BELOW_RESONANCE * resonance)
