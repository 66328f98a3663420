"""Where the tool may graze a wall, and how fast it may be there.

The path is moved off a wall, but the arm strays, and at speed a touch of no depth is enough. It is
over between two readings and takes almost no momentum, so no rollout can show that it is safe.
"""

from collections.abc import Sequence

import numpy as np

from ...interpolation import least_jerk, resampled
from ...model.servo.contact import UNLOADED_WAY
from ...policy import Array
from ...robot.compliance import graze_peak, tool_mobility
from .course import Course, PathSamples
from .impacts import SEEN_SHARE
from .touch import Touch

SETTING_OUT = 0.001, 0.003  # m: past the scatter of the start, and short of any hole
PROBE = 0.003  # m. A wall that is further off is out of the reach of an arm that strays
PROBE_RAMP = 0.2  # of the way, over which the tool goes so far aside
FOLLOWING = 0.3  # of a change of aim. A free tool follows about all of it, and a held one none
UNSEEN = 1.4  # times as hard, without a sensor to show it: a URDF may lack so much of the inertia
TELLING_SPEED = 0.5  # of the safe one. Below it, a bounce comes from the push more than the speed


def first_wall(touches: Sequence[Touch]) -> float | None:
    """How far along its course (m) a free tool has met a wall that it can slide along."""
    places = np.concatenate([touch.progress[touch.grazing] for touch in touches])
    return float(places.min()) if len(places) and not is_held(touches) else None


def may_hide_walls(touches: Sequence[Touch]) -> bool:
    """Whether the tool is free, and has met no wall. It may have passed one by a hair."""
    return first_wall(touches) is None and not is_held(touches)


def probing_offsets(course: Course, places: PathSamples) -> Array:
    """Offsets (S, 3) to one side of the course, at which the tool would meet the wall of a hole."""
    side = np.linalg.svd(places.tangent[-1:])[2][-1]
    reached = least_jerk(places.arc_length / (PROBE_RAMP * course.length))
    return PROBE * reached[:, None] * (places.across() @ side)


def is_held(touches: Sequence[Touch]) -> bool:
    """Whether the tool is on a guide from its start, as with a drawer. That it cannot graze.

    A sensor then feels a force at once. Without one, it shows only in a second rollout: before the
    first wall was felt, the tool keeps to the same way though it is aimed at another.
    """
    first, *later = touches
    setting_out = (first.progress > SETTING_OUT[0]) & (first.progress < SETTING_OUT[1])
    if not setting_out.any() or first.met[setting_out].mean() > 0.5:
        return True
    walls = np.concatenate([first.progress[first.wall.any(axis=1)], first.progress[-1:]])
    way = np.linspace(0, max(walls.min(), UNLOADED_WAY))
    changes = np.array([_aside(touch, way) - _aside(first, way) for touch in later or [first]])
    of_tool, of_aim = np.sqrt(np.sum(changes**2, axis=(0, 2, 3)))
    return bool(of_tool < FOLLOWING * of_aim)


def graze_slowdown(course: Course, touches: Sequence[Touch]) -> float:
    """That at which a graze keeps the limit, anywhere from the first wall on."""
    if (wall := first_wall(touches)) is None:
        return 0.0
    speeds = np.diff(course.arc_lengths) / course.problem.dt
    beside_it = course.arc_lengths[1:] >= min(wall, course.length)
    return float(speeds[beside_it].max()) / safe_speed(course, touches, wall)


def safe_speed(course: Course, touches: Sequence[Touch], wall: float) -> float:
    """In m/s, from a wall on. A sensor may show that the wall is harder than was assumed.

    It cannot show that it is softer, since it may have missed or filtered the peaks.
    """
    problem, places = course.problem, course.slowed(1)
    allowed = SEEN_SHARE * problem.task.contact.force_limit
    q = places.x[:, : problem.robot.n]
    mobility = tool_mobility(problem.kinematics.jacobian(q)[0], problem.robot.mass_matrix(q))
    beside_it = places.arc_length >= min(wall, course.length)
    per_speed = max(graze_peak(mobility, places.tangent)[beside_it].max(), 1e-9)  # N·s/m
    if not touches[-1].sensed:
        return float(allowed / (UNSEEN * per_speed))
    least_speed = TELLING_SPEED * allowed / per_speed
    for touch in touches:
        speeds = np.gradient(touch.progress, problem.dt)
        sliding = (speeds > least_speed) & (touch.progress >= wall)
        per_speed = np.max(touch.bounces[sliding] / speeds[sliding], initial=per_speed)
    return float(allowed / per_speed)


def _aside(touch: Touch, way: Array) -> Array:
    """The offsets (2, S, 3) of the tool and of its aim across the course, at arc lengths (S,)."""
    moved = touch.tool - touch.places.tool
    offsets = np.einsum("jkl,ajl->ajk", touch.places.across(), [moved - moved[0], touch.aimed])
    furthest = np.maximum.accumulate(touch.progress)
    return np.array([resampled(furthest, each, way) for each in offsets])
