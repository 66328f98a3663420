"""Where the arm may be: all the clearances of a task."""

import numpy as np

from ..config.error_list import ErrorList
from ..config.robot import RobotSettings
from ..policy import Array
from ..robot.collision.cover import Covers
from ..robot.collision.gaps import Gaps, ObstacleGaps, ToolBounds
from ..robot.collision.self_collision import SelfGaps


class Workspace:
    def __init__(self, settings: RobotSettings, covers: Covers, problems: ErrorList) -> None:
        kinematics = covers.kinematics
        self.covers, self.problems = covers, problems
        self.clearances: list[Gaps | ToolBounds] = []
        if settings.tool_floor is not None:
            lower, upper = np.array([-np.inf, -np.inf, settings.tool_floor]), np.full(3, np.inf)
            self.clearances.append(ToolBounds("robot.tool_floor", kinematics, lower, upper))
        if settings.tool_box:
            lower, upper = np.reshape(settings.tool_box, (2, 3))
            if (lower < upper).all():
                self.clearances.append(ToolBounds("robot.tool_box", kinematics, lower, upper))
            else:
                problems.append(
                    "robot.tool_box: expected the least x, y, z and then the greatest, "
                    f"found {list(settings.tool_box)}"
                )
        may_touch = []
        for pair in settings.may_touch:
            if len(links := pair.split()) == 2 and set(links) <= set(kinematics.links):
                may_touch.append({kinematics.links[link].body for link in links})
            else:
                problems.append(
                    f"robot.may_touch: expected two of the URDF's links, found {pair!r}"
                )
        with problems.caught():
            if settings.self_collision and (gaps := SelfGaps.find(covers, may_touch)):
                self.clearances.append(gaps)

    def admit(self, postures: Array) -> None:
        """Make sure that no spheres block postures (P, n) at which the true shapes are apart."""
        for clearance in self.clearances:
            if isinstance(clearance, SelfGaps):
                for q in postures:
                    clearance.admit(q)

    def make_room(self, q: Array) -> None:
        """The same for a posture (n,) that the task asks for, and for the obstacles too."""
        self.admit(q[None])
        for clearance in self.clearances:
            if isinstance(clearance, ObstacleGaps):
                clearance.refine(self.covers, q)

    def require_clear(self, setting: str, q: Array) -> None:
        """Note each thing that the arm touches at the q (n,) that a setting asks for."""
        self.make_room(q)
        for clearance in self.clearances:
            distances = clearance.distances(q)
            if distances.min() <= 0:
                more = f" by {abs(distances.min()):.3f} m"
                if isinstance(clearance, SelfGaps):
                    more = "; if the URDF's shapes are too large, list the two in robot.may_touch"
                self.problems.append(
                    f"{setting}: puts {clearance.labels[distances.argmin()]}{more}"
                )
