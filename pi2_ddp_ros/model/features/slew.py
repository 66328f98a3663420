"""What a drive that limits the rate of its torque loses after each change of the command."""

import numpy as np

from ...policy import Array
from ..signals import Signals
from .feature import Feature


class Slew(Feature):
    """A ramp at rate R to a command that is Δu higher loses Δu² / (2 R dt) of the step's mean.

    That holds only for small changes, and a planner would exploit it, so it is a nuisance.
    """

    name = "torque slew"
    positive = True
    nuisance = True

    def columns(self, signals: Signals) -> Array:
        return (signals.u_rate * np.abs(signals.u_rate) * signals.span)[..., None]
