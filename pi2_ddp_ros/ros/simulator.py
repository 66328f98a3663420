"""The simulator node: the only one with a plant. It speaks what a ros2_control arm speaks."""

import time
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from .. import plants
from ..config import Config
from ..control.jtc.parameters import parameters_like
from ..control.realtime.phase import Phase
from ..control.realtime.silence import BEAT
from ..errors import ConfigError
from ..plants.free_running import FreeRunningArm, FreeRunningServo
from ..policy import Array
from ..problem import Problem
from .process.runtime import Role, every, run_node
from .scene_sensors import SceneSensors
from .wire import topics
from .wire.messages import from_joint_trajectory, from_state, seconds, tag_of, to_state
from .wire.status import Peer

CATCH_UP = 2  # periods; after a longer stall of this process the arm's clock slips instead


class SimulatedDriver(Role):
    """Takes torques or trajectories, and publishes joint states, until its controller has gone."""

    def __init__(self, node: Node, config: Config, problem: Problem) -> None:
        if config.control.driver:
            raise ConfigError(
                "control.driver: a driver takes the simulator's place; expected false"
            )
        self.log, self.timeout = node.get_logger(), config.control.node_timeout
        self.names = problem.robot.joint_names
        self.motors = [self.names[i] for i in problem.robot.motors]
        self.interface = problem.arm.interface
        for name, value in parameters_like(self.interface, self.motors).items():
            node.declare_parameter(name, value, ignore_override=True)
        self.states = topics.joint_states(config.control, topics.RELIABLE).publisher(node)
        receive = self._receive_trajectory if self.interface.has_servo else self._receive_torques
        topics.commands(config.control).subscribe(node, receive)
        self.controller = Peer(node, topics.CONTROLLER_STATUS, "controller")
        self.learner = Peer(node, topics.LEARNER_STATUS, "learner")
        self.epoch = time.time_ns() - time.monotonic_ns()
        self.stamp = 0.0  # of the last state; a trajectory without one begins then
        self.sensors: SceneSensors | None = None
        every(node, BEAT, self._watch)

    def sense_the_scene(self, node: Node, config: Config, problem: Problem, plant: Any) -> None:
        if config.sim.scene:
            self.sensors = SceneSensors(node, config, problem, plant)

    def command(self, torques: Array, tag: str) -> None:
        raise NotImplementedError

    def follow(self, times: Array, states: Array, efforts: Array, tag: str) -> None:
        """Times are those of the stamps. Raise ValueError for a trajectory that is refused."""
        raise NotImplementedError

    def publish(self, x: Array, nanoseconds: int, tag: str = "") -> None:
        """Stamps follow the steady clock, so that time only moves forward."""
        message = to_state(self.names, x, tag)
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(self.epoch + nanoseconds, 10**9)
        self.stamp = seconds(stamp)
        if self.sensors:
            self.sensors.publish_force(stamp)
        self.states.publish(message)

    def _receive_trajectory(self, message: JointTrajectory) -> None:
        try:
            joints, stamp, times, (positions, velocities, efforts) = from_joint_trajectory(message)
            if sorted(joints) != sorted(self.names):
                raise ValueError(f"expected the joints {list(self.names)}, found {list(joints)}")
            if efforts is not None and self.interface.kind == "position":
                raise ValueError("it has efforts, which a position arm does not take")
            efforts = np.zeros_like(positions) if efforts is None else efforts
            order = [list(joints).index(name) for name in self.names]
            states = np.hstack([positions[:, order], velocities[:, order]])
            if not np.isfinite(np.hstack([states, efforts])).all():
                raise ValueError("it has numbers that are not finite")
            self.follow((stamp or self.stamp) + times, states, efforts[:, order], tag_of(message))
        except ValueError as error:
            self.log.error(f"dropped a trajectory: {error}", throttle_duration_sec=1)

    def _receive_torques(self, message: Float64MultiArray) -> None:
        torques = np.array(message.data)
        if len(torques) == len(self.motors) and np.isfinite(torques).all():
            self.command(torques, tag_of(message))
        else:
            self.log.error(
                f"dropped a command that is not finite torques for {self.motors}", once=True
            )

    def _watch(self) -> None:
        """The controller may still be braking after the learner has gone, so it comes first."""
        peer = self.controller if self.controller.instance else self.learner
        if peer.status.phase == Phase.FINISHED:
            self.done = True
        elif not self.done and (trouble := peer.trouble(self.timeout)):
            self.failure, self.done = trouble, True


