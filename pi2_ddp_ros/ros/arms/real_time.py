"""The controller's side of an arm on its own clock: a driver, or the simulator in real time."""

import math
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from ...control.realtime.lifecycle import Lifecycle
from ...control.realtime.phase import Phase
from ...control.realtime.sources import Reading
from ...control.realtime.whole_arm import least_period, require_real_time
from ...policy import Trials
from ..driver.effort_controller import EffortController
from ..driver.handover import make_handover
from ..wire import topics
from ..wire.messages import reading
from .link import ArmLink, how_to

REACTIONS = 5000  # the latest, from which the reaction time is reported
FIGURES_PERIOD = 1.0  # s
THREAD_SLICE = 5e-4  # s; planning runs in a thread, which must soon yield to a new joint state


class RealTimeLink(ArmLink):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        require_real_time(self.problem, self.config)
        sys.setswitchinterval(THREAD_SLICE)
        self.lifecycle = Lifecycle(
            self.config,
            self.problem,
            self.interlock,
            EffortController(self.node, self.control, self.commands),
            make_handover(self.node, self.control),
            self.deliver,
            ThreadPoolExecutor(1),
            least_period,
        )
        topics.joint_states(self.control).subscribe(self.node, self._receive)
        self.reactions: deque[float] = deque(maxlen=REACTIONS)
        self.timings: dict[str, float] = {}
        self.timed = -math.inf

    @property
    def phase(self) -> Phase:
        return self.lifecycle.phase

    @property
    def unwatched(self) -> float:
        return self.lifecycle.controller.unwatched if self.lifecycle.controller else 0.0

    def submit(self, trial: Trials, tag: str) -> None:
        self.lifecycle.trial = trial

    def withdraw(self) -> None:
        self.lifecycle.trial = None
        if self.lifecycle.controller:
            self.lifecycle.controller.trial = None

    def poll(self, now: float) -> None:
        self.lifecycle.poll(now)

    def objection(self) -> str:
        return self.lifecycle.objection()

    def release(self) -> str:
        return self.lifecycle.release()

    def advice(self) -> str:
        return self.lifecycle.advice(how_to(self.node, "release"))

    def figures(self) -> dict[str, float]:
        controller, now = self.lifecycle.controller, time.monotonic()
        if not controller or not self.reactions:
            return {}
        if now - self.timed > FIGURES_PERIOD:
            ranked = 1e3 * np.sort(np.fromiter(self.reactions, float))
            self.timed, self.timings = (
                now,
                {
                    "state rate (Hz)": 1 / controller.sensors.period,
                    "reaction, median (ms)": ranked[len(ranked) // 2],
                    "reaction, 99th percentile (ms)": ranked[len(ranked) * 99 // 100],
                },
            )
            if controller.positioner.timed:
                self.timings["latency (ms)"] = 1e3 * controller.positioner.calibration.delay
        return self.timings

    def _receive(self, message: JointState) -> None:
        now, lifecycle = time.monotonic(), self.lifecycle
        if lifecycle.sense(now, Reading(*reading(message))) and lifecycle.controller:
            sent = time.monotonic()
            lifecycle.controller.answered(sent)
            self.reactions.append(sent - now)
