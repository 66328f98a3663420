"""A six-joint PUMA 560 as a driver shows it, with the faults that a driver can have."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pinocchio as pin

URDF = Path(__file__).parents[2] / "urdf" / "puma560.urdf"
JOINTS = [f"joint{i}" for i in range(1, 7)]
COMMAND_ORDER = [2, 5, 0, 3, 1, 4]
STATE_ORDER = [4, 1, 3, 0, 5, 2]
ARMATURE = np.array([0.78403, 2.32481, 0.57687, 0.19079, 0.17071, 0.19406])
VISCOUS = np.array([5.8018, 9.4969, 3.9804, 0.41, 0.43, 0.22])
COULOMB = np.array([25.9836, 10.6198, 6.3642, 1.07, 0.85, 0.56])
SUBSTEP = 1e-3  # s
BRAKING = 25.0  # rad/s², of the mechanical brakes


@dataclass
class Options:
    rate: float = 500.0
    latency: float = 0.01  # s from a command's arrival to its torque
    position_noise: float = 1e-4
    velocity_noise: float = 0.005
    encoder: float = 0.0  # rad a count; velocities are then differences of counts
    sticks: bool = False  # friction holds a slow joint still, as in a gearbox
    mass: float = 1.0  # times the URDF's
    friction: float = 1.0
    compensates: bool = False  # gravity
    velocities: bool = True  # else they are left empty
    split: bool = False  # the states come from two publishers
    watchdog: float = 0.1  # s
    q: tuple = (0.15, 0.9, -3.0, 0.1, -0.1, 0.05)
    seed: int = 0


class Arm:
    """Its brakes open at the first command, and close for good when the watchdog trips."""

    def __init__(self, options):
        self.options, self.period = options, 1 / options.rate
        self.model = pin.buildModelFromUrdf(str(URDF))
        for i in range(1, 7):
            link = self.model.inertias[i]
            mass, inertia = options.mass * link.mass, options.mass * link.inertia
            self.model.inertias[i] = pin.Inertia(mass, link.lever, inertia)
        self.model.armature = options.mass * ARMATURE
        if options.compensates:
            self.model.gravity = pin.Motion.Zero()
        self.data = self.model.createData()
        self.lower, self.upper = self.model.lowerPositionLimit, self.model.upperPositionLimit
        self.random = np.random.default_rng(options.seed)
        self.q, self.dq, self.torque = np.array(options.q, float), np.zeros(6), np.zeros(6)
        self.order = list(COMMAND_ORDER)
        self.time = self.clock_offset = 0.0
        self.under_way = deque()
        self.commands, self.commanded = 0, None
        self.braked = ""  # by what
        self.violations = set()
        self.fault, self.fault_until, self.joint, self.size = "", 0.0, 0, 0.0
        self.published, self.counts = None, deque(maxlen=4)

    @property
    def joints(self):
        return [JOINTS[i] for i in self.order]

    def command(self, data, now):
        torque = np.zeros(6)
        torque[self.order] = data
        if not (np.abs(torque) <= self.model.effortLimit + 1e-9).all():
            self.violations.add("effort")
        self.under_way.append((now + self.options.latency, torque))
        self.commands, self.commanded = self.commands + 1, now

    def inject(self, fault, duration=1e9, joint=0, size=0.0):
        """stop, freeze, freeze_stamps, nan, nan_velocity, push, block or clock."""
        self.fault, self.fault_until = fault, self.time + duration
        self.joint, self.size, self.wall = joint, size, self.q[joint]
        if fault == "clock":
            self.clock_offset += size

    def step(self):
        """Advance one period; return its messages as (stamp, names, positions, velocities)."""
        substeps = max(1, round(self.period / SUBSTEP))
        for _ in range(substeps):
            self._integrate(self.period / substeps)
        if self.time > self.fault_until:
            self.fault = ""
        if self.commands and self.time - self.commanded > self.options.watchdog:
            self.braked = self.braked or "watchdog"
        if ((self.q < self.lower) | (self.q > self.upper)).any():
            self.violations.add("position")
        if (np.abs(self.dq) > self.model.velocityLimit).any():
            self.violations.add("velocity")
        return self._messages()

    def _integrate(self, step):
        self.time += step
        while self.under_way and self.under_way[0][0] < self.time - step / 2:
            self.torque = self.under_way.popleft()[1]
        if self.braked or not self.commands or self.time < self.options.latency:
            self.dq = np.sign(self.dq) * np.maximum(np.abs(self.dq) - BRAKING * step, 0)
        else:
            rubbing = VISCOUS * self.dq + COULOMB * np.tanh(self.dq / 0.1) * (
                not self.options.sticks
            )
            torque, j = self.torque - self.options.friction * rubbing, self.joint
            if self.fault == "push":
                torque[j] += self.size * self.model.effortLimit[j]
            elif self.fault == "block":  # a stiff clamp
                stiffness = 2e4 * self.model.armature[j]
                torque[j] -= stiffness * (self.q[j] - self.wall + 0.015 * self.dq[j])
            self.dq = self.dq + step * pin.aba(self.model, self.data, self.q, self.dq, torque)
            if self.options.sticks:
                inertia = np.diag(pin.crba(self.model, self.data, self.q))
                grip = step * self.options.friction * COULOMB / inertia
                self.dq = np.sign(self.dq) * np.maximum(np.abs(self.dq) - grip, 0)
        self.q = self.q + step * self.dq

    def _messages(self):
        options, fault = self.options, self.fault
        stamp = 1000 + self.time + self.clock_offset
        q = self.q + options.position_noise * self.random.standard_normal(6)
        dq = self.dq + options.velocity_noise * self.random.standard_normal(6)
        if options.encoder:
            q = options.encoder * np.round(self.q / options.encoder)
            self.counts.append(q)
            dq = (q - self.counts[0]) / (3 * self.period)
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
            "braked": self.braked,
            "commands": self.commands,
        }
