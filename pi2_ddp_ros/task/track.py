"""`task.track`: a given trajectory, which supplies the start, the goal and the duration."""

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..costs import Sum, Term
from ..costs.quantities import Joints, Position
from ..costs.tracking import Tracking
from ..policy import Array
from .demonstration import Demonstration
from .goal import TOOL_TOLERANCE
from .paths import least_distance
from .route import Route

SUPPLIED = (
    *("task.start", "task.tool_start", "task.duration", "task.steps", "task.demonstration"),
    *("task.goal", "task.goal_velocity", "task.tool_goal", "task.tool_orientation"),
    *("task.tool_velocity", "cost.terminal", "cost.tool_terminal"),
)
WAYPOINTS = 24  # at which the arm's spheres are refined, and from which the effort is gauged
# In a recording of at least this rate, the top third of the spectrum is noise and no motion.
NOISE_SHOWS = 40.0  # Hz
ABOVE_NOISE = 3.0  # times the noise's power, below which the spectrum is cut off
BANDS = 40  # of the spectrum, in each of which the power is averaged


def require_track_alone(config: Config, errors: ErrorList) -> None:
    given = config.settings()
    if clashing := [name for name in SUPPLIED if name in given]:
        reason = f"supplies the start, the goal and the duration; remove {', '.join(clashing)}"
        errors.add("task.track", reason)
        errors.raise_any()


def tracked_path(track: Demonstration, steps: int, dt: float) -> Array:
    """Its positions (steps + 1, n) at each step. After its end they stay."""
    from scipy.interpolate import CubicHermiteSpline, CubicSpline  # slow to import

    times = np.minimum(dt * np.arange(steps + 1), track.times[-1])
    if track.velocities is not None:  # as joint_trajectory_controller joins a plan's points
        return CubicHermiteSpline(track.times, track.positions, track.velocities)(times)
    at_rest = 1, np.zeros(track.positions.shape[1])
    spline = CubicSpline(track.times, track.positions, bc_type=(at_rest, "not-a-knot"))
    if len(track.times) < max(NOISE_SHOWS * track.times[-1], BANDS):
        return spline(times)
    even = np.linspace(0, track.times[-1], len(track.times))
    return CubicSpline(even, _without_noise(spline(even)))(times)


def _without_noise(positions: Array) -> Array:
    """Even samples (T, n), up to the frequency at which each joint's motion sinks into noise."""
    from scipy.fft import dst, idst  # slow to import

    chord = np.linspace(positions[0], positions[-1], len(positions))
    spectrum = dst((positions - chord)[1:-1], type=1, axis=0)
    bands = np.array_split(spectrum, min(BANDS, len(spectrum) // 4))
    power = np.array([np.mean(band**2, axis=0) for band in bands])
    noise = np.median(power[-len(power) // 3 :], axis=0)
    above = np.cumprod(power > ABOVE_NOISE * noise, axis=0)
    kept = np.r_[np.ones_like(above[:1]), above[:-1]]  # the band in which it sinks, too
    spectrum *= np.repeat(kept, [len(band) for band in bands], axis=0)
    return chord + np.pad(idst(spectrum, type=1, axis=0), ((1, 1), (0, 0)))


def lead_along(config: Config, route: Route, track: Demonstration) -> tuple[Array, Term]:
    """Complete the route. Return the path (N+1, n), and the term that asks for it."""
    scene, robot, kinematics = route.scene, route.scene.robot, route.scene.kinematics
    path = np.clip(
        tracked_path(track, scene.steps, scene.dt), robot.limits.lower, robot.limits.upper
    )
    states = np.hstack([path, np.gradient(path, scene.dt, axis=0)])
    for step in np.unique(np.linspace(0, scene.arrival, WAYPOINTS).astype(int))[1:].tolist():
        route.states[step] = states[step]
        route.arm = route.arm.with_room_at(path[step])
    for clearance in route.arm.clearances:
        if least_distance(path, [clearance]) <= 0:
            distances = clearance.distances(path)
            step, which = np.unravel_index(distances.argmin(), distances.shape)
            route.errors.add(
                "task.track", f"puts {clearance.labels[which]} at {step * scene.dt:g} s"
            )
    shares = np.abs(states[:, robot.n :]).max(axis=0) / robot.limits.velocity
    if shares.max() > 1:
        route.cautions.append(
            f"task.track: {robot.joint_names[shares.argmax()]} would reach {shares.max():.0%} of "
            "its velocity limit, so the arm will fall behind there"
        )

    task = config.task
    tool, joints = Position(kinematics, kinematics.tool), Joints(kinematics)
    near, arrival = task.tolerance or TOOL_TOLERANCE, scene.arrival
    of_tool = Tracking("tool's RMS error", tool, path, arrival, near, task.tolerance)
    # The tool's position leaves its orientation and the elbow free, so the joints count as well.
    of_joints = Tracking(
        "joints' RMS error", joints, path, arrival, task.angle_tolerance, task.tolerance
    )
    return path, Sum([of_tool, of_joints])
