"""How slowly the tool must move for an impact to stay under the force limit.

No controller answers within an impact, and a sensor that is read once a step misses its peak. So
the peak is bounded by the momentum that the tool can lose, or that it was seen to lose.
"""

import math

import numpy as np

from ...model.servo.contact import Estimate
from ...model.servo.residuals import SMOOTHING
from ...policy import Array, Policy
from ...problem import Problem
from ...robot.collision.shapes import unit
from ...robot.compliance import RIGID, graze_peak, impact_peak, tool_mobility
from .experience import Attempt
from .yielding import deflections

BLIND_SHARE = 0.7  # of the limit, for an impact head on in a rollout that feels its way
SEEN_SHARE = 0.85  # for one that has been felt at a lower speed
STICK_SLIP = (
    2.0  # times its set-points' speed, which a tool reaches that sticks on a wall and slips
)
LEAST_SLOWDOWN = 2  # so that the first rollout always explores
MOST_SPEED_UP = 5  # from one rollout to the next: an impact that was too faint to tell stays small
DEVIATIONS = 2.0  # of an estimate's error, by which it may rise with no impact
SMEARED = 4 * SMOOTHING  # s over which an impulse shows in an estimate of the force


def blind_slowdown(problem: Problem, policy: Policy, inertia: Array) -> int:
    """That at which a policy of the task's own pace may meet a wall anywhere. M is (N+1, n, n)."""
    assert policy.expected_force is not None
    q, dq = np.split(policy.x_ref, 2, axis=1)
    # Where the surface is not yet reached, the force that is to press on it moves the tool on.
    sinking = np.einsum(
        "jnk,jk->jn", deflections(problem, policy.x_ref, policy.gains), policy.expected_force
    )
    jacobian, _ = problem.kinematics.jacobian(q)
    velocity = np.einsum("jkn,jn->jk", jacobian, dq + np.gradient(sinking, problem.dt, axis=0))
    # Friction may stop the tool dead, and not just along its way, so it loses all of its momentum.
    mobility = tool_mobility(jacobian, inertia)
    mass = np.linalg.pinv(mobility, RIGID, hermitian=True)
    momentum = np.linalg.norm(np.einsum("jkl,jl->jk", mass, velocity), axis=1)
    allowed = BLIND_SHARE * problem.task.contact.force_limit
    beside_walls = problem.task.contact.approached(np.arange(len(q))) == 0
    grazes = beside_walls * graze_peak(mobility, STICK_SLIP * velocity)
    peak = max(impact_peak(momentum).max(), grazes.max())
    return max(math.ceil(peak / allowed), LEAST_SLOWDOWN)


def next_slowdown(problem: Problem, attempt: Attempt, felt: Estimate) -> float:
    """An impact is a sudden force and a jolt at once. Noise shows as one alone."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d  # slow to import

    size = np.linalg.norm(felt.force, axis=1)
    half = math.ceil(SMEARED / problem.dt / 2)
    before = minimum_filter1d(size, 2 * half + 1, mode="nearest", origin=half)
    rise = np.maximum(size - before - DEVIATIONS * felt.std(unit(felt.force)), 0)
    peak = np.minimum(impact_peak(rise * SMEARED), maximum_filter1d(attempt.jolts, 2 * half + 1))
    peak = np.maximum(peak, attempt.spikes)  # a chatter has little impulse, but grows with speed
    room = SEEN_SHARE * problem.task.contact.force_limit - before
    share = np.max(peak / np.maximum(room, 1e-9))
    return attempt.slowdown * max(float(share), 1 / MOST_SPEED_UP)
