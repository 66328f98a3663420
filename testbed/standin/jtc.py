"""The stand-in's arm behind a joint_trajectory_controller that behaves as version 4.42 was seen to.

Like the real one it has no watchdog, and it hears messages while inactive, only to drop them.
"""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from pi2_ddp_ros.plants.trajectory_follower import TrajectoryFollower

from .arm import COMMAND_ORDER, JOINTS, Arm, Options

STIFFNESS = np.array([1500.0, 2000, 800, 100, 100, 100])
DAMPING = np.array([90.0, 120, 40, 5, 5, 5])
BANDWIDTH = 40.0  # rad/s, of the position servo in the hardware


@dataclass
class ServoOptions(Options):
    interface: str = "effort"  # or position: what the JTC commands
    humble: bool = False  # it refuses efforts
    softness: float = 1.0  # times the gains
    payload: float = 0.0  # kg at the wrist, which no gravity compensation knows
    stride: int = 1  # control cycles to a joint state
    wraps: bool = False  # the reported angle of the last joint
    latency: float = 0.004
    compensates: bool = True


class ServoArm(Arm):
    def __init__(self, options):
        super().__init__(options)
        self.opened, self.cycles = 0.0, 0
        self.nominal = self.model.copy()
        self.nominal.gravity = pin.Model().gravity
        self.nominal_data = self.nominal.createData()
        self.model.gravity = self.nominal.gravity
        self.model.inertias[6] += pin.Inertia(options.payload, np.zeros(3), np.zeros((3, 3)))
        self.stiffness, self.damping = options.softness * STIFFNESS, options.softness**0.5 * DAMPING
        self.scale, self.refusals, self.largest_jump = 1.0, [], 0.0
        self.x = np.r_[self.q, self.dq]  # as last measured
        self.activate()
        self.output = self.forwarded = self.q.copy() if self.by_position else np.zeros(6)

    @property
    def by_position(self):
        return self.options.interface == "position"

    @property
    def stamp(self):
        return 1000 + self.time + self.clock_offset

    def parameters(self):
        values = {"joints": self.joints, "command_interfaces": [self.options.interface]}
        if not self.options.humble:
            values["interpolate_from_desired_state"] = False
        for i in () if self.by_position else COMMAND_ORDER:
            gains = {"p": self.stiffness[i], "i": 0.0, "d": self.damping[i]}
            values |= {f"gains.{JOINTS[i]}.{key}": float(gain) for key, gain in gains.items()}
        return values

    def activate(self):
        self.follower, self.set_point = (
            TrajectoryFollower(self.x[:6]),
            self.x * np.repeat([1, 0], 6),
        )
        self.active, self.braked, self.progress = True, "", self.stamp

    def deactivate(self):
        """Hardware that takes efforts closes its brakes. A position servo holds on."""
        self.active, self.braked = False, "" if self.by_position else "brake"

    def receive(self, joints, stamp, times, points):
        positions, velocities, efforts = points
        self.commands += 1
        try:
            if sorted(joints) != JOINTS:
                raise ValueError("its joints are not the controller's")
            if efforts is not None and (self.by_position or self.options.humble):
                raise ValueError("it has efforts")
            if self.active:
                order = [list(joints).index(name) for name in JOINTS]
                states = np.hstack([positions[:, order], velocities[:, order]])
                efforts = np.zeros_like(positions) if efforts is None else efforts[:, order]
                torque = np.zeros(6) if self.by_position or self.options.humble else self.output
                times = (stamp or self.stamp) + times
                before = self.follower.at(self.progress)[0]
                self.follower.receive(self.stamp, self.x, torque, times, states, efforts)
                self.progress = self.stamp  # whatever scaling has held back is forgotten
                jump = np.abs(self.follower.at(self.progress)[0] - before)[:6].max()
                self.largest_jump = max(self.largest_jump, jump)
        except ValueError as refusal:
            self.refusals.append(str(refusal))

    def step(self):
        if self.active:
            self._update()
        messages = super().step()
        self.progress += self.scale * self.period
        self.cycles += 1
        return [] if self.cycles % self.options.stride else messages

    def _update(self):
        """It commands the next cycle's position and effort, and feeds back this cycle's error."""
        self.set_point = self.follower.at(self.progress)[0]
        coming, effort = self.follower.at(self.progress + self.period)
        error, rate = np.split(self.set_point - self.x, 2)
        servo = self.stiffness * error + self.damping * rate
        self.output = coming[:6] if self.by_position else effort + servo
        self.in_flight.append((self.time + self.options.latency, self.output))

    def _measure(self):
        q, dq = super()._measure()
        self.x = np.r_[q, dq]
        if self.options.wraps:
            q[5] = (q[5] + np.pi) % (2 * np.pi) - np.pi
        return q, dq

    def _motor_torque(self, step):
        while self.in_flight and self.in_flight[0][0] < self.time - step / 2:
            self.forwarded = self.in_flight.popleft()[1]
        torque, model, data = self.forwarded, self.nominal, self.nominal_data
        if self.by_position:
            wanted = BANDWIDTH**2 * (self.forwarded - self.q) - 2 * BANDWIDTH * self.dq
            torque = pin.rnea(model, data, self.q, self.dq, wanted)
        elif self.options.compensates:
            torque = torque + pin.computeGeneralizedGravity(model, data, self.q)
        return np.clip(torque, -model.effortLimit, model.effortLimit)
