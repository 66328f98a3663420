"""What a model misses along one motion, as iterative learning control would learn it."""

from collections.abc import Sequence

import numpy as np

from ..policy import Array

NEAR = 0.02  # rad: checks that differ by this much, as root mean square, count half as alike
OVERSUBTRACTION = 2.0  # power is estimated from few samples, and chance peaks must not pass
BANDS = 0.15  # the share of the spectrum over which its power is averaged


def repeatable_part(
    defects: Sequence[Array], positions: Sequence[Array], noise: Array, dt: float
) -> Array:
    """The part (N, 2n) of the checks' prediction errors that the next rollout will show again.

    The checks nearest to the last one are averaged. A Wiener filter then takes out the frequencies
    at which the mean is no more than the sensors' noise (2n,), or the checks' own scatter, explain.
    """
    from scipy.fft import dct, idct  # slow to import

    distances = np.sqrt(np.mean((np.array(positions) - positions[-1]) ** 2, axis=(1, 2)))
    weights = 0.5 ** ((distances / NEAR) ** 2)
    weights /= weights.sum()
    spectra = dct(np.array(defects), axis=1, norm="ortho")
    mean = np.tensordot(weights, spectra, 1)

    share_left = np.sum(weights**2)  # of one check's variance, in the mean
    scatter = smoothed_power(np.tensordot(weights, (spectra - mean) ** 2, 1))
    variance = scatter + share_left * _sensor_power(len(mean), noise, dt)
    gain = 1 - OVERSUBTRACTION * share_left * variance / np.maximum(smoothed_power(mean**2), 1e-300)
    return idct(np.maximum(gain, 0) * mean, axis=0, norm="ortho")


def _sensor_power(steps: int, noise: Array, dt: float) -> Array:
    """The spectrum (N, 2n) of white sensor noise in a prediction error, which differences it."""
    of_position, of_velocity = np.split(noise**2, 2)
    half_angle = np.pi / 2 * np.arange(steps)[:, None] / steps
    differenced, averaged = 4 * np.sin(half_angle) ** 2, np.cos(half_angle) ** 2
    positions = differenced * of_position + dt**2 * averaged * of_velocity
    return np.hstack([positions, differenced * of_velocity])


def smoothed_power(power: Array) -> Array:
    from scipy.ndimage import uniform_filter1d

    return uniform_filter1d(power, 1 + 2 * round(BANDS * len(power) / 2), axis=0)
