"""The simulated arm behind a joint servo."""

import numpy as np

from ..config import Config
from ..policy import Array, cubic
from ..robot.arm import Arm
from .simulator import Simulator

POSITION_DEFLECTION = 0.02  # rad or m at which a position arm's servo gives its full torque


class ServoSimulator(Simulator):
    """A command is a set-point and a torque (3n,), as `follow` takes them.

    A position arm's servo is stiff, and is told no velocity, so it trails by `sim.servo_lag`.
    """

    def __init__(self, arm: Arm, config: Config) -> None:
        super().__init__(arm.robot, config)
        self.arm, self.dt, interface = arm, config.task.dt, arm.interface
        self.explicit = False  # the servo's step relies on it
        self.impedance = interface.kind == "impedance"
        self.stiffness, self.damping = servo_gains(arm, config)

    def reset(self, states: Array, first_rollout: int) -> Array:
        self.set_points = states.copy()
        return super().reset(states, first_rollout)

    def advance(self, states: Array, commands: Array) -> Array:
        """The true states (K, 2n) one task.dt later. This also moves the set-points on."""
        n, substep = self.robot.n, self.substep
        phases = np.linspace(0, 1, self.substeps + 1)[:, None, None]
        targets = cubic(self.set_points, commands[:, : 2 * n], self.dt, phases)[..., :n]
        self.set_points = commands[:, : 2 * n].copy()
        q, dq = np.split(states, 2, axis=1)
        low, high = self.arm.torque_bounds(q)
        # The servo's torque is that at the substep's end (implicit Euler): stable at any gains.
        by_speed = substep * self.stiffness + self.damping
        mobility = np.linalg.inv(self.robot.mass_matrix(q))
        yielding = np.linalg.inv(np.eye(n) + substep * by_speed[:, None] * mobility)
        for target, speed in zip(targets[1:], np.diff(targets, axis=0) / substep, strict=True):
            coasting = self.advance_substep(q.T, dq.T, 0 * q.T)[1].T
            torque = self.stiffness * (target - q) - by_speed * coasting
            if self.impedance:
                torque += self.damping * speed + commands[:, 2 * n :]
            torque = np.clip(np.einsum("kij,kj->ki", yielding, torque), low, high)
            q, dq = (part.T for part in self.advance_substep(q.T, dq.T, torque.T))
        return np.hstack([q, dq])


def servo_gains(arm: Arm, config: Config) -> tuple[Array, Array]:
    """The stiffness and the damping (n,) of the simulated servo."""
    interface = arm.interface
    if interface.stiffness is None or interface.damping is None:
        stiffness = arm.robot.limits.effort / POSITION_DEFLECTION
        return stiffness, config.sim.servo_lag * stiffness
    return interface.stiffness, interface.damping


def make_simulator(arm: Arm, config: Config) -> Simulator:
    """The plant that takes this arm's kind of commands."""
    if config.sim.scene:
        from .scene import SceneSimulator  # MuJoCo is optional

        return SceneSimulator(arm, config)
    return ServoSimulator(arm, config) if arm.interface.has_servo else Simulator(arm.robot, config)
