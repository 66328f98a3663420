"""A URDF or xacro file as a checked tree of links and joints."""

from __future__ import annotations

import math
from collections import Counter
from copy import deepcopy
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from ..config.error_list import ErrorList, shown
from ..config.files import locate, read_bytes
from ..config.robot import RobotSettings
from ..errors import BadInput, ConfigError
from ..share import bundled
from .elements import MOVING, Inertia, Joint, read_numbers
from .joint_limits import apply_joint_limits
from .macros import expand, has_macros

MAX_BYTES = 5_000_000
MAX_DEPTH = 50
MAX_LINKS = 500
JOINT = "joint:"


class Description:
    def __init__(self, root: Element, path: Path) -> None:
        self.root, self.path = root, path
        self.links = [link.get("name", "") for link in root.findall("link")]
        if root.tag != "robot":
            raise ConfigError(f"expected a <robot> element, found <{root.tag}>")
        if not 0 < len(self.links) <= MAX_LINKS:
            raise ConfigError(f"expected 1 to {MAX_LINKS} links, found {len(self.links)}")
        errors = ErrorList()
        joints = []
        self.inertias: dict[str, Inertia] = {}  # of the links that have one
        for element in root.findall("joint"):
            with errors.caught(about=f"joint {element.get('name')}"):
                joints.append(Joint.read(element, self.links))
        for element in root.findall("link[inertial]"):
            with errors.caught(about=f"link {element.get('name')}"):
                listed = [Inertia.read(inertial) for inertial in element.findall("inertial")]
                self.inertias[element.get("name", "")] = listed[0]
        for what, names in (
            ("links are named", self.links),
            ("joints are named", [joint.name for joint in joints]),
            ("joints have the child", [joint.child for joint in joints]),
        ):
            errors += [
                BadInput("", f"{n} {what} {name}") for name, n in Counter(names).items() if n > 1
            ]
        errors.raise_any()
        self.above = {joint.child: joint for joint in joints}  # the joint that carries each link
        roots = [link for link in self.links if link not in self.above]
        if len(roots) != 1:
            raise ConfigError(f"expected one link that no joint carries, found {shown(roots)}")
        self.base = roots[0]
        # Parents come before their children, and otherwise the file's order is kept.
        self.joints = {up.name: up for joint in joints for up in self.chain(joint.child)}
        # About how far, in m, each link and all that it carries can reach from the link's frame.
        self.reach = dict.fromkeys(self.links, 0.0)
        self.reach |= {link: 2 * inertia.distance for link, inertia in self.inertias.items()}
        for joint in reversed(self.joints.values()):
            beyond = joint.length + self.reach[joint.child]
            self.reach[joint.parent] = max(self.reach[joint.parent], beyond)

    @classmethod
    def read(cls, settings: RobotSettings, folder: Path) -> Description:
        """Read `robot.urdf`; `folder` is where a relative path starts."""
        name = settings.urdf
        path = _find(name, folder)
        try:
            root = parse_xml(read_bytes(path, MAX_BYTES))
            if has_macros(path, root):
                root = _expanded(path, root, settings.xacro_arguments)
            description = cls(root, path.absolute())
        except ConfigError as error:
            unfound = name.startswith("package://") and not path.is_absolute()
            hint = "; is its package installed, and its workspace sourced?" if unfound else ""
            errors = (BadInput("robot.urdf", f"{name}: {each}{hint}") for each in error.errors)
            raise ConfigError(*errors) from None
        if not settings.joint_limits:
            return description
        unread = ErrorList()
        with unread.caught("robot.joint_limits", about=settings.joint_limits):
            apply_joint_limits(root, locate(settings.joint_limits, folder))
        unread.raise_any()
        return cls(root, description.path)

    @classmethod
    def of_text(cls, urdf: str) -> Description:
        """From a URDF that a result holds. No macro is expanded."""
        return cls(parse_xml(urdf.encode()), Path("robot.urdf").absolute())

    def chain(self, link: str) -> list[Joint]:
        """The joints from the base to a link."""
        joints: list[Joint] = []
        while link in self.above:
            joints.append(self.above[link])
            link = joints[-1].parent
            if len(joints) > len(self.links):
                raise ConfigError(f"its joints form a loop through link {link}")
        return joints[::-1]

    def xml(self) -> str:
        return ElementTree.tostring(self.root, encoding="unicode")

    def skeleton(self) -> Element:
        """Only what dynamics need, with one coordinate for each joint that moves.

        The joints' names begin with JOINT: Pinocchio confuses one with a link of the same name.
        """
        robot = Element("robot", name=self.root.get("name") or "robot")
        for link in self.root.findall("link"):
            copy = ElementTree.SubElement(robot, "link", name=link.get("name", ""))
            copy.extend(deepcopy(link.findall("inertial")[:1]))
        for element in self.root.findall("joint"):
            joint = self.joints[element.get("name", "")]
            kind = joint.kind.replace("continuous", "revolute") if joint.kind in MOVING else "fixed"
            copy = ElementTree.SubElement(robot, "joint", name=JOINT + joint.name, type=kind)
            copy.extend(item for item in element if item.tag in ("parent", "child", "origin"))
            if kind != "fixed":
                axis = read_numbers(element, "axis", "xyz", "1 0 0")
                unit = " ".join(repr(value / math.hypot(*axis)) for value in axis)
                ElementTree.SubElement(copy, "axis", xyz=unit)
                # Pinocchio wants limits here; those in force are in Limits.
                bounds = {"lower": "-1e3", "upper": "1e3", "effort": "1e9", "velocity": "1e9"}
                ElementTree.SubElement(copy, "limit", bounds)
        return robot


def is_xacro(name: str, folder: Path) -> bool:
    """Whether reading this `robot.urdf` would run xacro, whose macros can run Python."""
    path = _find(name, folder)
    try:
        return has_macros(path, parse_xml(read_bytes(path, MAX_BYTES)))
    except ConfigError:
        return False  # reading it fails before that


def _find(name: str, folder: Path) -> Path:
    return bundled("urdf", ".urdf").get(name) or locate(name, folder)


def parse_xml(content: bytes) -> Element:
    depth = 0

    def nest(change: int) -> None:
        nonlocal depth
        depth += change
        if depth > MAX_DEPTH:
            raise ConfigError(f"is nested deeper than the limit of {MAX_DEPTH} elements")

    def refuse_entity(name: str, *_: object) -> None:
        raise ConfigError(f"declares the XML entity {name}; use xacro properties instead")

    scanner = expat.ParserCreate()
    scanner.EntityDeclHandler = refuse_entity
    scanner.StartElementHandler = lambda *_: nest(1)
    scanner.EndElementHandler = lambda *_: nest(-1)
    content = content.lstrip()  # XML forbids even a blank line before its declaration
    try:
        scanner.Parse(content, True)
        return ElementTree.fromstring(content)
    except ConfigError:
        raise
    except (expat.ExpatError, ElementTree.ParseError, LookupError, ValueError) as error:
        raise ConfigError(f"is not well-formed XML in UTF-8: {error}") from None


def _expanded(path: Path, root: Element, arguments: tuple[str, ...]) -> Element:
    urdf = expand(path, root, arguments)
    if len(urdf) > MAX_BYTES:
        raise ConfigError(f"expands to more than the limit of {MAX_BYTES / 1e6:g} MB")
    root = parse_xml(urdf)
    if root.find("link") is None:
        raise ConfigError("only defines macros; name the xacro file that calls them")
    return root
