"""Following a given trajectory."""

import numpy as np

from ..policy import Array
from .quantities import Quantity
from .target import Target
from .term import Miss

# Where no accuracy is asked for, a motion is weighted as if this were it, m or rad: about what the
# encoders of a good arm resolve.
CLOSEST = 5e-5


class Tracking(Target):
    """A quantity along positions (N+1, n), whose error is the root mean square over the motion.

    It is weighted by the `accuracy` that the task asks for. With none, any error is worth lowering,
    and the tolerance only decides the verdict. The steps after the `arrival` are a hold. They are
    judged apart, or a long hold would hide the motion's error.
    """

    def __init__(
        self,
        name: str,
        quantity: Quantity,
        positions: Array,
        arrival: int,
        tolerance: float,
        accuracy: float | None,
    ) -> None:
        values = quantity.value(np.hstack([positions, 0 * positions])[1:])
        super().__init__(name, quantity, np.arange(1, len(positions)), values, tolerance)
        self.arrival = arrival
        self.accuracy, self.open_ended = accuracy or CLOSEST, accuracy is None

    def calibrate(self, effort: Array, unit: float) -> None:
        self.weights[:] = 2 * unit / (self.arrival * self.accuracy**2)

    def misses(self, x: Array) -> list[Miss]:
        squares = self.quantity.size(self.errors(x)) ** 2
        parts = np.split(squares, [self.arrival])
        error = np.sqrt(np.max([part.mean() for part in parts if len(part)]))
        return [Miss(self.name, float(error), self.quantity.unit, self.tolerance)]
