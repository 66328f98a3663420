"""What the tool's tip is like to push against. Jacobians are the linear ones, (..., 3, n)."""

import numpy as np

from ..policy import Array

RIGID = 1e-3  # of the softest direction's compliance; with less, it is the links that yield
# s. An impact's force is taken to rise and fall within this time, so that its peak is twice its
# mean. The give in an arm's gears is what makes even steel on steel last so long.
SHORTEST_IMPACT = 0.005


def tool_compliance(jacobian: Array, stiffness: Array) -> Array:
    """(..., 3, 3) m/N, under joint springs (n,)."""
    return (jacobian / stiffness) @ jacobian.swapaxes(-1, -2)


def tool_stiffness(jacobian: Array, stiffness: Array) -> Array:
    """(..., 3, 3) N/m. It is zero in a direction in which the joints cannot move the tool."""
    return np.linalg.pinv(tool_compliance(jacobian, stiffness), RIGID, hermitian=True)


def tool_mass(jacobian: Array, inertia: Array, direction: Array) -> Array:
    """The mass (...,) that an impact along unit directions (..., 3) meets, given M (..., n, n)."""
    torque = np.einsum("...kn,...k->...n", jacobian, direction)
    mobility = np.sum(torque * np.linalg.solve(inertia, torque[..., None])[..., 0], axis=-1)
    return 1 / np.maximum(mobility, np.finfo(float).eps)


def impact_peak(impulse: Array) -> Array:
    """The force, N, with which the hardest impact takes so much momentum, N·s."""
    return 2 * impulse / SHORTEST_IMPACT
