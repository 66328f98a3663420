"""A six-joint PUMA 560 as a driver shows it, with the flaws and faults that a driver can have."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pinocchio as pin

from .manager import HOLD, Manager

URDF = Path(__file__).parents[2] / "urdf" / "puma560.urdf"
JOINTS = [f"joint{i}" for i in range(1, 7)]
COMMAND_ORDER = [2, 5, 0, 3, 1, 4]
STATE_ORDER = [4, 1, 3, 0, 5, 2]
ARMATURE = np.array([0.78403, 2.32481, 0.57687, 0.19079, 0.17071, 0.19406])
VISCOUS = np.array([5.8018, 9.4969, 3.9804, 0.41, 0.43, 0.22])
COULOMB = np.array([25.9836, 10.6198, 6.3642, 1.07, 0.85, 0.56])
SUBSTEP = 1e-3  # s
BRAKING = 25.0  # rad/s², of the mechanical brakes
SPRING_DAMPING = 0.002  # s, times the stiffness
SPRUNG = slice(0, 3)  # the wrist's links are too light to bend a gearbox


@dataclass
class Options:
    rate: float = 500.0
    latency: float = 0.01  # s from a command's arrival to its torque
    position_noise: float = 1e-4
    velocity_noise: float = 0.005
    velocity_filter: float = 0.0  # Hz, of a first-order low-pass
    encoder: float = 0.0  # rad a count; velocities are then differences of counts
    sticks: bool = False  # friction holds a slow joint still, as in a gearbox
    mass: float = 1.0  # times the URDF's
    friction: float = 1.0
    gain: float | tuple = 1.0  # of each motor; negative if it is reversed
    torque_rate: float = 0.0  # effort limits a second
    spring: float = 0.0  # N·m/rad between rotor and link; the encoders are on the rotors
    compensates: bool = False  # gravity
    velocities: bool = True  # else they are left empty
    split: bool = False  # the states come from two publishers
    managed: bool = False  # it begins with a holding controller, not with its brakes closed
    hold_state: str | None = "active"
    watchdog: float = 0.0  # s; no stock driver has one
    q: tuple = (0.15, 0.9, -3.0, 0.1, -0.1, 0.05)
    seed: int = 0


class Arm:
    """The last command acts for ever. Unless it is managed, the first one opens its brakes."""

    def __init__(self, options):
        self.options, self.period = options, 1 / options.rate
        self.model = pin.buildModelFromUrdf(str(URDF))
        for i in range(1, 7):
            link = self.model.inertias[i]
            mass, inertia = options.mass * link.mass, options.mass * link.inertia
            self.model.inertias[i] = pin.Inertia(mass, link.lever, inertia)
        self.rotors = options.mass * ARMATURE
        armature = self.rotors.copy()
        if options.spring:
            armature[SPRUNG] = 0
        self.model.armature = armature
        if options.compensates:
            self.model.gravity = pin.Motion.Zero()
        self.data = self.model.createData()
        self.lower, self.upper = self.model.lowerPositionLimit, self.model.upperPositionLimit
        self.random = np.random.default_rng(options.seed)
        self.q, self.dq = np.array(options.q, float), np.zeros(6)  # of the links
        self.twist, self.twist_rate, self.filtered = np.zeros((3, 6))  # the rotors are this ahead
        self.forwarded, self.torque = np.zeros((2, 6))
        weight = pin.computeGeneralizedGravity(self.model, self.data, self.q).copy()
        if options.spring:
            self.twist[SPRUNG] = weight[SPRUNG] / options.spring
        self.manager = Manager(self.q + self.twist, options.hold_state) if options.managed else None
        if self.manager:
            self.manager.integral = self.torque = weight / options.gain
        self.order = list(COMMAND_ORDER)
        self.time = self.clock_offset = 0.0
        self.in_flight = deque()
        self.commands, self.commanded, self.opened = 0, None, np.inf
        self.braked = ""  # by what
        self.violations, self.top_speed = set(), 0.0
        self.fault, self.fault_until, self.joint, self.size = "", 0.0, 0, 0.0
        self.published, self.counts = None, deque(maxlen=4)

    @property
    def joints(self):
        return [JOINTS[i] for i in self.order]

    @property
    def taken_by(self):
        """What has the arm, if not the effort controller."""
        held = self.manager and self.manager.states.get(HOLD) == "active"
        return self.braked or ("holding controller" if held else "")

    def command(self, data, now):
        torque = np.zeros(6)
        torque[self.order] = data
        if not (np.abs(torque) <= self.model.effortLimit + 1e-9).all():
            self.violations.add("effort")
        self.in_flight.append((now + self.options.latency, torque))
        self.commands, self.commanded = self.commands + 1, now
        self.opened = min(self.opened, now + self.options.latency)

    def switch(self, activate, deactivate, *, asap):
        return self.manager.switch(activate, deactivate, self.q + self.twist, asap=asap)

    def inject(self, fault, duration=1e9, joint=0, size=0.0):
        """stop, freeze, freeze_stamps, nan, nan_velocity, push, block or clock."""
        self.fault, self.fault_until = fault, self.time + duration
        self.joint, self.size, self.wall = joint, size, self.q[joint]
        if fault == "clock":
            self.clock_offset += size

    def step(self):
        """Advance one period; return its messages as (stamp, names, positions, velocities)."""
        substeps, watchdog = max(1, round(self.period / SUBSTEP)), self.options.watchdog
        for _ in range(substeps):
            self._integrate(self.period / substeps)
        if self.time > self.fault_until:
            self.fault = ""
        if watchdog and self.commands and self.time - self.commanded > watchdog:
            self.braked = self.braked or "watchdog"
        if ((self.q < self.lower) | (self.q > self.upper)).any():
            self.violations.add("position")
        if (np.abs(self.dq) > self.model.velocityLimit).any():
            self.violations.add("velocity")
        self.top_speed = max(self.top_speed, np.abs(self.dq).max())
        return self._messages()

    def _motor_torque(self, step):
        options, wanted = self.options, self.forwarded
        while self.in_flight and self.in_flight[0][0] < self.time - step / 2:
            wanted = self.forwarded = self.in_flight.popleft()[1]
            if self.manager:
                self.manager.receive(wanted)
        if self.manager:
            wanted = self.manager.torque(self.q + self.twist, self.dq + self.twist_rate, step)
            wanted = np.clip(wanted, -self.model.effortLimit, self.model.effortLimit)
        if options.torque_rate and (self.manager or self.time > self.opened + step):
            most = options.torque_rate * self.model.effortLimit * step
            wanted = self.torque + np.clip(wanted - self.torque, -most, most)
        self.torque = wanted
        return np.multiply(options.gain, wanted)

    def _integrate(self, step):
        self.time += step
        options, torque = self.options, self._motor_torque(step)
        if self.braked or (not self.manager and self.time < self.opened):
            self.dq = np.sign(self.dq) * np.maximum(np.abs(self.dq) - BRAKING * step, 0)
            self.q, self.twist_rate = self.q + step * self.dq, np.zeros(6)
            return
        rotor_speed = self.dq + self.twist_rate
        coulomb = 0.0 if options.sticks else COULOMB * np.tanh(rotor_speed / 0.1)
        torque = torque - options.friction * (VISCOUS * rotor_speed + coulomb)
        if options.spring:
            spring = options.spring * (self.twist + SPRING_DAMPING * self.twist_rate)
            rotor_speed = rotor_speed + step * (torque - spring) / self.rotors
            torque[SPRUNG] = spring[SPRUNG]
        j = self.joint
        if self.fault == "push":
            torque[j] += self.size * self.model.effortLimit[j]
        elif self.fault == "block":  # a stiff clamp
            torque[j] -= 2e4 * self.rotors[j] * (self.q[j] - self.wall + 0.015 * self.dq[j])
        self.dq = self.dq + step * pin.aba(self.model, self.data, self.q, self.dq, torque)
        if options.sticks:
            inertia = np.diag(pin.crba(self.model, self.data, self.q))
            grip = step * options.friction * COULOMB / inertia
            self.dq = np.sign(self.dq) * np.maximum(np.abs(self.dq) - grip, 0)
        if options.spring:
            self.twist_rate[SPRUNG] = (rotor_speed - self.dq)[SPRUNG]
            self.twist = self.twist + step * self.twist_rate
        self.q = self.q + step * self.dq

    def _measure(self):
        options, position = self.options, self.q + self.twist
        q = position + options.position_noise * self.random.standard_normal(6)
        dq = self.dq + self.twist_rate + options.velocity_noise * self.random.standard_normal(6)
        if options.encoder:
            q = options.encoder * np.round(position / options.encoder)
            self.counts.append(q)
            dq = (q - self.counts[0]) / (3 * self.period)
        if options.velocity_filter:
            share = 1 - np.exp(-2 * np.pi * options.velocity_filter * self.period)
            dq = self.filtered = self.filtered + share * (dq - self.filtered)
        return q, dq

    def _messages(self):
        options, fault = self.options, self.fault
        stamp = 1000 + self.time + self.clock_offset
        q, dq = self._measure()
        if fault.startswith("freeze") and self.published:
            stamp = self.published[0] if fault == "freeze_stamps" else stamp
            q, dq = self.published[1:]
        self.published = stamp, q.copy(), dq.copy()
        if fault.startswith("nan"):
            q, dq = q.copy(), dq.copy()
            (q if fault == "nan" else dq)[self.joint] = np.nan
        messages = []
        for rows in (STATE_ORDER[:3], STATE_ORDER[3:]) if options.split else (STATE_ORDER,):
            names = ["finger", *(JOINTS[i] for i in rows)]
            velocities = [np.nan, *dq[rows].tolist()] if options.velocities else []
            messages.append((stamp, names, [0.02, *q[rows].tolist()], velocities))
        return [] if fault == "stop" else messages

    def truth(self):
        return {
            "q": self.q.tolist(),
            "speed": float(np.abs(self.dq).max()),
            "violations": sorted(self.violations),
            "taken_by": self.taken_by,
            "commands": self.commands,
        }
