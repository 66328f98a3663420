"""Following a path."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from ..config.schema import REQUIRED, Numbers, accuracy, number, numbers, positive, setting, text
from ..config.terms import TermSettings
from ..errors import ConfigError
from ..interpolation import least_jerk
from .quantities import Position
from .scene import Scene
from .target import Target
from .term import Term


@dataclass(frozen=True)
class FollowPath(TermSettings):
    """Leads the tool along a spline through points. Two points give a straight line."""

    points: Numbers = setting(REQUIRED, numbers(), "x, y, z of each point, in one flat list, m.")
    times: Numbers | None = setting(
        None,
        numbers(0),
        "When the tool is at each point, s. Default: from rest at `begin` to rest at `end`.",
    )
    begin: float = setting(0.0, number(0), "When the path begins, s.")
    end: float | None = setting(None, positive, "When it ends, s. Default: with the motion.")
    link: str | None = setting(None, text, "A link to lead, in place of the tool.")
    tolerance: float = setting(0.005, accuracy, "The greatest distance from its place, m.")
    weight: float | None = setting(None, positive, "A raw weight, in place of the tolerance's.")

    def unused(self) -> dict[str, str]:
        timing = () if self.times is None else ("begin", "end")
        return dict.fromkeys(timing, "the term's `times` say when the path begins and ends")

    def build(self, scene: Scene) -> Term:
        if (count := np.size(self.points)) < 6 or count % 3:
            raise ConfigError.at(
                "points", f"expected x, y, z of two or more, found {count} numbers"
            )
        points = np.reshape(self.points, (-1, 3))
        if self.times is None:
            steps = scene.steps_between(self.begin, self.end)
            knots = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
            if not np.diff(knots).all():
                raise ConfigError.at("points", "expected each to differ from the one before")
            s = np.linspace(0, 1, len(steps))
            along = knots[-1] * least_jerk(s)
            values = CubicSpline(knots, points)(along)
        else:
            times = np.atleast_1d(self.times)
            if len(times) != len(points) or (np.diff(times) <= 0).any():
                raise ConfigError.at(
                    "times", f"expected {len(points)} rising times, found {self.times}"
                )
            steps = np.arange(
                scene.step_at("times", times[0]), scene.step_at("times", times[-1]) + 1
            )
            ends = tuple(
                "clamped" if j in (0, scene.arrival) else "natural" for j in steps[[0, -1]]
            )
            values = CubicSpline(times, points, bc_type=ends)(steps * scene.dt)
        position = Position(scene.kinematics, scene.frame(self.link))
        return Target(scene.name, position, steps, values, self.tolerance, self.weight)
