"""The user's URDF, with the identified inertias and friction."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from ..model import ArmModel
from ..model.consistency import COLUMNS, ROWS, pseudo_inertia
from ..model.model_file import bare_arm
from ..model.rigid_body import urdf_links
from ..policy import Array
from ..robot.description import Description
from ..robot.elements import read_numbers
from ..robot.kinematics import rotation
from .parameters import joint_friction

INERTIAS = ("ixx", "ixy", "iyy", "ixz", "iyz", "izz")  # in the order of a link's parameters
KEPT_BY_LINK = 0.05  # of a body's inertia in any direction, at least, stays with its first link


def write_urdf(model: ArmModel, path: Path) -> list[str]:
    """Write it, and return what a user should know of what a URDF cannot say."""
    description, robot = Description.of_text(model.robot.urdf), model.robot
    frames = bare_arm(description, model.settings).kinematics.links
    links = {link.get("name", ""): link for link in description.root.findall("link")}
    joints = {joint.get("name", ""): joint for joint in description.root.findall("joint")}
    listed, friction, notes = urdf_links(robot), joint_friction(model), []
    for joint, name in enumerate(robot.tree_names):
        # A body is the joint's child and the links that are fixed or held to it. Those keep their
        # inertias if they can, and the child takes the rest.
        child, body = description.joints[name].child, model.body.links[robot.from_model[joint]]
        attached = listed[robot.from_model[joint]] - _read_inertial(links[child])
        scale = _room_for(attached, body)
        _write_inertial(links[child], body - scale * attached)
        others = [link for link, frame in frames.items() if frame.body == joint and link != child]
        others = [link for link in others if links[link].find("inertial") is not None]
        if scale < 1:
            for link in others:
                _scale_inertial(links[link], scale)
            notes.append(
                f"{', '.join(others)}: scaled by {scale:.2g}, so that {child} can take the rest."
            )
        if joint < robot.n and np.isfinite(friction[joint]).all():
            damping, coulomb = (f"{value:.6g}" for value in friction[joint])
            _child(joints[name], "dynamics").attrib |= {"damping": damping, "friction": coulomb}

    armature = ", ".join(f"{rotor:.4g}" for rotor in model.body.rotors)
    rotors = f"A URDF has no rotor inertia. Set it apart, as robot.armature: [{armature}]"
    description.root.insert(0, ElementTree.Comment(f" Identified by pi2-ddp. {rotors} "))
    ElementTree.indent(description.root)
    ElementTree.ElementTree(description.root).write(path, "utf-8", xml_declaration=True)
    return [*notes, rotors]


def _room_for(attached: Array, body: Array) -> float:
    """The share of the attached links that can stay, so that what is left is a possible link."""
    relative = np.linalg.solve(pseudo_inertia(body), pseudo_inertia(attached))
    largest = np.linalg.eigvals(relative).real.max()
    return 1.0 if largest <= 1 - KEPT_BY_LINK else float((1 - KEPT_BY_LINK) / largest)


def _read_inertial(link: Element) -> Array:
    """A link's own ten parameters, in its frame."""
    inertial, tensor = link.find("inertial"), np.zeros((3, 3))
    if inertial is None:
        return np.zeros(10)
    values = [read_numbers(inertial, "inertia", name, "0")[0] for name in INERTIAS]
    tensor[ROWS, COLUMNS] = tensor[COLUMNS, ROWS] = values
    turn = rotation(tuple(read_numbers(inertial, "origin", "rpy", "0 0 0")))
    centre = np.array(read_numbers(inertial, "origin", "xyz", "0 0 0"))
    (mass,) = read_numbers(inertial, "mass", "value", "0")
    return pin.Inertia(mass, centre, turn @ tensor @ turn.T).toDynamicParameters()


def _write_inertial(link: Element, parameters: Array) -> None:
    inertia, inertial = pin.Inertia.FromDynamicParameters(parameters), _child(link, "inertial")
    centre = " ".join(f"{value:.12g}" for value in inertia.lever)
    _child(inertial, "origin").attrib = {"xyz": centre, "rpy": "0 0 0"}
    _child(inertial, "mass").attrib = {"value": f"{inertia.mass:.12g}"}
    values = (f"{value:.12g}" for value in inertia.inertia[ROWS, COLUMNS])
    _child(inertial, "inertia").attrib = dict(zip(INERTIAS, values, strict=True))


def _scale_inertial(link: Element, scale: float) -> None:
    for element in (*link.findall("inertial/mass"), *link.findall("inertial/inertia")):
        for name in {"value", *INERTIAS} & element.attrib.keys():
            element.set(name, f"{scale * float(element.attrib[name]):.12g}")


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return ElementTree.SubElement(parent, tag) if found is None else found
