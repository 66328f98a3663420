"""Plants that differ from their URDF, written apart from the simulator's stepping."""

from xml.etree import ElementTree

import numpy as np

from pi2_ddp_ros.plants.forward_dynamics import forward_dynamics
from pi2_ddp_ros.problem import Problem


def with_wrong_inertias(config, folder, seed):
    """The config with a URDF whose links are each 0.6 to 1.6 times as heavy."""
    random = np.random.default_rng([seed, 7])
    return with_scaled_links(config, folder, lambda: random.uniform(0.6, 1.6))


def with_scaled_links(config, folder, next_factor):
    root = ElementTree.fromstring(Problem.from_config(config).robot.urdf)
    for inertial in root.iter("inertial"):
        factor = next_factor()
        for element in (inertial.find("mass"), inertial.find("inertia")):
            element.attrib = {name: str(float(v) * factor) for name, v in element.attrib.items()}
    path = folder / "scaled.urdf"
    ElementTree.ElementTree(root).write(path)
    return config.override({"robot.urdf": str(path)})


def with_payload(config, folder, mass):
    """The config with a URDF whose tool carries this mass."""
    root = ElementTree.fromstring(Problem.from_config(config).robot.urdf)
    inertial = f"""<inertial><origin xyz="0 0 0.1"/><mass value="{mass}"/>
        <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>"""
    root.find("link[@name='tool0']").append(ElementTree.fromstring(inertial))
    ElementTree.ElementTree(root).write(folder / "loaded.urdf")
    return config.override({"robot.urdf": str(folder / "loaded.urdf")})


def lagging(seconds):
    def effect(u, arm):
        arm.motor = arm.motor + (u - arm.motor) * (1 - np.exp(-arm.substep / seconds))
        return arm.motor

    return effect


def delayed(seconds):
    def effect(u, arm):
        arm.sent.append(u)
        age = round(seconds / arm.substep)
        return arm.sent[-1 - age] if len(arm.sent) > age else 0 * u

    return effect


def hysteresis(u, arm):
    """Dahl's friction, which remembers the direction of the last motion."""
    arm.motor = arm.motor + arm.substep * (arm.dq - np.abs(arm.dq) * arm.motor) / 0.02
    return u - 0.06 * arm.effort * arm.motor


# Each maps the commanded torques (n, K) to those that the joints receive.
EFFECTS = {
    "worn": lambda u, arm: 0.85 * u - 0.05 * arm.effort * np.sin(6 * arm.q),
    "cable": lambda u, arm: (
        u - 0.12 * arm.effort * np.tanh(2 * (arm.q - arm.home) + np.roll(arm.q - arm.home, 1, 0))
    ),
    "cogging": lambda u, arm: u - 0.03 * arm.effort * np.sin(25 * arm.q + 1),
    "dead band": lambda u, arm: u - np.clip(u, -0.04 * arm.effort, 0.04 * arm.effort),
    "drag": lambda u, arm: u - 0.06 * arm.effort * arm.dq * np.abs(arm.dq),
    "stribeck": lambda u, arm: (
        u - 0.08 * arm.effort * np.exp(-((arm.dq / 0.4) ** 2)) * np.tanh(arm.dq / 0.08)
    ),
    "gear loss": lambda u, arm: (
        u * (0.85 + 0.12 * np.cos(4 * arm.q)) - 0.12 * np.sqrt(u**2 + 4) * np.tanh(arm.dq / 0.2)
    ),
    "soft motor": lambda u, arm: 0.9 * arm.effort * np.tanh(u / (0.9 * arm.effort)),
    "crosstalk": lambda u, arm: u + 0.15 * np.roll(u, 1, 0),
    "shaken": lambda u, arm: u + 0.05 * arm.effort * np.sin(14 * arm.time),
    "wide friction": lambda u, arm: (
        u + arm.coulomb * (np.tanh(arm.dq / 0.1) - np.tanh(arm.dq / 0.3))
    ),
    "lag": lagging(0.03),
    "delay": delayed(0.02),
    "hysteresis": hysteresis,
}


class Arm:
    """The config's arm with an effect. It keeps the true states, and counts passed limits."""

    def __init__(self, config, effect=None, noisy=True):
        self.problem, self.sim = Problem.from_config(config), config.sim
        self.dynamics = forward_dynamics(self.problem.robot)
        self.effect = EFFECTS[effect] if effect else lambda u, arm: u
        self.limits, n = self.problem.robot.limits, self.problem.robot.n
        self.effort, self.home = self.limits.effort[:, None], self.problem.start[:n, None]
        self.substep = config.task.dt / self.sim.substeps
        self.viscous = np.full(n, self.sim.viscous_friction)[:, None]
        self.coulomb = np.full(n, self.sim.coulomb_friction)[:, None]
        self.noise = noisy * np.repeat([self.sim.position_noise, self.sim.velocity_noise], n)
        self.random = np.random.default_rng([config.learner.seed, 8])
        self.passed = []

    def reset(self, state):
        """Takes one state (2n,) or a batch (K, 2n)."""
        self.shape = state.shape
        self.q, self.dq = np.split(np.atleast_2d(state).T.copy(), 2)
        self.time, self.motor, self.sent = 0.0, 0 * self.q, []
        self.passed.append(np.zeros(self.q.shape[1], bool))
        return self._measure()

    def step(self, torque):
        u = np.atleast_2d(torque).T
        self.passed[-1] |= (np.abs(u) > self.effort).any(axis=0)
        for _ in range(self.sim.substeps):
            friction = self.viscous * self.dq + self.coulomb * np.tanh(self.dq / 0.1)
            ddq = self.dynamics(self.q, self.dq, self.effect(u, self) - friction)
            dq = self.dq + self.substep * ddq
            self.q = self.q + self.substep * (self.dq if self.sim.integrator == "euler" else dq)
            self.dq, self.time = dq, self.time + self.substep
        return self._measure()

    def _measure(self):
        x = np.vstack([self.q, self.dq]).T
        self.passed[-1] |= self.limits.passed(x)
        return (x + self.noise * self.random.standard_normal(x.shape)).reshape(self.shape)

    @property
    def violations(self):
        return int(np.sum(np.concatenate(self.passed))) if self.passed else 0

    def replay(self, u_ff, policy=None):
        """States and torques of feedforwards (K, N, m), with the policy's feedback and no guard."""
        x, u = [self.reset(np.tile(self.problem.start, (len(u_ff), 1)))], []
        for j in range(self.problem.steps):
            feedback = (x[-1] - policy.x_ref[j]) @ policy.gains[j].T if policy else 0
            u.append(np.clip(u_ff[:, j] + feedback, -self.limits.effort, self.limits.effort))
            x.append(self.step(u[-1]))
        return np.stack(x, axis=1), np.stack(u, axis=1)

    def cost(self, policy):
        return float(self.problem.cost.step_costs(*self.replay(policy.u_ff[None], policy)).sum())
