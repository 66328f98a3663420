"""What an arm must never pass."""

from dataclasses import dataclass

import numpy as np

from ..policy import Array

# s, over which a measured acceleration is averaged. Over less, what shows is friction taking hold,
# a gear ringing and the sensors' noise.
ACCELERATION_WINDOW = 0.06


@dataclass(frozen=True)
class Limits:
    lower: Array  # (n,) rad or m; -inf for a continuous joint
    upper: Array  # (n,)
    velocity: Array  # (n,)
    effort: Array  # (m,)
    acceleration: Array  # (n,) inf where none is stated
    # Towards a stop, the speed is at most √(2 · deceleration · distance) - velocity_offset.
    deceleration: Array  # (n,) inf where the velocity limit is the same everywhere
    velocity_offset: Array  # (n,)

    @property
    def slows_near_stops(self) -> Array:
        """Which joints (n,) have a velocity limit that depends on their position."""
        return np.isfinite(self.deceleration) & np.isfinite(self.upper - self.lower)

    def top_speeds(self, q: Array) -> tuple[Array, Array]:
        """The velocity limits upwards and downwards at positions (..., n); they broadcast to q."""
        slows = self.slows_near_stops
        if not slows.any():
            return self.velocity, self.velocity
        distances = np.maximum([self.upper - q, q - self.lower], 0)
        stoppable = np.sqrt(2 * np.where(slows, self.deceleration, 1) * distances)
        near_stop = np.clip(stoppable - self.velocity_offset, 0, self.velocity)
        upwards, downwards = np.where(slows, near_stop, self.velocity)
        return upwards, downwards

    def joints_passed(self, x: Array) -> Array:
        """Which joints (..., n) are outside their position or velocity limits in states x."""
        q, dq = np.split(x, 2, axis=-1)
        upwards, downwards = self.top_speeds(q)
        return (q < self.lower) | (q > self.upper) | (dq > upwards) | (dq < -downwards)

    def passed(self, x: Array) -> Array:
        """Whether each state (..., 2n) is outside the position or velocity limits."""
        return np.any(self.joints_passed(x), axis=-1)

    def acceleration_shares(self, x: Array, dt: float) -> Array:
        """The mean acceleration (..., N, n) over each step of motions (..., N+1, 2n), in limits."""
        dq = x[..., len(self.velocity) :]
        return np.abs(np.diff(dq, axis=-2)) / (dt * self.acceleration)


def middle(limits: Limits) -> Array:
    """The middle of each joint's range, counting no more than a turn of it."""
    lower = np.maximum(limits.lower, np.minimum(limits.upper - 2 * np.pi, -np.pi))
    return (lower + np.minimum(limits.upper, lower + 2 * np.pi)) / 2


def random_positions(limits: Limits, count: int) -> Array:
    """Positions (count, n) spread over the joints' ranges, the same at every call."""
    centre = middle(limits)
    reach = np.minimum(limits.upper - centre, np.pi)
    return centre + reach * np.random.default_rng(0).uniform(-1, 1, (count, len(centre)))
