"""Where an arm's links are, for whole batches of joint positions at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from ..config.error_list import nearest
from ..errors import ConfigError
from ..policy import Array
from .robot import Robot


@dataclass(frozen=True)
class Frame:
    """A frame fixed to a body. Body i is what joint i of `Robot.tree_names` carries.

    The base comes last, as body b. Without mimic joints, b is n.
    """

    name: str
    body: int
    placement: Array  # (4, 4) in the body's frame


class Kinematics:
    """Positions q are (..., n), and results are in the frame of the URDF's root link."""

    def __init__(self, robot: Robot, tool: str, offset: tuple[float, ...] = (0, 0, 0)) -> None:
        model, b = robot.model, robot.body_count
        self.robot, self.n, self.base = robot, robot.n, b
        self._order = robot.to_model.tolist()  # parents before their children
        self.body_of_joint = [self.base, *self._order]  # by Pinocchio's joint id
        ids = (robot.from_model + 1).tolist()
        self.parents = [self.body_of_joint[model.parents[joint]] for joint in ids]
        data, zero = model.createData(), np.zeros(b)
        jacobians = (pin.computeJointJacobian(model, data, zero, joint) for joint in ids)
        twists = np.array([J.reshape(6, b)[:, i - 1] for J, i in zip(jacobians, ids, strict=True)])
        self.body_turns = np.asarray(twists[:, 3:].any(axis=1))  # (b,) revolute, not prismatic
        self.turns = self.body_turns[: self.n]
        self.units = tuple("rad" if turns else "m" for turns in self.turns)
        self.effort_units = tuple("N·m" if turns else "N" for turns in self.turns[robot.motors])
        self.axes = twists[:, :3] + twists[:, 3:]  # (b, 3) in each body's frame
        # By Rodrigues' formula, a joint's transform is linear in (1, sin q, 1 - cos q, q).
        basis = np.zeros((b, 4, 4, 4))
        basis[:, 0] = np.eye(4)
        basis[:, 1, :3, :3] = [pin.skew(axis) for axis in twists[:, 3:]]
        basis[:, 2] = basis[:, 1] @ basis[:, 1]
        basis[:, 3, :3, 3] = twists[:, :3]
        placements = np.array([model.jointPlacements[joint].homogeneous for joint in ids])
        self._basis = (placements[:, None] @ basis).reshape(b, 4, 16)
        self.moves = np.zeros((b + 1, b), bool)  # [body, joint of the tree]
        for i in self._order:
            self.moves[i] = self.moves[self.parents[i]]
            self.moves[i, i] = True
        self.links = {
            frame.name: Frame(
                frame.name, self.body_of_joint[frame.parentJoint], frame.placement.homogeneous
            )
            for frame in model.frames
            if frame.type == pin.FrameType.BODY
        }
        link = self.frame(tool)
        placement = link.placement.copy()
        placement[:, 3] = placement @ [*offset, 1]
        self.tool = Frame(tool, link.body, placement)

    def frame(self, link: str | None) -> Frame:
        """The frame of a link that moves; None stands for the tool's tip."""
        if link is None:
            return self.tool
        if link not in self.links:
            guess = nearest(link, self.links)
            raise ConfigError(f"the URDF has no link {link}; did you mean {guess}?")
        if self.links[link].body == self.base:
            raise ConfigError(f"none of robot.joints moves the link {link}")
        return self.links[link]

    def body_name(self, body: int) -> str:
        """The name of a body's first link."""
        return next(name for name, link in self.links.items() if link.body == body)

    def bodies(self, q: Array) -> Array:
        """The pose of each body, (..., b + 1, 4, 4)."""
        b = self.robot.body_count
        rows = self.robot.coupling.positions(q).reshape(-1, b).T
        factors = np.ones((*rows.shape, 4))
        factors[..., 1], factors[..., 2], factors[..., 3] = np.sin(rows), 1 - np.cos(rows), rows
        local = (factors @ self._basis).reshape(b, -1, 4, 4)
        poses = np.empty((b + 1, *local.shape[1:]))
        poses[-1] = _IDENTITY
        for i in self._order:
            np.matmul(poses[self.parents[i]], local[i], out=poses[i])
        return poses.swapaxes(0, 1).reshape(*q.shape[:-1], b + 1, 4, 4)

    def pose(self, q: Array, frame: Frame | None = None) -> Array:
        """The pose (..., 4, 4) of a frame, by default the tool's tip."""
        frame = frame or self.tool
        return self.bodies(q)[..., frame.body, :, :] @ frame.placement

    def position(self, q: Array, frame: Frame | None = None) -> Array:
        """The origin (..., 3) of a frame, by default the tool's tip."""
        return self.pose(q, frame)[..., :3, 3]

    def twists(self, bodies: Array) -> tuple[Array, Array]:
        """Each tree joint's v and ω, both (..., b, 3): it moves a point p by v + ω × p."""
        axes = (bodies[..., :-1, :3, :3] @ self.axes[:, :, None])[..., 0]
        spin = axes * self.body_turns[:, None]
        return axes - spin + cross(bodies[..., :-1, :3, 3], spin), spin

    def jacobian(self, q: Array, frame: Frame | None = None) -> tuple[Array, Array]:
        """The linear and the angular Jacobian of a frame, both (..., 3, n)."""
        frame = frame or self.tool
        bodies = self.bodies(q)
        origin = bodies[..., frame.body, None, :3, :] @ frame.placement[:, 3]
        shift, spin = self.twists(bodies)
        moves, reduced = self.moves[frame.body], self.robot.coupling.reduced
        linear = (shift + cross(spin, origin)).swapaxes(-1, -2) * moves
        return reduced(linear), reduced(spin.swapaxes(-1, -2) * moves)


def cross(a: Array, b: Array) -> Array:
    """np.cross along the last axis, without its overhead on small arrays."""
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def rotation(roll_pitch_yaw: tuple[float, ...]) -> Array:
    """The (3, 3) matrix of angles as a URDF gives them."""
    return np.array(pin.rpy.rpyToMatrix(*roll_pitch_yaw))


_IDENTITY, _NEXT, _LAST = np.eye(4), np.array([1, 2, 0]), np.array([2, 0, 1])
