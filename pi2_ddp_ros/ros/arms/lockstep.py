"""The controller's side of the simulator in lockstep: one command, one state."""

from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from ...control.execution import Execution, begin
from ...control.following import Following
from ...control.jtc.driver import Message
from ...control.jtc.points import Points
from ...control.realtime.interlock import Fault
from ...control.realtime.phase import Phase
from ...control.realtime.silence import POLL, Silence
from ...control.supervised import SupervisedExecution
from ...control.touching import Touching
from ...policy import Array, Trials
from ..driver.graph import CommandTopic
from ..wire import topics
from ..wire.messages import from_state, tag_of, to_array, to_joint_trajectory, to_state
from ..wire.wrench import from_wrench, wrench_topic
from .link import ArmLink

RESEND = 0.03  # s; a message sent before discovery has finished is lost


class LockstepLink(ArmLink):
    """Only the simulator's answer to a reset arms it, so it sends no torque to anyone else."""

    resettable = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.reset = topics.RESET.publisher(self.node)
        states = topics.joint_states(self.control, topics.RELIABLE)
        self.states = states.subscribe(self.node, self._receive)
        self.sensor = wrench_topic(self.config)
        if self.sensor:
            self.sensor.subscribe(self.node, self._receive_wrench)
        self.state: JointState | None = None  # the last of each; a pair has one stamp
        self.wrench: WrenchStamped | None = None
        self.topic = CommandTopic(self.node, self.control)
        self.silence = Silence(POLL)
        self.waiting: Trials | None = None
        self.execution: Execution | SupervisedExecution | Following | None = None
        self.tag = self.awaited = ""
        self.interlock.armed = True

    @property
    def phase(self) -> Phase:
        if self.interlock.ended:
            return Phase.FINISHED
        if self.execution:
            return Phase.EXECUTING
        return Phase.CONFIRMING if self.waiting and self.interlock.may_move else Phase.HOLDING

    def submit(self, trial: Trials, tag: str) -> None:
        self.waiting, self.tag = trial, tag
        self._begin()

    def withdraw(self) -> None:
        self.waiting = None

    def poll(self, now: float) -> None:
        self._begin()
        silent = self.silence.poll(now)
        if not self.execution or self.interlock.ended:
            return
        if self.silence.ever_heard and silent > self.control.node_timeout:
            raise Fault(
                f"the simulator node has died: no answer on {self.states.topic_name} "
                f"for {self.control.node_timeout:g} s"
            )
        if silent > self.control.startup_timeout and not self.silence.ever_heard:
            raise Fault(
                f"the simulator node never appeared: no answer on {self.states.topic_name} "
                f"in {self.control.startup_timeout:g} s (control.startup_timeout)"
            )
        if silent > RESEND:
            self.send()

    def _begin(self) -> None:
        if self.waiting and self.interlock.take_rollout():
            self.execution, self.waiting = begin(self.problem, self.waiting), None
            self.awaited, self.silence.seconds = f"{self.tag}/0", 0.0
            start = self.execution.trials.start[0]
            message = to_state(self.problem.robot.joint_names, start, self.awaited)
            self.send = partial(self.reset.publish, message)
            self.send()

    def _receive_wrench(self, message: WrenchStamped) -> None:
        self.wrench = message
        if self.state:
            self._receive(self.state)

    def _receive(self, message: JointState) -> None:
        self.state = message
        if not self.execution or tag_of(message) != self.awaited:
            return
        if self.sensor and isinstance(self.execution, Touching):
            if not self.wrench or self.wrench.header.stamp != message.header.stamp:
                return
            self.execution.feel(from_wrench(self.wrench).force[None])
        self.silence.hear()
        try:
            x = from_state(message, self.problem.robot.joint_names)
            if not np.isfinite(x).all():
                raise ValueError("its state is no longer finite; raise sim.substeps")
        except ValueError as error:
            self.interlock.end(f"the simulator node failed: {error}")
        if self.interlock.ended:
            return
        u = self.execution.command(x[None])
        if u is None:
            rollout, self.execution = self.execution.rollouts(), None
            self.deliver(rollout)
        else:
            self.awaited = f"{self.tag}/{self.execution.step}"
            self.send = partial(self._command, self._message(u[0]))
            self.send()

    def _message(self, command: Array) -> Float64MultiArray | JointTrajectory:
        """Torques, or a trajectory of the one point that is a step away."""
        problem = self.problem
        if not problem.arm.interface.has_servo:
            return to_array(command, self.awaited)
        position, velocity, torque = np.split(command[None], 3, axis=1)
        effort = torque if problem.arm.interface.kind == "impedance" else None
        point = Points(position, velocity, effort)
        step = Message(problem.robot.joint_names, 0, np.array([problem.dt]), point)
        return to_joint_trajectory(step, self.awaited)

    def _command(self, message: Float64MultiArray | JointTrajectory) -> None:
        try:
            if self.topic.only_simulated():
                self.commands.publish(message)
        except Fault as fault:
            self.interlock.end(str(fault))