class SteppedSimulator(SimulatedDriver):
    """Advances one step a command. A state carries the tag of the message that it answers."""

    def __init__(self, node: Node, config: Config, problem: Problem) -> None:
        super().__init__(node, config, problem)
        self.plant = plants.make_simulator(problem.arm, config)
        self.x, self.tag = self.plant.reset(problem.start[None], 0)[0], ""
        self.sense_the_scene(node, config, problem, self.plant)
        topics.RESET.subscribe(node, self._reset)

    def _reset(self, message: JointState) -> None:
        if tag_of(message) and not self.controller.instance:
            return  # it asks again; begun now, a session could end before its first heartbeat
        rollout = tag_of(message).removesuffix("/0").rpartition("/")[2]
        try:
            start = from_state(message, self.names)
        except ValueError as error:
            self.log.error(f"dropped a reset: {error}", once=True)
            return
        self.x = self.plant.reset(start[None], int(rollout) if rollout.isdecimal() else 0)[0]
        self._answer(tag_of(message))

    def command(self, torques: Array, tag: str) -> None:
        rollout, _, step = self.tag.rpartition("/")
        if not tag or (step.isdecimal() and tag == f"{rollout}/{int(step) + 1}"):
            self.x = self.plant.step(torques[None])[0]
        elif tag != self.tag:  # a repeated command is answered again, a stale one is not
            return
        self._answer(tag)

    def follow(self, times: Array, states: Array, efforts: Array, tag: str) -> None:
        if len(times) > 1:
            raise ValueError("in lockstep it must have one point, which is a step away")
        self.command(np.r_[states[0], efforts[0]], tag)

    def _answer(self, tag: str) -> None:
        self.tag = tag
        self.publish(self.x, time.monotonic_ns(), tag)


class RealTimeSimulator(SimulatedDriver):
    def __init__(self, node: Node, config: Config, problem: Problem) -> None:
        super().__init__(node, config, problem)
        kind = FreeRunningServo if self.interface.has_servo else FreeRunningArm
        self.arm: Any = kind(problem, config, node.get_namespace())
        self.sense_the_scene(node, config, problem, self.arm.plant)
        self.began = time.monotonic_ns()
        self.origin = self.began * 1e-9  # when the arm's clock read zero, had it never slipped
        every(node, self.arm.period, self._tick)

    def command(self, torques: Array, tag: str) -> None:
        self.arm.command(self._now(), torques)

    def follow(self, times: Array, states: Array, efforts: Array, tag: str) -> None:
        self.arm.command(times - (self.epoch + self.began) * 1e-9, states, efforts)

    def _now(self) -> float:
        now = time.monotonic()
        self.origin = max(self.origin, now - self.arm.time - CATCH_UP * self.arm.period)
        return now - self.origin

    def _tick(self) -> None:
        now = self._now()
        while self.arm.time + self.arm.period / 2 <= now:
            if (x := self.arm.step()) is not None:
                self.publish(x, self.began + round(self.arm.time * 1e9))


def make_simulator(node: Node, config: Config, problem: Problem | None = None) -> SimulatedDriver:
    kind = RealTimeSimulator if config.sim.real_time else SteppedSimulator
    return kind(node, config, problem or Problem.from_config(config, simulated=True))


def main() -> None:
    run_node("simulator", make_simulator)


if __name__ == "__main__":
    main()
