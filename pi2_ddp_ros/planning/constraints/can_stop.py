"""Staying inside the envelope, so that the guard lets the plan through."""

from functools import cached_property

import numpy as np

from ...policy import Array
from ...safety.braking import BrakingModel
from ...safety.envelope import Outlook
from .constraint import Candidate, Constraint, Slack
from .distance import required_distances

NUDGE = 1e-6  # of each entry of z, for the outlook's finite differences


class CanStop(Constraint):
    """The guard's own test of each step, with the margins half way from the guard's to the plan's.

    The values are those that the guard finds if the arm moves as planned. The Jacobian takes the
    braking model as frozen.
    """

    name = "room to brake"
    tolerance = 0.02  # the guard would step in, which is safe

    @cached_property
    def required(self) -> Array:
        """(N+1, k) distances."""
        guards = self.envelope.least_distances(self.task.start[: self.arm.robot.n])
        return (guards + required_distances(self.envelope, self.task, self.margins)) / 2

    def linearize(self, motion: Candidate) -> list[Slack]:
        envelope = self.envelope
        model = envelope.braking_model(np.hstack([motion.q, motion.dq]))
        values, jacobians = self._as_the_guard_sees_it(motion, model)
        # Row 0 is the motion itself, and each further row has one entry of z nudged.
        nudges = NUDGE * np.r_[np.zeros((1, motion.size)), np.eye(motion.size)]
        pairs = zip(values, jacobians, strict=True)
        nudged = envelope.outlook(model, *(v + np.moveaxis(J @ nudges.T, -1, 0) for v, J in pairs))
        return [self._speeds(nudged), *self._distances(nudged)]

    def values(self, motion: Candidate) -> list[Array]:
        envelope = self.envelope
        model = envelope.braking_model(np.hstack([motion.q, motion.dq]))
        outlook = envelope.outlook(model, *self._as_the_guard_sees_it(motion, model)[0])
        distances = envelope.distances(outlook.checkpoints) - envelope.distance_deviation(outlook)
        speeds = envelope.speed_slack(outlook, self.margins.velocity)
        return [speeds[:-1], *(distances - self.required)[:, :-1, envelope.braked]]

    def _as_the_guard_sees_it(
        self, motion: Candidate, model: BrakingModel
    ) -> tuple[list[Array], list[Array]]:
        """The state, the expected acceleration and the change of torque, and their Jacobians."""
        envelope, dt = self.envelope, self.task.dt
        # The guard goes by what it measured over its window: so many steps, before the start too.
        window = max(round(envelope.window / dt), 1)
        then = np.maximum(np.arange(len(motion.q)) - window, 0)
        impulse = np.cumsum(motion.previous_torque, axis=0)
        last_torque = (impulse - impulse[then]) / window
        last_ddq = (motion.dq - motion.dq[then]) / (window * dt)
        effect = model.acceleration(motion.torque) - model[then].acceleration(last_torque)
        # A latency makes that measurement older, and the torque has changed for longer since.
        age = (window + 1) / 2
        growth = 1 + envelope.latency / (age * dt)
        x = np.hstack([motion.q, motion.dq])
        values = [x, last_ddq + growth * effect, growth * (motion.torque - last_torque)]

        # A stage reaches back one step, so the steps before that are taken to move alike.
        change_by_z = growth * age * (motion.torque_by_z - motion.previous_torque_by_z)
        last_ddq_by_z = (motion.dq_by_z - motion.previous_dq_by_z) / dt
        x_by_z = np.r_[motion.q_by_z, motion.dq_by_z]
        ddq_by_z = last_ddq_by_z + model.mobility @ change_by_z
        return values, [x_by_z[None], ddq_by_z, change_by_z[None]]

    def _speeds(self, nudged: Outlook) -> Slack:
        slack = self.envelope.speed_slack(nudged, self.margins.velocity)
        return Slack.of_steps(slack[0], _slopes(slack))

    def _distances(self, nudged: Outlook) -> list[Slack]:
        envelope, braked, slacks = self.envelope, self.envelope.braked, []
        deviation = envelope.distance_deviation(nudged)
        deviation_by_z = _slopes(deviation)
        at_checkpoints = envelope.linearize_distances(nudged.checkpoints[:, 0])
        for checkpoints, distances, by_q in zip(nudged.checkpoints, *at_checkpoints, strict=True):
            slack = distances - deviation[0] - self.required
            by_z = by_q @ _slopes(checkpoints) - deviation_by_z
            slacks.append(Slack.of_steps(slack[:, braked], by_z[:, braked]))
        return slacks


def _slopes(nudged: Array) -> Array:
    """From values (1 + z, N, k) to their Jacobian (N, k, z)."""
    return np.moveaxis(nudged[1:] - nudged[0], 0, -1) / NUDGE
