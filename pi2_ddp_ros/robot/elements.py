"""The <joint> and the <inertial> of a URDF, as checked values."""

from __future__ import annotations

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from ..config.error_list import shown
from ..errors import ConfigError
from ..policy import Array

MOVING = ("revolute", "continuous", "prismatic")
INERTIAS = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
NEGLIGIBLE_MOMENT = 1e-5  # kg·m², less than any motor's rotor adds
# No principal moment of a body exceeds the sum of the other two. Measured ones may, by a little.
LOPSIDED = 2.0


@dataclass(frozen=True)
class Joint:
    name: str
    kind: str
    parent: str
    child: str
    length: float  # m from the parent's frame
    lower: float  # -inf for a continuous joint; a missing limit is 0
    upper: float
    velocity: float
    acceleration: float
    effort: float
    damping: float
    friction: float
    mimic: tuple[str, float, float] | None  # joint, multiplier, offset

    @classmethod
    def read(cls, element: Element, links: list[str]) -> Joint:
        name, kind = element.get("name", ""), element.get("type", "")
        kinds = (*MOVING, "fixed", "floating", "planar")
        if not name:
            raise ConfigError("has no name")
        if kind not in kinds:
            raise ConfigError(f"expected a type of {', '.join(kinds)}, found {kind!r}")
        ends = {}
        for end in ("parent", "child"):
            ends[end] = next(element.iterfind(end), element).get("link", "")
            if ends[end] not in links:
                raise ConfigError(f"its {end} link {ends[end]!r} is not defined")
        length = math.hypot(*read_numbers(element, "origin", "xyz", "0 0 0"))
        read_numbers(element, "origin", "rpy", "0 0 0")
        if kind in MOVING and not any(read_numbers(element, "axis", "xyz", "1 0 0")):
            raise ConfigError("its axis is zero")

        def number(tag: str, attribute: str, default: str = "0") -> float:
            return read_numbers(element, tag, attribute, default)[0]

        lower, upper = (-math.inf, math.inf) if kind == "continuous" else _range(element)
        mimic = None
        if (leader := element.find("mimic")) is not None:
            mimic = (
                leader.get("joint", ""),
                number("mimic", "multiplier", "1"),
                number("mimic", "offset"),
            )
        return cls(
            name=name,
            kind=kind,
            parent=ends["parent"],
            child=ends["child"],
            length=length,
            lower=lower,
            upper=upper,
            velocity=number("limit", "velocity"),
            acceleration=number("limit", "acceleration"),
            effort=number("limit", "effort"),
            damping=max(number("dynamics", "damping"), 0),
            friction=max(number("dynamics", "friction"), 0),
            mimic=mimic,
        )


def _range(joint: Element) -> tuple[float, float]:
    """The range of <limit>, within the soft one of <safety_controller>, as drivers enforce it."""
    (lower,), (upper,) = (read_numbers(joint, "limit", end, "0") for end in ("lower", "upper"))
    soft = joint.find("safety_controller")
    if soft is None:
        return lower, upper
    soft_lower, soft_upper = (
        read_numbers(joint, soft.tag, name, "0")[0] if name in soft.attrib else hard
        for name, hard in (("soft_lower_limit", lower), ("soft_upper_limit", upper))
    )
    if soft_lower >= soft_upper:  # CAD exporters write zeros for none
        return lower, upper
    if lower >= upper:
        return soft_lower, soft_upper
    return max(lower, soft_lower), min(upper, soft_upper)


@dataclass(frozen=True)
class Inertia:
    mass: float
    distance: float  # m from the link's frame to its centre of mass
    moments: Array  # (3,) the principal ones, rising, kg·m²

    @classmethod
    def read(cls, inertial: Element) -> Inertia:
        for tag in ("mass", "inertia"):
            if inertial.find(tag) is None:
                raise ConfigError(f"its <inertial> has no <{tag}>")
        distance = math.hypot(*read_numbers(inertial, "origin", "xyz", "0 0 0"))
        read_numbers(inertial, "origin", "rpy", "0 0 0")
        values = {name: read_numbers(inertial, "inertia", name, "0")[0] for name in INERTIAS}
        values["mass"] = read_numbers(inertial, "mass", "value", "0")[0]
        for name in ("mass", "ixx", "iyy", "izz"):
            if values[name] < -1e-9:
                raise ConfigError(f"expected {name} of at least 0, found {values[name]:g}")
        tensor = np.zeros((3, 3))
        tensor[np.triu_indices(3)] = [values[name] for name in INERTIAS]
        return cls(values["mass"], distance, np.linalg.eigvalsh(tensor, "U"))

    def flaw(self, arm_length: float) -> str | None:
        """Why no part of an arm of this length can have it."""
        least, middle, greatest = self.moments
        moments = f"its principal moments are {least:.3g}, {middle:.3g} and {greatest:.3g} kg·m²"
        if least < -NEGLIGIBLE_MOMENT:
            return f"{moments}, and none can be negative"
        if greatest < NEGLIGIBLE_MOMENT or middle == 0:  # a planar model gives one moment alone
            return None
        if greatest > LOPSIDED * (least + middle):
            return f"{moments}, and none can exceed the sum of the other two"
        if self.mass > 0 and greatest > self.mass * (2 * arm_length) ** 2 + NEGLIGIBLE_MOMENT:
            return f"{moments}, so its {self.mass:.3g} kg would have to lie far outside the arm"
        return None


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
