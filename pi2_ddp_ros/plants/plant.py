"""The plant that users bring, and the batched form that rollouts run on."""

from typing import Any, Protocol

import numpy as np

from ..errors import SessionError
from ..policy import Array


class Plant(Protocol):
    def reset(self, state: Array) -> Array:
        """Put the arm in this state (2n,); return the measured state."""

    def step(self, torque: Array) -> Array:
        """Hold this torque (m,) for task.dt, gravity compensated; return the measured state."""


class ServoPlant(Protocol):
    """An arm with its own servo."""

    def reset(self, state: Array) -> Array:
        """Put the arm in this state (2n,); return the measured state."""

    def follow(self, position: Array, velocity: Array, torque: Array) -> Array:
        """Move the set-point there along a cubic in task.dt; return the measured state.

        The torque is held on top of gravity compensation. A position arm ignores it.
        """


class BatchPlant(Protocol):
    capacity: int  # rollouts at once
    has_outcome: bool

    def reset(self, states: Array, first_rollout: int) -> Array:
        """Begin K rollouts, numbered from first_rollout; return the measured states (K, 2n)."""

    def step(self, commands: Array) -> Array:
        """Apply the commands for one step; return the measured states.

        They are torques (K, m), or for a servo (K, 3n): positions, velocities and torques.
        """

    def force(self) -> Array | None:
        """What the tool exerts (K, 3) after a step, in the base's frame; None without a sensor."""

    def outcome(self) -> Any:
        """What came of the one rollout that has just ended, if it `has_outcome`."""


class SinglePlant:
    """A user's plant as a batch of one."""

    capacity = 1

    def __init__(self, plant: Any, state_size: int, *, has_servo: bool = False) -> None:
        self.plant, self.state_size, self.has_servo = plant, state_size, has_servo
        self.has_outcome = hasattr(plant, "outcome")

    def reset(self, states: Array, first_rollout: int) -> Array:
        return self._checked("reset", self.plant.reset(states[0].copy()))

    def step(self, commands: Array) -> Array:
        if self.has_servo:
            return self._checked("follow", self.plant.follow(*np.split(commands[0].copy(), 3)))
        return self._checked("step", self.plant.step(commands[0].copy()))

    def force(self) -> Array | None:
        if not hasattr(self.plant, "force"):
            return None
        return _numbers("force", self.plant.force(), 3, "x, y and z in the base's frame")

    def outcome(self) -> Any:
        return self.plant.outcome()

    def _checked(self, method: str, answer: Any) -> Array:
        return _numbers(method, answer, self.state_size, "positions, then velocities")


def _numbers(method: str, answer: Any, count: int, meaning: str) -> Array:
    """What a plant's method returned, as a batch of one."""
    try:
        numbers = np.array(answer, dtype=float)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.shape != (count,) or not np.isfinite(numbers).all():
        raise SessionError(
            f"the plant's {method}() must return {count} finite numbers "
            f"({meaning}), but returned {answer!r}"
        )
    return numbers[None]
