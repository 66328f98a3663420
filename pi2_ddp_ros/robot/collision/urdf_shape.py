"""The <geometry> and <origin> of a URDF's <collision> or <visual>."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from ...policy import Array
from ..elements import read_numbers
from ..kinematics import rotation


@dataclass(frozen=True)
class UrdfShape:
    kind: str  # box, sphere, cylinder (along z) or mesh
    size: tuple[float, ...]  # along x, y and z, m; for a mesh, its scale
    placement: Array  # (4, 4) in the link's frame
    filename: str  # of a mesh


def read_shape(element: Element) -> UrdfShape:
    """A capsule becomes the cylinder that holds it, and anything unknown a mesh with no file."""
    shape = next(element.iterfind("geometry/*"), element)

    def read(attribute: str, default: str = "0") -> list[float]:
        return read_numbers(element, f"geometry/{shape.tag}", attribute, default)

    if shape.tag == "box":
        kind, size = "box", read("size", "0 0 0")
    elif shape.tag == "sphere":
        kind, size = "sphere", [2 * read("radius")[0]] * 3
    elif shape.tag in ("cylinder", "capsule"):
        width = 2 * read("radius")[0]
        caps = width if shape.tag == "capsule" else 0.0
        kind, size = "cylinder", [width, width, read("length")[0] + caps]
    else:
        kind, size = "mesh", read("scale", "1 1 1")
    placement = np.eye(4)
    placement[:3, 3] = read_numbers(element, "origin", "xyz", "0 0 0")
    placement[:3, :3] = rotation(tuple(read_numbers(element, "origin", "rpy", "0 0 0")))
    return UrdfShape(kind, tuple(size), placement, shape.get("filename", "").replace("\\", "/"))
