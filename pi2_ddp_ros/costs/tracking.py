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
    and the tolerance only decides the verdict.
    """

    def __init__(
        self,
        name: str,
        quantity: Quantity,
        positions: Array,
        tolerance: float,
        accuracy: float | None,
    ) -> None:
        values = quantity.value(np.hstack([positions, 0 * positions])[1:])
        super().__init__(name, quantity, np.arange(1, len(positions)), values, tolerance)
        self.accuracy, self.open_ended = accuracy or CLOSEST, accuracy is None

    def calibrate(self, effort: Array, unit: float) -> None:
        self.weights[:] = 2 * unit / (len(self.steps) * self.accuracy**2)

    def misses(self, x: Array) -> list[Miss]:
        error = np.sqrt(np.mean(self.quantity.size(self.errors(x)) ** 2))
        return [Miss(self.name, float(error), self.quantity.unit, self.tolerance)]
