"""The viewer node: turns a session's progress into what RViz shows. It commands nothing."""

import time
from contextlib import suppress

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from ..config import Config
from ..interpolation import between_rows
from ..policy import Array
from ..problem import Problem
from ..results.scenery import scene_solids
from .process.runtime import every, run_node
from .viewer_markers import GREEN, WHITE, Markers
from .wire import messages, topics

MARKERS = topics.Topic("view/markers", MarkerArray, topics.LATCHED)
POSE = topics.Topic("view/joint_states", JointState, topics.RELIABLE)
POSE_PERIOD, MARKER_PERIOD = 1 / 30, 0.2  # s
SHORTEST_REPLAY, PAUSE = 2.0, 0.5  # s


class Replay:
    """Plays each motion to its end at a watchable speed: the newest rollout, or else the best."""

    def __init__(self, problem: Problem) -> None:
        self.duration = max(SHORTEST_REPLAY, problem.dt * problem.steps)
        self.motion = problem.start[None, : problem.robot.n]
        self.newest: Array | None = None
        self.best: Array | None = None
        self.began = -np.inf

    def position(self, now: float) -> Array:
        following = self.best if self.newest is None else self.newest
        if following is not None and now - self.began > self.duration + PAUSE:
            self.motion, self.newest, self.began = following, None, now
        step = min(1.0, (now - self.began) / self.duration) * (len(self.motion) - 1)
        return between_rows(self.motion, step)


class Viewer:
    def __init__(self, node: Node, config: Config) -> None:
        self.node, self.problem = node, Problem.from_config(config)
        self.markers, self.replay = Markers(self.problem), Replay(self.problem)
        self.trials_problem = self.problem.for_controller(config)
        self.names = self.problem.robot.joint_names
        self.positions = self.problem.arm.held | self._named(self.problem.start)
        things = self.markers.solids("scene", scene_solids(config, self.problem))
        self.picture = {(marker.ns, marker.id): marker for marker in self.markers.task() + things}
        self.lines = {"learner": "waiting for the learner", "controller": ""}
        self.generation: tuple[Array, Array] | None = None  # not yet drawn
        self.changed, self.stamp = True, 0
        self.marker_publisher, self.pose_publisher = MARKERS.publisher(node), POSE.publisher(node)
        topics.GENERATION.subscribe(node, self._on_generation)
        topics.BEST.subscribe(node, self._on_best)
        topics.LEARNER_STATUS.subscribe(node, lambda status: self._on_status("learner", status))
        # In lockstep the arm moves far faster than life, so its rollouts are replayed instead.
        self.live = config.own_clock
        if self.live:
            arm = topics.arms(config.control)[0]
            topics.joint_states(config.control).under(arm).subscribe(node, self._on_state)
            topics.TRIAL[0].under(arm).subscribe(node, self._on_trial)
            topics.CONTROLLER_STATUS.under(arm).subscribe(
                node, lambda status: self._on_status("controller", status)
            )
        every(node, POSE_PERIOD, self._publish_pose)
        every(node, MARKER_PERIOD, self._publish_markers)

    def _named(self, q: Array) -> dict[str, float]:
        robot = self.problem.robot
        positions = robot.coupling.positions(q[: robot.n])
        return dict(zip(robot.tree_names, positions.tolist(), strict=True))

    def _draw(self, marker: Marker) -> None:
        self.picture[marker.ns, marker.id], self.changed = marker, True

    def _path(self, message: JointTrajectory) -> Array | None:
        """The message's positions, unless it belongs to another task."""
        with suppress(ValueError):
            q = messages.from_trajectory(self.trials_problem, message)[0][:, : len(self.names)]
            return q if np.isfinite(q).all() else None
        return None

    def _on_best(self, message: JointTrajectory) -> None:
        if (q := self._path(message)) is not None:
            self.replay.best = q
            self._draw(self.markers.path("best", q, GREEN))

    def _on_trial(self, message: JointTrajectory) -> None:
        if (q := self._path(message)) is not None:
            self._draw(self.markers.path("next", q, WHITE))

    def _on_generation(self, message: Float64MultiArray) -> None:
        with suppress(ValueError, IndexError):
            positions, costs = messages.from_generation(message)
            sound = np.isfinite(positions).all(axis=(1, 2)) & np.isfinite(costs)
            if sound.any() and positions.shape[-1] == len(self.names):
                self.generation = positions[sound], costs[sound]
                self.replay.newest = positions[sound][costs[sound].argmin()]

    def _on_status(self, source: str, status: DiagnosticStatus) -> None:
        self.changed |= self.lines[source] != status.message
        self.lines[source] = status.message

    def _on_state(self, state: JointState) -> None:
        for name, position in zip(state.name, state.position, strict=False):
            if name in self.positions and np.isfinite(position):
                self.positions[name] = position

    def _publish_pose(self) -> None:
        if not self.live:
            self.positions |= self._named(self.replay.position(time.monotonic()))
        # RViz freezes when stamps go back, as an arm's may at a reset and a clock's at a jump.
        self.stamp = max(self.stamp + 1, self.node.get_clock().now().nanoseconds)
        state = JointState(name=list(self.positions), position=list(self.positions.values()))
        state.header.stamp = Time(nanoseconds=self.stamp).to_msg()
        self.pose_publisher.publish(state)

    def _publish_markers(self) -> None:
        """Each message is the whole picture, so that a late subscriber misses nothing."""
        if self.generation:
            self._draw(self.markers.generation(*self.generation))
            self.generation = None
        if self.changed:
            self._draw(self.markers.status("\n".join(filter(None, self.lines.values()))))
            self.marker_publisher.publish(MarkerArray(markers=list(self.picture.values())))
            self.changed = False


def main() -> None:
    run_node("viewer", Viewer)


if __name__ == "__main__":
    main()
