"""A scene's file, and MuJoCo's models of it."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np

from ...config import Config
from ...config.error_list import ErrorList
from ...config.files import locate, read_bytes
from ...costs.outcome import Outcome
from ...errors import ConfigError
from ...policy import Array
from ...robot.arm import Arm
from ...robot.description import parse_xml
from ..servo_simulator import servo_gains
from .mjcf import add_arm, add_motors

MAX_BYTES = 10**6
TOOL, BALL = "tool", "ball"  # the names of the bodies that the arm carries
OUTCOME = "outcome"  # how the names of the sensors begin that give it


@dataclass(frozen=True)
class Geom:
    kind: str  # its type in MJCF
    size: Array  # (3,) its extent along its own axes, m; 0 where a plane has no end
    placement: Array  # (4, 4) in the base's frame, with every joint at zero
    color: tuple[float, ...]
    on_tool: bool


@dataclass(frozen=True)
class World:
    model: mujoco.MjModel  # the scene and the arm, with the ball in its hand
    flight: mujoco.MjModel | None  # the scene and the free ball, if there is one

    @classmethod
    def read(cls, arm: Arm, config: Config) -> World:
        name, errors = str(config.sim.scene), ErrorList()
        with errors.caught("sim.scene", about=name):
            scene = _read_scene(locate(name, config.path.parent))
            tool, ball = _taken(scene, TOOL), _taken(scene, BALL)
            flight = None if ball is None else _flight(scene, ball)
            world = cls(_with_arm(scene, tool, ball, arm, config), flight)
            world.require_outcome_for(config)
        errors.raise_any(str(config.path))
        return world

    @property
    def outcome_sensors(self) -> list[str]:
        names = (self.model.sensor(i).name for i in range(self.model.nsensor))
        return [name for name in names if name.startswith(OUTCOME)]

    @property
    def has_outcome(self) -> bool:
        return bool(self.flight or self.outcome_sensors)

    def require_outcome_for(self, config: Config) -> None:
        sensed = sum(int(self.model.sensor(name).dim[0]) for name in self.outcome_sensors)
        size = sensed + (2 if self.flight else 0)
        for name, term in config.terms.items():
            if isinstance(term, Outcome) and size not in (0, wanted := np.size(term.target or 0)):
                raise ConfigError(f"its outcome has {size} numbers, but terms.{name} has {wanted}")

    @property
    def tool_bodies(self) -> list[int]:
        """The tool, and all that is mounted on it."""
        bodies = [self.model.body(TOOL).id]
        for body in range(bodies[0], self.model.nbody):  # parents come before their children
            if self.model.body_parentid[body] in bodies:
                bodies.append(body)
        return bodies

    def geoms(self) -> Iterator[Geom]:
        model, data, tool_bodies = self.model, mujoco.MjData(self.model), self.tool_bodies
        mujoco.mj_kinematics(model, data)
        for i in range(model.ngeom):
            kind = mujoco.mjtGeom(int(model.geom_type[i])).name.removeprefix("mjGEOM_").lower()
            centre, half = np.split(model.geom_aabb[i], 2)
            if kind == "plane":
                centre, half = np.zeros(3), model.geom_size[i]
            placement, axes = np.eye(4), data.geom_xmat[i].reshape(3, 3)
            placement[:3, :3], placement[:3, 3] = axes, data.geom_xpos[i] + axes @ centre
            color = tuple(model.geom_rgba[i, :3].tolist())
            yield Geom(kind, 2 * half, placement, color, model.geom_bodyid[i] in tool_bodies)


def _read_scene(path: Path) -> Element:
    scene = parse_xml(read_bytes(path, MAX_BYTES))
    if scene.tag != "mujoco":
        raise ConfigError(f"expected MJCF, which begins with <mujoco>; found <{scene.tag}>")
    if scene.find(".//include") is not None:
        raise ConfigError("expected one file, found an <include>. The arm comes from robot.urdf")
    # MuJoCo is handed text, so it must be told where the files are that the text names.
    settings = {key: value for each in scene.findall("compiler") for key, value in each.items()}
    folders = {
        key: str(path.parent / settings.get(key, settings.get("assetdir", "")))
        for key in ("meshdir", "texturedir")
    }
    SubElement(scene, "compiler", folders)
    return scene


def _taken(scene: Element, name: str) -> Element | None:
    """Remove the body of this name from the world."""
    for world in scene.findall("worldbody"):
        if (body := world.find(f"body[@name='{name}']")) is not None:
            world.remove(body)
            return body
    if scene.find(f".//body[@name='{name}']") is not None:
        raise ConfigError(f"expected the body {name} right in <worldbody>, found it further in")
    return None


def _with_arm(
    scene: Element, tool: Element | None, ball: Element | None, arm: Arm, config: Config
) -> mujoco.MjModel:
    tool = Element("body", name=TOOL) if tool is None else tool
    if ball is not None:
        tool.append(ball)
        for geom in ball.iter("geom"):  # in the hand it touches nothing
            geom.attrib |= {"contype": "0", "conaffinity": "0"}
    add_arm(scene, arm.kinematics, tool)
    motors = [arm.robot.joint_names[i] for i in arm.robot.motors]
    no_servo = np.zeros((2, len(motors)))
    add_motors(scene, motors, *servo_gains(arm, config) if arm.interface.has_servo else no_servo)
    SubElement(scene, "option", integrator="implicitfast")
    return _compiled(scene)


def _flight(scene: Element, ball: Element) -> mujoco.MjModel:
    """Without what may speak of the arm or its tool."""
    if ball.find("freejoint") is not None or ball.find("joint") is not None:
        raise ConfigError("expected a ball without a joint, since it begins in the arm's hand")
    if scene.find("worldbody//geom") is None:
        raise ConfigError("expected a geom for the ball to land on, such as a plane; found none")
    flight, ball = Element("mujoco"), deepcopy(ball)
    kept = ("compiler", "option", "size", "default", "asset", "worldbody")
    flight.extend(part for part in scene if part.tag in kept)
    SubElement(ball, "freejoint", name=BALL)
    SubElement(flight, "worldbody").append(ball)
    return _compiled(flight)


def _compiled(scene: Element) -> mujoco.MjModel:
    try:
        return mujoco.MjModel.from_xml_string(tostring(scene, "unicode"))
    except ValueError as error:
        raise ConfigError(f"MuJoCo says: {' '.join(str(error).split())}") from None
