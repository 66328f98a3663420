"""The joints' stops and the clearances."""

from functools import cached_property

import numpy as np

from ...policy import Array
from ...robot.margins import PLAN, SHARE_OF_ROOM, Margins
from ...safety.envelope import Envelope
from ...task.task import Task
from .constraint import Candidate, Constraint, Slack


class Distance(Constraint):
    name = "clear of the joints' stops and of all that the arm could touch"

    @cached_property
    def required(self) -> Array:
        return required_distances(self.envelope, self.task, self.margins)

    def linearize(self, motion: Candidate) -> list[Slack]:
        distances, by_q = self.envelope.linearize_distances(motion.q)
        return [Slack.of_states(distances - self.required, by_q @ motion.q_by_z)]

    def values(self, motion: Candidate) -> list[Array]:
        return [self.envelope.distances(motion.q[1:]) - self.required[1:]]


def required_distances(envelope: Envelope, task: Task, margins: Margins) -> Array:
    """The margin (N+1, k) of each of the envelope's distances, as far as this task has room."""
    n, stops = envelope.arm.robot.n, len(envelope.stop_joints)
    at_start, at_goal = (envelope.distances_at(x[:n]) for x in (task.start, task.goal))
    wanted, least = (envelope.distance_margins(each) for each in (margins, PLAN))
    required = np.minimum(wanted, np.maximum(SHARE_OF_ROOM * at_goal, least))
    # Links that are close at the start may be unable to part.
    close = np.maximum(SHARE_OF_ROOM * at_start, envelope.least_distances(task.start[:n]))
    required[stops:] = np.minimum(required, close)[stops:]
    # A start inside a margin is no fault of the plan, which has half its time to leave it.
    phase = np.minimum(2 * np.pi * np.arange(task.steps + 1) / task.arrival, np.pi)
    fading = (1 + np.cos(phase)) / 2
    return required - np.outer(fading, np.maximum(required - at_start, 0))
