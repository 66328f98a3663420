"""What the simulator node tells of its scene, as a wrist sensor and a camera would."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Vector3, WrenchStamped
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from ..config import Config
from ..problem import Problem
from .process.runtime import every
from .wire import topics
from .wire.messages import RolloutId, from_trajectory, tag_of, to_array

if TYPE_CHECKING:
    from ..plants.scene import SceneSimulator

REPEAT = 1.0  # s; an outcome that is sent before discovery has finished is lost


class SceneSensors:
    def __init__(self, node: Node, config: Config, problem: Problem, plant: SceneSimulator) -> None:
        self.problem, self.plant, self.own_clock = problem, plant, config.own_clock
        if config.sim.force_sensor:
            self.wrenches = topics.WRENCH.publisher(node)
        if plant.world.has_outcome:
            is_cost = any(term.type == "measured" for term in config.terms.values())
            self.outcomes = (topics.MEASURED_COST if is_cost else topics.ROLLOUT_OUTCOME).publisher(
                node
            )
            self.latest: Float64MultiArray | None = None
            topics.ROLLOUT[0].subscribe(node, self._measure)
            every(node, REPEAT, self._publish_outcome)

    def publish_force(self, stamp: Time) -> None:
        """That which the tool exerts, in the base's frame."""
        if (force := self.plant.force()) is not None:
            message = WrenchStamped()
            message.header.stamp, message.header.frame_id = stamp, self.problem.arm.description.base
            message.wrench.force = Vector3(**dict(zip("xyz", force[0].tolist(), strict=True)))
            self.wrenches.publish(message)

    def _measure(self, rollout: JointTrajectory) -> None:
        """On its own clock the arm has moved on, so a ball leaves from the state that is told."""
        with suppress(ValueError):  # a rollout of another task
            number = RolloutId.parse(tag_of(rollout)).number
            told = from_trajectory(self.problem, rollout)[0][-1]
            outcome = self.plant.outcome_at(
                told if self.own_clock else self.plant.states[0], number
            )
            values = np.array([np.nan]) if outcome is None else outcome
            self.latest = to_array(values, tag_of(rollout))
            self._publish_outcome()

    def _publish_outcome(self) -> None:
        if self.latest is not None:
            self.outcomes.publish(self.latest)
