"""Where an arm may be: the clearances that the `robot.*` settings ask for."""

from typing import TypeAlias

import numpy as np

from ...config.error_list import ErrorList
from ...config.robot import RobotSettings
from .distances import ToolBounds
from .geometry import LinkGeometry
from .obstacles import ObstacleDistances
from .self_collision import SelfDistances

Distances: TypeAlias = ToolBounds | SelfDistances | ObstacleDistances


def own_clearances(
    settings: RobotSettings, geometry: LinkGeometry, errors: ErrorList
) -> list[Distances]:
    """The tool's floor and box, and the links among themselves."""
    kinematics = geometry.kinematics
    clearances: list[Distances] = []
    if settings.tool_floor is not None:
        lower, upper = np.array([-np.inf, -np.inf, settings.tool_floor]), np.full(3, np.inf)
        clearances.append(ToolBounds("robot.tool_floor", kinematics, lower, upper))
    if settings.tool_box:
        lower, upper = np.reshape(settings.tool_box, (2, 3))
        if (lower < upper).all():
            clearances.append(ToolBounds("robot.tool_box", kinematics, lower, upper))
        else:
            errors.add(
                "robot.tool_box",
                "expected the least x, y, z and then the greatest, "
                f"found {list(settings.tool_box)}",
            )
    may_touch = []
    for pair in settings.may_touch:
        if len(links := pair.split()) == 2 and set(links) <= set(kinematics.links):
            may_touch.append({kinematics.links[link].body for link in links})
        else:
            errors.add("robot.may_touch", f"expected two of the URDF's links, found {pair!r}")
    with errors.caught():
        if settings.self_collision and (between_links := SelfDistances.find(geometry, may_touch)):
            clearances.append(between_links)
    return clearances
