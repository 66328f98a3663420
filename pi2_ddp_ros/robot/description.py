"""A URDF or xacro file as a checked tree of links and joints."""

from __future__ import annotations

import math
import signal
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from ..config.error_list import ErrorList, shown
from ..config.files import locate, read_bytes
from ..config.robot import RobotSettings
from ..errors import BadInput, ConfigError
from ..share import bundled

MAX_BYTES = 5_000_000
MAX_DEPTH = 50
MAX_LINKS = 500
XACRO_SECONDS = 2  # of processor time
JOINT = "joint:"
MOVING = ("revolute", "continuous", "prismatic")
INERTIAS = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")


@dataclass(frozen=True)
class Joint:
    name: str
    kind: str
    parent: str
    child: str
    lower: float  # -inf for a continuous joint; a missing limit is 0
    upper: float
    velocity: float
    effort: float
    mimic: tuple[str, float, float] | None  # joint, multiplier, offset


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
        for element in root.findall("joint"):
            with errors.caught(about=f"joint {element.get('name')}"):
                joints.append(_read_joint(element, self.links))
        for element in root.findall("link[inertial]"):
            with errors.caught(about=f"link {element.get('name')}"):
                _check_inertial(element)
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

    @classmethod
    def read(cls, settings: RobotSettings, folder: Path) -> Description:
        """Read `robot.urdf`; `folder` is where a relative path starts."""
        name = settings.urdf
        path = _find(name, folder)
        try:
            root = _parse(read_bytes(path, MAX_BYTES))
            if _has_macros(path, root):
                root = _expand_xacro(path, settings.xacro_arguments)
            return cls(root, path.absolute())
        except ConfigError as error:
            unfound = name.startswith("package://") and not path.is_absolute()
            hint = "; is its package installed, and its workspace sourced?" if unfound else ""
            errors = (BadInput("robot.urdf", f"{name}: {each}{hint}") for each in error.errors)
            raise ConfigError(*errors) from None

    @classmethod
    def of_text(cls, urdf: str) -> Description:
        """From a URDF that a result holds. No macro is expanded."""
        return cls(_parse(urdf.encode()), Path("robot.urdf").absolute())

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
        return _has_macros(path, _parse(read_bytes(path, MAX_BYTES)))
    except ConfigError:
        return False  # reading it fails before that


def _find(name: str, folder: Path) -> Path:
    return bundled("urdf", ".urdf").get(name) or locate(name, folder)


def _has_macros(path: Path, root: Element) -> bool:
    return path.suffix == ".xacro" or any("xacro}" in item.tag for item in root.iter())


def read_numbers(parent: Element, path: str, attribute: str, default: str) -> list[float]:
    """Read as many numbers as `default` has, and respell them as every URDF parser reads them."""
    element = parent.find(path)
    text = default if element is None else element.get(attribute, default)
    count = len(default.split())
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) != count or any(math.isnan(value) for value in values):
        hint = " (write decimal points, and spaces between numbers)" if "," in text else ""
        amount = "a number" if count == 1 else f"{count} numbers"
        raise ConfigError(f"<{path} {attribute}>: expected {amount}, found {shown(text)}{hint}")
    if path != "limit":
        if not all(map(math.isfinite, values)):
            raise ConfigError(f"<{path} {attribute}>: expected finite numbers, found {text!r}")
        if element is not None:
            element.set(attribute, " ".join(map(repr, values)))
    return values


def _parse(content: bytes) -> Element:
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


def _expand_xacro(path: Path, arguments: tuple[str, ...]) -> Element:
    if wrong := [argument for argument in arguments if ":=" not in argument]:
        raise ConfigError.at("robot.xacro_arguments", f"expected name:=value, found {shown(wrong)}")
    # Macros can expand without end, and only a process can be stopped.
    program = (
        "import sys; sys.path[:] = filter(None, sys.path); "  # not the current folder's modules
        f"import signal, xacro; signal.setitimer(signal.ITIMER_PROF, {XACRO_SECONDS}); xacro.main()"
    )
    command = [sys.executable, "-X", "utf8", "-c", program, str(path.absolute()), *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode == -signal.SIGPROF:
        raise ConfigError(
            f"its macros take more than the limit of {XACRO_SECONDS} s; run xacro yourself"
        )
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())[:400]
        raise ConfigError(
            f"xacro failed: {cause} (arguments go in robot.xacro_arguments, "
            "and $(find ...) needs a sourced workspace)"
        )
    if len(done.stdout) > MAX_BYTES:
        raise ConfigError(f"expands to more than the limit of {MAX_BYTES / 1e6:g} MB")
    root = _parse(done.stdout)
    if root.find("link") is None:
        raise ConfigError("only defines macros; name the xacro file that calls them")
    return root


def _read_joint(element: Element, links: list[str]) -> Joint:
    kind, kinds = element.get("type", ""), (*MOVING, "fixed", "floating", "planar")
    if not element.get("name"):
        raise ConfigError("has no name")
    if kind not in kinds:
        raise ConfigError(f"expected a type of {', '.join(kinds)}, found {kind!r}")
    ends = [next(element.iterfind(end), element).get("link", "") for end in ("parent", "child")]
    for end, link in zip(("parent", "child"), ends, strict=True):
        if link not in links:
            raise ConfigError(f"its {end} link {link!r} is not defined")
    for attribute in ("xyz", "rpy"):
        read_numbers(element, "origin", attribute, "0 0 0")
    if kind in MOVING and not any(read_numbers(element, "axis", "xyz", "1 0 0")):
        raise ConfigError("its axis is zero")
    lower, upper, velocity, effort = (
        read_numbers(element, "limit", name, "0")[0]
        for name in ("lower", "upper", "velocity", "effort")
    )
    if kind == "continuous":
        lower, upper = -math.inf, math.inf
    mimic = None
    if (leader := element.find("mimic")) is not None:
        (multiplier,) = read_numbers(element, "mimic", "multiplier", "1")
        mimic = (
            leader.get("joint", ""),
            multiplier,
            read_numbers(element, "mimic", "offset", "0")[0],
        )
    name = element.get("name", "")
    return Joint(name, kind, ends[0], ends[1], lower, upper, velocity, effort, mimic)


def _check_inertial(link: Element) -> None:
    for inertial in link.findall("inertial"):
        for tag in ("mass", "inertia"):
            if inertial.find(tag) is None:
                raise ConfigError(f"its <inertial> has no <{tag}>")
        for attribute in ("xyz", "rpy"):
            read_numbers(inertial, "origin", attribute, "0 0 0")
        values = {name: read_numbers(inertial, "inertia", name, "0")[0] for name in INERTIAS}
        values["mass"] = read_numbers(inertial, "mass", "value", "0")[0]
        for name in ("mass", "ixx", "iyy", "izz"):
            if values[name] < -1e-9:
                raise ConfigError(f"expected {name} of at least 0, found {values[name]:g}")
