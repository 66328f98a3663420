"""The price of changing the torque."""

from dataclasses import dataclass

import numpy as np

from ..config.schema import Numbers, numbers, positive, setting
from ..config.terms import TermSettings
from ..config.vectors import vector
from ..policy import Array
from .scene import Scene
from .term import Stages, Term


@dataclass(frozen=True)
class Smoothness(TermSettings):
    """Charges for each change of torque, from none before the motion to none after it."""

    time: float = setting(
        0.05, positive, "A torque built up in less than this costs more than holding it does, s."
    )
    weight: Numbers | None = setting(None, numbers(0), "Raw weights, one a motor, in its place.")

    def unused(self) -> dict[str, str]:
        return {} if self.weight is None else {"time": "the term's weight takes its place"}

    def build(self, scene: Scene) -> Term:
        raw = None if self.weight is None else vector("weight", self.weight, scene.robot.m)
        return TorqueChange(raw, self.time / scene.dt)


class TorqueChange(Term):
    """1/2 d' W d with d = u_j - u_{j-1}. Without raw weights, W is R times `steps` squared."""

    def __init__(self, raw: Array | None, steps: float) -> None:
        self.raw, self.steps = raw, steps

    def calibrate(self, effort: Array, unit: float) -> None:
        self.weights = effort * self.steps**2 if self.raw is None else self.raw

    def changes(self, stages: Stages) -> Array:
        return stages.torque - stages.previous_torque

    def step_costs(self, stages: Stages) -> Array:
        return 0.5 * (self.weights * self.changes(stages) ** 2).sum(axis=-1)

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        before, now = np.split(np.eye(stages.size)[stages.x.shape[-1] :], 2)
        rows = now - before
        gradient = (self.weights * self.changes(stages)) @ rows
        return gradient, np.tile((rows.T * self.weights) @ rows, (len(gradient), 1, 1))
