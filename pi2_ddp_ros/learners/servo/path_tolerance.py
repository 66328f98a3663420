"""How far a servo arm may stray from the motion that is expected, before that is a fault."""

import numpy as np

from ...model.servo import ServoModel
from ...model.signals import Signals
from ...policy import Array
from ...problem import Problem

# Of a servo that has not been tried: the time by which it may trail, and its deflection.
UNKNOWN_LAG = {"impedance": 0.08, "position": 0.3}  # s
UNKNOWN_LOAD = 0.5  # of the effort limit
MOST_DEFLECTION = 0.2  # rad or m; a hobby servo sags less, and so does a soft one that is of use
# Of one that has.
LEAST_DEFLECTION = 0.01  # rad or m, which covers the play of most gears
JITTER = 0.015  # s, of a driver's clock
LAG_ERROR = 0.2  # a share
DEVIATIONS = 4.0  # of the model's errors and of the encoders' noise
RECENT = 0.15  # s for which an error outlasts its cause


def path_tolerance(problem: Problem, model: ServoModel | None, x: Array) -> Array:
    """For each joint along a motion (N+1, 2n). With no model, nothing is known of the servo."""
    interface, effort, dt = problem.arm.interface, problem.robot.limits.effort, problem.dt
    q, dq = np.split(x, 2, axis=1)
    if model is None:
        lag, deflection = UNKNOWN_LAG[interface.kind], np.full(len(effort), MOST_DEFLECTION)
        if interface.stiffness is not None:
            deflection = np.clip(
                UNKNOWN_LOAD * effort / interface.stiffness, LEAST_DEFLECTION, MOST_DEFLECTION
            )
        return deflection + lag * _recent_peak(np.abs(dq), (RECENT + lag) / dt)
    joints = model.joints
    contact = np.maximum(interface.disturbance * effort * joints.compliance, LEAST_DEFLECTION)
    signals = Signals.of_instants(q, dq, np.gradient(dq, dt, axis=0))
    # It changes slowly, so the first step of each stretch stands for all of it.
    stretch = max(int(RECENT / dt / 2), 1)
    variance = np.repeat(model.arm.variance(signals[::stretch]), stretch, axis=0)[: len(q)]
    error_std = joints.compliance * np.sqrt(variance)
    error_std += model.residual + model.arm.sensors.noise[: len(effort)]
    timing = (JITTER + LAG_ERROR * joints.lag) * np.abs(dq)
    return contact + _recent_peak(
        np.minimum(DEVIATIONS * error_std, MOST_DEFLECTION) + timing, RECENT / dt
    )


def _recent_peak(values: Array, steps: float) -> Array:
    from scipy.ndimage import maximum_filter1d  # slow to import

    half = int(steps / 2)
    return maximum_filter1d(values, 2 * half + 1, axis=0, mode="nearest", origin=half)
