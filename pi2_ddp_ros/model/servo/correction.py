"""What the servo's equation leaves along one motion: iterative learning control on its residual."""

from collections.abc import Sequence

import numpy as np

from ...policy import Array
from ..correction import smoothed_power
from ..data_set import Record
from .means import CommandMeans, MotionMeans
from .rows import STANDSTILL, sent
from .servo_model import ServoModel, noise_gain

MODEL_ERROR = 0.25  # of the difference between the deflections of two motions
START_FADING = 0.08  # s, the time constant with which a servo mends the error of a start
NEAR = 0.08  # rad: a rollout that far from the motion, as root mean square, counts half


def repeatable_residual(
    model: ServoModel, positions: Array, records: Sequence[Record], bandwidth: float
) -> Array:
    """The drive (N, n) that a motion (N+1, n) will need beyond its demand.

    Each rollout in turn corrects the estimate, up to `bandwidth` (rad/s), and at those frequencies
    at which it shows more than noise, and more than its own distance from the motion explains.
    """
    from scipy.fft import dct, idct  # slow to import

    n, steps = positions.shape[1], len(positions) - 1
    residual = np.zeros((steps, n))
    if not records:
        return residual
    dt = records[0].dt
    frequencies = np.pi * np.arange(steps) / (steps * dt)
    inertia = model.arm.mass_matrix(positions[0]).diagonal()
    noise = model.arm.sensors.noise[:n] * noise_gain(model.joints, inertia, frequencies, dt)
    low_pass = 1 / (1 + (frequencies[:, None] / bandwidth) ** 4)
    wanted = MotionMeans.of(positions, dt)
    deflection, wanted_friction = model.deflection(wanted), model.friction(wanted)
    fading = np.exp(-dt * np.arange(steps)[:, None] / START_FADING)

    for record in records:
        measured = record.motion.x[:, :n]
        motion = MotionMeans.of(measured, dt)
        commands = sent(record)
        commands.x[0], torque = model.holding(measured[0])
        drive = model.drive(CommandMeans(commands, dt, torque))
        # Where a joint stood, its friction may have been anything that holds it. Of that, take
        # what is nearest to the friction of the wanted motion.
        left = drive - model.demand(motion)
        friction = model.friction(motion)
        least, most = (model.friction(motion, faster) for faster in (-STANDSTILL, STANDSTILL))
        left += friction - np.clip(wanted_friction, least, most)
        # The answer to a start's error is large and brisk, and will not come again.
        start_error = np.abs(measured[0] - positions[0]).max() * fading
        trust = 1 / (1 + (start_error / model.residual) ** 2)
        surprise = dct(trust * (left - residual), axis=0, norm="ortho")
        difference = dct(trust * (model.deflection(motion) - deflection), axis=0, norm="ortho")
        noise_power = noise**2 + MODEL_ERROR**2 * smoothed_power(difference**2)
        wiener = 1 / (1 + noise_power / (smoothed_power(surprise**2) + 1e-300))
        nearness = 0.5 ** (np.mean((measured - positions) ** 2) / NEAR**2)
        residual += nearness * idct(low_pass * wiener * surprise, axis=0, norm="ortho")
    return residual
