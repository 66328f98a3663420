"""The controller's side of an arm behind a joint_trajectory_controller, or of its simulation."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from ...control.jtc.force_sensor import ForceSensor
from ...control.jtc.lifecycle import Lifecycle
from ...control.realtime.phase import Phase
from ...control.realtime.whole_arm import require_real_time
from ...policy import Trials
from ..driver.trajectory_controller import Inbox, TrajectoryController
from ..wire.topics import SENSOR_LOG
from ..wire.wrench import from_wrench, wrench_topic
from .link import ArmLink


class TrajectoryLink(ArmLink):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        require_real_time(self.problem, self.config)
        self.driver = TrajectoryController(self.node, self.control, self.commands)
        background = ThreadPoolExecutor(1)
        self.lifecycle = Lifecycle(
            self.config,
            self.problem,
            self.interlock,
            self.driver,
            self.deliver,
            background,
            self._sensor(),
        )
        self.connection = self.lifecycle.connection

    @property
    def phase(self) -> Phase:
        return self.lifecycle.phase

    @property
    def unwatched(self) -> float:
        return self.connection.unwatched

    def submit(self, trial: Trials, tag: str) -> None:
        self.lifecycle.trial = trial

    def withdraw(self) -> None:
        self.lifecycle.trial = None

    def poll(self, now: float) -> None:
        self.lifecycle.poll(now)

    def objection(self) -> str:
        return self.lifecycle.objection()

    def release(self) -> str:
        return f"there is nothing to release, since {self.driver.name} holds the arm; call stop"

    def advice(self) -> str:
        return self.lifecycle.advice()

    def _sensor(self) -> ForceSensor | None:
        if (topic := wrench_topic(self.config)) is None:
            return None
        name = self.node.resolve_topic_name(topic.name)
        inbox = Inbox(self.driver.idle_node, replace(topic, name=name, qos=SENSOR_LOG))
        on_tool = self.control.driver and self.control.wrench_sign == "on_tool"
        return ForceSensor(
            self.problem.kinematics, name, lambda: map(from_wrench, inbox.take()), on_tool=on_tool
        )

    def figures(self) -> dict[str, float]:
        positioner = self.connection.positioner
        period = positioner.log.period if positioner else 0.0
        return {"state rate (Hz)": 1 / period} if period else {}
