"""The cart-pole of PILCO's and MC-PILCO's papers, from its equations of motion."""

from pathlib import Path

import numpy as np

from pi2_ddp_ros import Config

CART, POLE, LENGTH, DRAG, GRAVITY = 0.5, 0.5, 0.5, 0.1, 9.81  # kg, kg, m, N·s/m, m/s²
DT, SUBSTEPS, FORCE, NOISE = 0.05, 5, 10.0, 0.01  # s, of Runge-Kutta, N, of each measurement
NEAR, UPRIGHT = 0.1, np.radians(10)  # m and rad that count as success, for the last second

URDF = """<robot name="cart_pole"><link name="rail"/>
  <joint name="slider" type="prismatic"><parent link="rail"/><child link="cart"/>
    <axis xyz="1 0 0"/><limit lower="-2.4" upper="2.4" effort="{force}" velocity="10"/></joint>
  <link name="cart"><inertial><mass value="{cart}"/>
    <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="hinge" type="continuous"><parent link="cart"/><child link="pole"/>
    <axis xyz="0 -1 0"/><limit effort="0" velocity="50"/></joint>
  <link name="pole"><inertial><origin xyz="0 0 -{centre}"/><mass value="{pole}"/>
    <inertia ixx="{rod}" iyy="{rod}" izz="1e-5" ixy="0" ixz="0" iyz="0"/></inertial></link>
</robot>"""


class CartPole:
    """The pole is a uniform rod, and hangs at 0. Each start is off by the noise too."""

    def __init__(self, seed):
        self.random, self.logs = np.random.default_rng([seed, 5]), []

    def reset(self, state):
        self.logs.append([state + NOISE * self.random.standard_normal(4)])
        return self._measured()

    def step(self, torque):
        x, h, force = self.logs[-1][-1], DT / SUBSTEPS, np.clip(torque[0], -FORCE, FORCE)
        for _ in range(SUBSTEPS):
            k1 = _rates(x, force)
            k2 = _rates(x + h / 2 * k1, force)
            k3 = _rates(x + h / 2 * k2, force)
            x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + _rates(x + h * k3, force))
        self.logs[-1].append(x)
        return self._measured()

    def stayed_up(self):
        """In the last second of the last rollout."""
        position, angle = np.array(self.logs[-1])[-round(1 / DT) - 1 :, :2].T
        return bool((np.abs(position) <= NEAR).all() and (-np.cos(angle) >= np.cos(UPRIGHT)).all())

    def _measured(self):
        return self.logs[-1][-1] + NOISE * self.random.standard_normal(4)


def _rates(x, force):
    _, angle, speed, spin = x
    moment = POLE * LENGTH / 2
    coupling = moment * np.cos(angle)
    inertia = [[CART + POLE, coupling], [coupling, POLE * LENGTH**2 / 3]]
    on_cart = force - DRAG * speed + moment * spin**2 * np.sin(angle)
    on_pole = -moment * GRAVITY * np.sin(angle)
    return np.array([speed, spin, *np.linalg.solve(inertia, [on_cart, on_pole])])


def swing_up_config(folder: Path, seed):
    """Its URDF has each mass 0.6 to 1.6 times, and the pole 0.8 to 1.25 times as long as it is."""
    random = np.random.default_rng([seed, 6])
    cart, pole = np.array([CART, POLE]) * random.uniform(0.6, 1.6, 2)
    length = LENGTH * random.uniform(0.8, 1.25)
    sizes = {"cart": cart, "pole": pole, "centre": length / 2, "rod": pole * length**2 / 12}
    (folder / "cart_pole.urdf").write_text(URDF.format(force=FORCE, **sizes))
    settings = {
        "robot.urdf": "cart_pole.urdf",
        "robot.passive": ["hinge"],
        "task.start": [0, 0],
        "task.goal": [0, np.pi],
        "task.dt": DT,
        "task.duration": 2.0,
        "task.hold": 1.0,
        "task.tolerance": NEAR,
        "task.speed_tolerance": 1.0,
        "learner.seed": seed,
    }
    return Config.from_settings(settings, folder / "task.yaml")
