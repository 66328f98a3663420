"""Feedback that makes the tool soft in the directions of contact, and leaves it stiff in others.

It takes a share of the servo's stiffness away, and never adds any. So the arm stays a passive
spring, and if the feedback comes late or not at all, the servo alone holds it.
"""

from collections.abc import Sequence

import numpy as np

from ...model.servo.residuals import smoothed
from ...policy import Array
from ...problem import Problem
from ...robot.collision.shapes import unit
from ...robot.compliance import RIGID, tool_compliance
from .touch import Touch

SOFTENING = 0.7  # the share of the stiffness that is taken away
FADING = 0.04  # s of the task, over which it goes and comes back
LASTING = 0.3  # s of the task for which a wall was felt. A brief one is better avoided, stiffly
COMMON = 0.2  # the share of the walls' normals from which a direction counts as one of contact


def soft_directions(problem: Problem, touches: Sequence[Touch]) -> Array:
    """The projectors (N+1, 3, 3) on the directions of contact."""
    from scipy.ndimage import minimum_filter1d  # slow to import

    contact = problem.task.contact
    normals = np.zeros((problem.steps + 1, 3, 3))
    for touch in touches:
        steps, walls = np.ceil(touch.places.times).astype(int), unit(touch.wall)
        np.add.at(normals, steps, walls[:, :, None] * walls[:, None, :] / touch.slowdown)
    normals[-1] += normals[-2]  # no force is told for the last state
    half = int(LASTING / problem.dt / 2)
    felt = np.trace(normals, axis1=1, axis2=2)
    lasted = minimum_filter1d(felt > 0, 2 * half + 1, mode="constant", origin=half)
    normals *= (lasted / np.maximum(felt, 1e-12))[:, None, None]

    pressing = (contact.wanted(np.arange(len(normals))) > 0)[:, None, None]
    spread = normals + pressing * np.outer(contact.direction, contact.direction)
    shares, directions = np.linalg.eigh(spread)
    return (directions * (shares > COMMON)[:, None, :]) @ directions.swapaxes(1, 2)


def yielding_gains(problem: Problem, x: Array, soft: Array) -> Array:
    """The gains (N, n, 2n) along a motion (N+1, 2n), given projectors (N+1, 3, 3)."""
    stiffness = problem.arm.interface.stiffness
    assert stiffness is not None
    jacobian = soft @ problem.kinematics.jacobian(x[:, : problem.robot.n])[0]
    of_tool = np.linalg.pinv(tool_compliance(jacobian, stiffness), RIGID, hermitian=True)
    gains = SOFTENING * jacobian.swapaxes(1, 2) @ of_tool @ jacobian
    gains = smoothed(gains, problem.dt, FADING)[:-1]
    return np.dstack([gains, 0 * gains])


def deflections(problem: Problem, x: Array, gains: Array) -> Array:
    """By how much (T+1, n, 3) each newton on the tool moves each joint, under these gains."""
    n, stiffness = problem.robot.n, problem.arm.interface.stiffness
    assert stiffness is not None
    remaining = np.diag(stiffness) - np.r_[gains, gains[-1:]][..., :n]
    return np.linalg.solve(remaining, problem.kinematics.jacobian(x[:, :n])[0].swapaxes(1, 2))
