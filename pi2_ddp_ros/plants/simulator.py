"""The simulated arm."""

import numpy as np

from ..config import Config
from ..config.vectors import vector
from ..policy import Array
from ..robot import Robot
from .forward_dynamics import forward_dynamics

STICTION_VELOCITY = 0.1  # rad/s, the width of the Coulomb friction's tanh


class Simulator:
    """Any URDF under perfect gravity compensation, stepping a batch of rollouts at once."""

    capacity = 4096
    has_outcome = False

    def __init__(self, robot: Robot, config: Config) -> None:
        sim, n = config.sim, robot.n
        self.robot = robot
        self.dynamics = forward_dynamics(robot)
        self.substeps, self.substep = sim.substeps, config.task.dt / sim.substeps
        self.explicit = sim.integrator == "euler"
        self.viscous = vector("sim.viscous_friction", sim.viscous_friction, n)[:, None]
        self.coulomb = vector("sim.coulomb_friction", sim.coulomb_friction, n)[:, None]
        self.rubs = bool(self.viscous.any() or self.coulomb.any())
        self.noise = np.r_[
            vector("sim.position_noise", sim.position_noise, n),
            vector("sim.velocity_noise", sim.velocity_noise, n),
        ]
        self.seed = config.learner.seed

    def reset(self, states: Array, first_rollout: int) -> Array:
        self.states = states.copy()
        # A stream for each rollout makes the noise independent of how rollouts are batched.
        numbers = range(first_rollout, first_rollout + len(states)) if self.noise.any() else ()
        self.sensors = [np.random.default_rng([self.seed, 1, number]) for number in numbers]
        return self._measure()

    def step(self, torques: Array) -> Array:
        self.states = self.advance(self.states, torques)
        return self._measure()

    def force(self) -> Array | None:
        """It has nothing to touch, and no sensor."""
        return None

    def outcome(self) -> Array | None:
        """Nothing comes of a motion, since there is nothing but the arm."""
        return None

    def advance(self, states: Array, torques: Array) -> Array:
        """The true states (K, 2n) one task.dt later."""
        q, dq = np.ascontiguousarray(states.T).reshape(2, self.robot.n, -1)
        drive = np.zeros(q.shape)
        drive[self.robot.motors] = torques.T
        for _ in range(self.substeps):
            q, dq = self.advance_substep(q, dq, drive)
        return np.ascontiguousarray(np.concatenate([q, dq]).T)

    def advance_substep(self, q: Array, dq: Array, drive: Array) -> tuple[Array, Array]:
        """Positions and velocities (n, K) one substep later, under the motors' torques (n, K)."""
        torque = drive - self._friction(dq) if self.rubs else drive
        new_dq = dq + self.substep * self.dynamics(q, dq, torque)
        return q + self.substep * (dq if self.explicit else new_dq), new_dq

    def _friction(self, dq: Array) -> Array:
        return self.viscous * dq + self.coulomb * np.tanh(dq / STICTION_VELOCITY)

    def _measure(self) -> Array:
        if not self.sensors:
            return self.states
        draws = [sensor.standard_normal(len(self.noise)) for sensor in self.sensors]
        return self.states + self.noise * np.array(draws)
