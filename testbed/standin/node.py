"""The stand-in as a process: `python -m testbed.standin.node NAMESPACE OPTIONS_AS_JSON`.

It takes orders as lines of JSON on its input, and answers each with the arm's true state.
"""

import json
import os
import queue
import sys
import threading
import time

import numpy as np
import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from .arm import Arm, Options

LIFETIME = 900  # s


class StandIn:
    def __init__(self, namespace, arm):
        self.namespace, self.arm, options = namespace, arm, arm.options
        self.executor = EventsExecutor()
        self.node = self._node("joint_state_broadcaster")
        self.publishers = [
            self.node.create_publisher(JointState, "joint_states", qos_profile_sensor_data)
            for _ in range(1 + options.split)
        ]
        self.node.create_service(Trigger, "brake", self._brake)
        self.node.create_timer(self.arm.period, self._tick)
        self.orders = queue.SimpleQueue()
        self.origin = time.monotonic()
        self.sent, self.round_trips = None, []
        self.rival = self.restart_at = None
        self.brake_works = True
        self._start_controller()
        if options.managed:
            self._start_manager()

    def _start_manager(self):
        from controller_manager_msgs.msg import ControllerState
        from controller_manager_msgs.srv import ListControllers, SwitchController

        def list_controllers(request, response):
            states = self._controller_states().items()
            response.controller = [ControllerState(name=name, state=s) for name, s in states]
            return response

        def switch(request, response):
            names = request.activate_controllers, request.deactivate_controllers
            response.message = self.arm.switch(*names, asap=request.activate_asap)
            response.ok = not response.message
            return response

        manager = self._node("controller_manager")
        manager.create_service(ListControllers, "~/list_controllers", list_controllers)
        manager.create_service(SwitchController, "~/switch_controller", switch)

    def _controller_states(self):
        return self.arm.manager.states

    def _node(self, name):
        node = rclpy.create_node(name, namespace=self.namespace)
        self.executor.add_node(node)
        return node

    def _start_controller(self):
        self.controller, self.restart_at = self._node("effort_controller"), None
        self.controller.declare_parameter("joints", self.arm.joints)
        self.controller.create_subscription(
            Float64MultiArray, "~/commands", self._command, qos_profile_sensor_data
        )

    def _now(self):
        """A real arm never stalls; when this process does, its clock stalls with it."""
        now = time.monotonic()
        self.origin = max(self.origin, now - self.arm.time - 1.5 * self.arm.period)
        return now - self.origin

    def _command(self, message):
        if self.sent:
            self.round_trips.append(time.monotonic() - self.sent)
        self.sent = None
        self.arm.command(message.data, self._now())

    def _brake(self, request, response):
        response.success = self.brake_works
        if self.brake_works:
            self.arm.braked = self.arm.braked or "brake"
        return response

    def _tick(self):
        now = self._now()
        while self.arm.time + self.arm.period / 2 <= now:
            for publisher, state in zip(self.publishers, self.arm.step(), strict=False):
                message = JointState(name=state[1], position=state[2], velocity=state[3])
                stamp = message.header.stamp
                stamp.sec, stamp.nanosec = divmod(round(state[0] * 1e9), 10**9)
                self.sent = self.sent or (time.monotonic() if self.arm.commands else None)
                publisher.publish(message)
        if self.rival and self.arm.random.random() < 0.1:
            self.rival.publish(Float64MultiArray(data=[0.0] * 6))

    def _obey(self, fault="", **details):
        if fault == "restart":  # as after a crash: brakes on, and a new order of joints
            self.executor.remove_node(self.controller)
            self.controller.destroy_node()
            self.arm.braked = self.arm.braked or "restart"
            self.arm.inject("stop", details["duration"])
            self.restart_at = self.arm.time + details["duration"]
        elif fault == "rival":
            topic = "effort_controller/commands"
            self.rival = self._node("teleop").create_publisher(Float64MultiArray, topic, 1)
        elif fault == "brake":
            self.brake_works = details["works"]
        elif fault:
            self.arm.inject(fault, **details)
        trips = np.percentile(self.round_trips or [0], [50, 99]).tolist()
        print(json.dumps(self.arm.truth() | {"round_trip": trips}), flush=True)

    def _listen(self):
        for line in sys.stdin:
            self.orders.put(json.loads(line))
        os._exit(0)

    def run(self):
        threading.Thread(target=self._listen, daemon=True).start()
        while self.arm.time < LIFETIME:
            self.executor.spin_once(timeout_sec=0.1)
            if not self.orders.empty():
                self._obey(**self.orders.get())
            if self.restart_at and self.arm.time > self.restart_at:
                self.arm.order.reverse()
                self._start_controller()


if __name__ == "__main__":
    rclpy.init(args=[])
    StandIn(sys.argv[1], Arm(Options(**json.loads(sys.argv[2])))).run()
