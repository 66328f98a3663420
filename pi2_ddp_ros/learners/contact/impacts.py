"""How slowly the tool must move for an impact to stay under the force limit.

No controller answers within an impact, and a sensor that is read once a step misses its peak. So
the peak is bounded by the momentum that the tool can lose, or that it was seen to lose.
"""

import math

import numpy as np

from ...control.touching import TURNING_FORCE
from ...model.servo.contact import Estimate, unit
from ...model.servo.residuals import SMOOTHING
from ...policy import Array, Policy
from ...problem import Problem
from ...robot.compliance import impact_peak, tool_mass
from .yielding import deflections

BLIND_SHARE = 0.6  # of the limit, for an impact head on in a rollout that feels its way
LEAST_SLOWDOWN = 2  # so that the first rollout always explores
MOST_SPEED_UP = 8  # from one rollout to the next: an impact that was too faint to tell stays small
TRANSIENT = 0.3  # s; a force that comes and goes within this time is an impact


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
    momentum = tool_mass(jacobian, inertia, unit(velocity)) * np.linalg.norm(velocity, axis=1)
    allowed = BLIND_SHARE * problem.task.contact.force_limit
    return max(math.ceil(impact_peak(momentum.max()) / allowed), LEAST_SLOWDOWN)


def next_slowdown(problem: Problem, slowdown: int, felt: Estimate) -> int:
    """After a rollout at this slowdown, in which the tool felt that force."""
    from scipy.ndimage import grey_opening, uniform_filter1d  # slow to import

    size, width = np.linalg.norm(felt.force, axis=1), 1 + round(TRANSIENT / problem.dt)
    steady = grey_opening(size, width, mode="nearest")
    transient = np.maximum(size - steady - felt.std(unit(felt.force)), 0)
    # An impulse within one step is smeared over its neighbours.
    smeared = 1 + 2 * math.ceil(2 * SMOOTHING / problem.dt)
    impulse = problem.dt * smeared * uniform_filter1d(transient, smeared)
    room = TURNING_FORCE * problem.task.contact.force_limit - steady
    share = np.max(impact_peak(impulse) / np.maximum(room, 1e-9))
    return max(math.ceil(slowdown * max(share, 1 / MOST_SPEED_UP)), 1)
