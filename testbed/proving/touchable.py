"""Things for arm.py's arm to touch. A task is told none of their figures."""

from dataclasses import dataclass

import mujoco
import numpy as np

from .arm import Arm


class Touching(Arm):
    """With a wrist sensor, unless its `noise` (N) is None."""

    def __init__(self, *arguments, noise=0.2, **more):
        super().__init__(*arguments, **more)
        if noise is not None:
            self.force = lambda: -self.tool_force() + noise * self.random.standard_normal(3)

    def peak_force(self, rollout=-1):
        return np.linalg.norm(self.truth(rollout)[3], axis=1).max()


@dataclass(frozen=True)
class Pad:
    """Foam, which lies lower than the task believes, and slopes."""

    firmness: float = 5000.0  # N/m
    friction: float = 0.3
    lower: float = 0.003  # m
    slope: float = 0.02  # along the stroke
    bulge: float = 0.0  # m, at its middle


class Wiper(Touching):
    def __init__(self, *arguments, pad, believed, **more):
        super().__init__(*arguments, **more)
        self.pad, self.believed = pad, believed

    def _tick(self, *command):
        """The pad is not MuJoCo's, so its force is applied here."""
        pad, q, dq = self.pad, self.data.qpos[self.links], self.data.qvel[self.links]
        place, speed = self.nominal.position(q) - self.believed, self.nominal.jacobian(q)[:3] @ dq
        height = pad.slope * place[1] - pad.lower + pad.bulge * np.exp(-((place[1] / 0.08) ** 2))
        depth = height - place[2]
        normal = max(0.0, pad.firmness * depth - 30 * speed[2]) if depth > 0 else 0.0
        friction = -pad.friction * normal * np.tanh(speed[:2] / 0.02)
        self.data.xfrc_applied[self.model.body("tool").id, :3] = *friction, normal
        super()._tick(*command)

    def tool_force(self):
        return self.data.xfrc_applied[self.model.body("tool").id, :3].copy()


@dataclass(frozen=True)
class Hole:
    """Square, for a round-nosed peg of 20 mm."""

    offset: tuple = (0.002, -0.001, 0)  # m from where the task believes it
    play: float = 0.0005  # m a side
    friction: float = 0.3
    softness: float = 0.01  # s, MuJoCo's time constant of a contact

    def mjcf(self, believed_mouth, down):
        """For `Arm`. `down` is the tool's rotation; the peg's tip is the tool's."""
        surface = f'friction="{self.friction}" solref="{self.softness} 1"'
        (x, y, z), far = believed_mouth + self.offset, 0.11 + self.play
        walls = (far, 0, 0.1, 0.2), (-far, 0, 0.1, 0.2), (0, far, 0.2, 0.1), (0, -far, 0.2, 0.1)
        ends = " ".join(map(str, np.r_[0.01 * down[2], 0.07 * down[2]]))
        return {
            "on_tool": f'<geom type="capsule" size="0.01" fromto="{ends}" mass="0" {surface}/>',
            "world": "".join(
                f'<geom type="box" size="{a} {b} 0.025" {surface} '
                f'pos="{x + i} {y + j} {z - 0.025}"/>'
                for i, j, a, b in walls
            ),
        }


@dataclass(frozen=True)
class Drawer:
    """It slides along -x, as the task believes, but for a turn about z and a tilt."""

    turn: float = 5.0  # degrees
    tilt: float = 0.0  # degrees
    mass: float = 2.0  # kg
    friction: float = 8.0  # N
    spring: float = 0.0  # N/m that pulls it shut
    softness: float = 0.02  # s, MuJoCo's time constant of the grip

    @property
    def axis(self):
        turn, tilt = np.radians([self.turn, self.tilt])
        return np.array([-np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), np.sin(tilt)])

    def mjcf(self):
        slide = f'axis="{" ".join(map(str, self.axis))}" frictionloss="{self.friction}"'
        return {
            "world": (
                f'<body name="drawer" gravcomp="1"><site name="handle" pos="1 0 0"/>'
                f'<joint name="slide" type="slide" {slide} damping="5" stiffness="{self.spring}"/>'
                f'<inertial pos="0 0 0" mass="{self.mass}" diaginertia="0.02 0.02 0.02"/></body>'
            ),
            "joins": (
                f'<equality><connect site1="tip" site2="handle" solref="{self.softness} 1"/>'
                "</equality>"
            ),
        }


class Opener(Touching):
    """It grips the drawer's handle wherever the tool is at a reset."""

    def reset(self, state):
        measured = super().reset(state)
        self.model.site("handle").pos = self.data.site("tip").xpos
        mujoco.mj_forward(self.model, self.data)
        return measured

    @property
    def opening(self):
        return self.data.joint("slide").qpos[0]
