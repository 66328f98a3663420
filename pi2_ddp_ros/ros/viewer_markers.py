"""The picture of a session as RViz markers, in the frame of the URDF's root link."""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin
from geometry_msgs.msg import Point, Quaternion, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from ..policy import Array
from ..problem import Problem
from ..results.drawing import Solid, obstacle_solids

SHAPES = {"box": Marker.CUBE, "sphere": Marker.SPHERE, "cylinder": Marker.CYLINDER}
WHITE, RED, GREEN, GREY = (1, 1, 1, 1), (0.95, 0.2, 0.2, 1), (0.2, 0.9, 0.3, 1), (0.7, 0.7, 0.7, 1)
GLASS = (0.3, 0.6, 1, 0.2)
CHEAP, DEAR = np.array([1.0, 0.9, 0.2, 1]), np.array([0.45, 0.2, 0.8, 1])
MAX_PATHS, MAX_POINTS = 30, 100  # of a generation, and of a path


def _point(position: Sequence[float] | Array) -> Point:
    return Point(**dict(zip("xyz", map(float, position), strict=True)))


def _color(rgba: Sequence[float] | Array) -> ColorRGBA:
    return ColorRGBA(**dict(zip("rgba", map(float, rgba), strict=True)))


def _spread(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


class Markers:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.kinematics = problem, problem.kinematics
        self.frame = problem.arm.description.base
        self.ends = np.stack([problem.start, problem.goal])[:, : problem.robot.n]
        origins = self.kinematics.bodies(self.ends)[..., :3, 3].reshape(-1, 3)
        corners = np.vstack([origins, self.kinematics.position(self.ends)])
        self.size = max(0.2, float(np.ptp(corners, axis=0).max()))  # scales lines and letters
        self.above = np.r_[corners.mean(axis=0)[:2], corners[:, 2].max() + 0.35 * self.size]

    def _marker(
        self, name: str, kind: int, scale: Sequence[float], rgba: Sequence[float], number: int = 0
    ) -> Marker:
        """Its stamp stays zero, for which RViz takes the newest transform."""
        marker = Marker(ns=name, id=number, type=kind, action=Marker.ADD, color=_color(rgba))
        marker.header.frame_id = self.frame
        marker.scale = Vector3(**dict(zip("xyz", map(float, scale), strict=True)))
        return marker

    def task(self) -> list[Marker]:
        """The tool at the start and at the goal, the regions of goals, and the obstacles."""
        markers = [self._place("start", self.ends[0], GREY), self.goal(self.ends[1])]
        for number, move in enumerate(self.problem.moves):
            if move.half_widths.any():
                size = np.maximum(2 * move.half_widths, 0.002 * self.size)  # a flat one shows too
                markers.append(self._marker("regions", Marker.CUBE, size.tolist(), GLASS, number))
                markers[-1].pose.position = _point(move.corners().mean(axis=0))
        return markers + self.solids("obstacles", obstacle_solids(self.problem), opacity=0.6)

    def goal(self, q: Array) -> Marker:
        return self._place("goal", q, RED)

    def _place(self, name: str, q: Array, rgba: Sequence[float]) -> Marker:
        marker = self._marker(name, Marker.SPHERE, [0.04 * self.size] * 3, rgba)
        marker.pose.position = _point(self.kinematics.position(q))
        return marker

    def solids(self, name: str, solids: list[Solid], opacity: float = 1.0) -> list[Marker]:
        """Each stands in the base's frame, or else moves with the tool's link."""
        markers, link = [], self.kinematics.links[self.kinematics.tool.name]
        for number, solid in enumerate(solids):
            tint, placement = (*solid.color, opacity), solid.placement
            marker = self._marker(name, SHAPES[solid.kind], solid.size, tint, number)
            if solid.body != self.kinematics.base:
                marker.header.frame_id, marker.frame_locked = link.name, True
                placement = np.linalg.solve(link.placement, placement)
            x, y, z, w = pin.Quaternion(placement[:3, :3].copy()).coeffs().tolist()
            marker.pose.position = _point(placement[:3, 3])
            marker.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
            markers.append(marker)
        return markers

    def _tool(self, q: Array) -> list[Point]:
        return list(map(_point, self.kinematics.position(q[_spread(len(q), MAX_POINTS)])))

    def path(self, name: str, q: Array, rgba: Sequence[float]) -> Marker:
        """The tool's path along positions (N+1, n)."""
        marker = self._marker(name, Marker.LINE_STRIP, (0.008 * self.size, 0, 0), rgba)
        marker.points = self._tool(q)
        return marker

    def generation(self, positions: Array, costs: Array) -> Marker:
        """Each path (K, N+1, n), from yellow for the cheapest to purple for the dearest."""
        marker = self._marker("generation", Marker.LINE_LIST, (0.003 * self.size, 0, 0), WHITE)
        order = np.argsort(costs)[_spread(len(costs), MAX_PATHS)]
        for k, share in zip(order, np.linspace(0, 1, len(order)), strict=True):
            segments = [point for point in self._tool(positions[k]) for _ in range(2)][1:-1]
            marker.points += segments
            marker.colors += [_color(CHEAP + share * (DEAR - CHEAP))] * len(segments)
        return marker

    def status(self, text: str) -> Marker:
        # For text, RViz takes scale.x as the width of a space.
        height = 0.045 * self.size
        marker = self._marker("status", Marker.TEXT_VIEW_FACING, (height / 2, 0, height), WHITE)
        marker.pose.position, marker.text = _point(self.above), text
        return marker
