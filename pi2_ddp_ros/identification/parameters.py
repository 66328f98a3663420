"""A model's physical parameters as users know them, and how far the data determined each."""

from dataclasses import replace

import numpy as np

from ..model import ArmModel
from ..model.rigid_body import urdf_links
from ..model.signals import Signals
from ..policy import Array
from ..results.model_terms import notable_terms
from ..robot.description import Description

LINK_PARAMETERS = np.array(["m", "mx", "my", "mz", "ixx", "ixy", "iyy", "ixz", "iyz", "izz"])
# A value's standard deviation after the fit, as a share of that before it.
DETERMINED = 0.3
NARROWED = 0.8
MOVED = 0.03  # rad/s or m/s, as root mean square; a slower joint has not shown its friction
SPEEDS = np.linspace(0.25, 2, 8)  # in usual speeds, over which friction is approximated
FRICTION_DECIMALS = 5  # that are printed; less is the fit's rounding


def joint_friction(model: ArmModel) -> Array:
    """The viscous and Coulomb friction (n, 2) nearest to the model's, with one joint moving.

    The rows of joints that hardly moved are NaN.
    """
    from scipy.optimize import nnls  # slow to import

    n, friction = model.robot.n, np.full((model.robot.n, 2), np.nan)
    terms = [term for term in model.terms if not term.feature.flexible]
    for joint in np.flatnonzero(model.uncertainty.usual_speed > MOVED):
        speeds = SPEEDS * model.uncertainty.usual_speed[joint]
        dq = np.outer(speeds, np.eye(n)[joint])
        forward = Signals.of_instants(0 * dq, dq, 0 * dq)
        backward = replace(forward, dq=-dq)
        opposing = sum((term.torque(forward) - term.torque(backward) for term in terms), 0 * dq) / 2
        friction[joint] = nnls(np.c_[speeds, np.ones_like(speeds)], opposing[:, joint])[0]
    return friction


def describe(model: ArmModel) -> str:
    return "\n\n".join(filter(None, [_links(model), _joints(model), _others(model)]))


def _links(model: ArmModel) -> str:
    robot, joints = model.robot, Description.of_text(model.robot.urdf).joints
    std, left = (values[: 10 * robot.body_count].reshape(-1, 10) for values in _spread(model))
    rows = [["link", "URDF, kg", "model, kg", "determined", "narrowed", "at the prior"]]
    for name, link in zip(robot.tree_names, robot.from_model, strict=True):
        verdict = np.digitize(left[link], [DETERMINED, NARROWED])
        rows.append(
            [
                joints[name].child,
                f"{urdf_links(robot)[link, 0]:.3f}",
                f"{model.body.links[link, 0]:.3f} ± {std[link, 0]:.2g}",
                *(" ".join(LINK_PARAMETERS[verdict == each]) or "-" for each in range(3)),
            ]
        )
    return (
        "Each link, with all that is fixed to it. m is its mass, mx, my and mz its first moment,\n"
        "and ixx to izz its inertia, in its joint's frame. Torques show many of these only in\n"
        "sums with others: such values are narrowed, or stay near the URDF's, which is the prior.\n"
    ) + _aligned(rows)


def _joints(model: ArmModel) -> str:
    robot, friction = model.robot, joint_friction(model)
    std, left = (values[-robot.n :] for values in _spread(model))
    rows = [["joint", "Coulomb, N·m", "viscous, N·m·s", "rotor, kg·m²", ""]]
    for joint, name in enumerate(robot.joint_names):
        values = friction[joint].round(FRICTION_DECIMALS)
        viscous, coulomb = ("too still" if np.isnan(each) else f"{each:.3g}" for each in values)
        verdict = ["determined", "narrowed", "at the prior"][
            np.digitize(left[joint], [DETERMINED, NARROWED])
        ]
        rotor = f"{model.body.rotors[joint]:.3g} ± {std[joint]:.2g}"
        rows.append([name, coulomb, viscous, rotor, verdict])
    return "Friction and rotor inertia (in N and kg for a joint that slides):\n" + _aligned(rows)


def _others(model: ArmModel) -> str:
    """What else was found, if it amounts to a notable term, a millisecond or 10 g."""
    found = [f"{name} {share:.0%}" for name, share in notable_terms(model).items()]
    lines = (
        ["Terms, by their largest share of a joint's torque: " + ", ".join(found)] if found else []
    )
    times = {
        "The motors' delay": model.actuators.delay,
        "The motors' lag": model.actuators.lag,
        "The velocity filter's lag": model.sensors.velocity_lag,
    }
    lines += [f"{name}: {1e3 * time:.1f} ms" for name, time in times.items() if time >= 1e-3]
    if abs(model.payload) >= 0.01:
        lines.append(f"A payload at the tool: {model.payload:.3g} kg, counted in its link above")
    return "\n".join(lines)


def _spread(model: ArmModel) -> tuple[Array, Array]:
    """The rigid body's standard deviations (14b + n,), and the same as shares of the prior's."""
    prior = model.uncertainty.prior_std
    std = np.linalg.norm(model.uncertainty.shared_root[: len(prior)], axis=1)
    return std, np.divide(std, prior, out=np.ones_like(std), where=prior > 0)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
