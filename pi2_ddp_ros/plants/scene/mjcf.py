"""The arm of the URDF, written as MJCF into a user's scene."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin

from ...policy import Array
from ...robot.kinematics import Kinematics

PREFIX = "arm/"  # of the names that the arm takes in the scene
# MuJoCo refuses a moving body without inertia, which a URDF may have between two joints.
LEAST_MASS, LEAST_INERTIA = 1e-6, 1e-9  # kg, kg·m²


def add_arm(scene: Element, kinematics: Kinematics, tool: Element) -> None:
    """Add the links, which touch nothing and whose weight is compensated, and mount the tool."""
    robot, model = kinematics.robot, kinematics.robot.model
    bodies = {kinematics.base: SubElement(scene, "worldbody")}
    for i in robot.to_model.tolist():  # parents before their children
        name, joint_id = PREFIX + robot.tree_names[i], int(robot.from_model[i]) + 1
        placement = _placed(model.jointPlacements[joint_id].homogeneous)
        body = SubElement(bodies[kinematics.parents[i]], "body", placement, name=name, gravcomp="1")
        kind = "hinge" if kinematics.body_turns[i] else "slide"
        SubElement(
            body, "joint", _PLAIN_JOINT, name=name, type=kind, axis=_words(kinematics.axes[i])
        )
        body.append(_inertial(model.inertias[joint_id]))
        bodies[i] = body
    SubElement(bodies[kinematics.tool.body], "body", _placed(kinematics.tool.placement)).append(
        tool
    )

    couplings = SubElement(scene, "equality")
    for mimic in robot.coupling.mimics:
        SubElement(
            couplings,
            "joint",
            joint1=PREFIX + mimic.name,
            joint2=PREFIX + robot.joint_names[mimic.leader],
            polycoef=_words([mimic.offset, mimic.multiplier, 0, 0, 0]),
            solref="0.002 1",  # as stiff as MuJoCo's steps allow
            solimp="0.999 0.9999 0.001",
        )


def add_motors(scene: Element, joints: list[str], stiffness: Array, damping: Array) -> None:
    """Each applies its control minus `stiffness * q + damping * dq`: a servo, unless those are 0.

    MuJoCo integrates that damping implicitly, so even a position arm's stiff servo is stable.
    """
    actuators = SubElement(scene, "actuator")
    for joint, spring, damper in zip(joints, stiffness, damping, strict=True):
        name, bias = PREFIX + joint, _words([0, -spring, -damper])
        SubElement(actuators, "general", _PLAIN_MOTOR, name=name, joint=name, biasprm=bias)


def _inertial(link: pin.Inertia) -> Element:
    moments, axes = np.linalg.eigh(link.inertia)
    placement = np.eye(4)
    placement[:3, :3], placement[:3, 3] = axes * np.linalg.det(axes), link.lever
    mass, moments = max(link.mass, LEAST_MASS), np.maximum(moments, LEAST_INERTIA)
    moments[2] = min(moments[2], (1 - 1e-9) * (moments[0] + moments[1]))  # as in any real body
    return Element("inertial", _placed(placement), mass=str(mass), diaginertia=_words(moments))


def _placed(placement: Array) -> dict[str, str]:
    x, y, z, w = pin.Quaternion(placement[:3, :3].copy()).coeffs()
    return {"pos": _words(placement[:3, 3]), "quat": _words([w, x, y, z])}


def _words(numbers: Array | list[float]) -> str:
    return " ".join(repr(float(number)) for number in numbers)


# Stated in full, so that a scene's <default> does not reach the arm.
_PLAIN_JOINT = {"pos": "0 0 0", "ref": "0", "stiffness": "0", "limited": "false"}
_PLAIN_MOTOR = {
    "gear": "1",
    "gaintype": "fixed",
    "gainprm": "1",
    "biastype": "affine",
    "dyntype": "none",
    "ctrllimited": "false",
    "forcelimited": "false",
}
