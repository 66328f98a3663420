"""What the tool's tip is like to push against. Jacobians are the linear ones, (..., 3, n)."""

import numpy as np

from ..policy import Array

RIGID = 1e-3  # of the softest direction's compliance; with less, it is the links that yield
# s. An impact's force is taken to rise and fall within this time, so that its peak is twice its
# mean. The give in an arm's gears is what makes even steel on steel last so long.
SHORTEST_IMPACT = 0.005
# s. A graze throws the tool off the wall at once, so it is over before the gears have given.
SHORTEST_GRAZE = 0.0035
WALL_FRICTION = 0.5  # of dry metals. With more, a graze's force hardly grows
WALLS = 16  # directions round a motion, in which a wall is tried


def tool_compliance(jacobian: Array, stiffness: Array) -> Array:
    """(..., 3, 3) m/N, under joint springs (n,)."""
    return (jacobian / stiffness) @ jacobian.swapaxes(-1, -2)


def tool_stiffness(jacobian: Array, stiffness: Array) -> Array:
    """(..., 3, 3) N/m. It is zero in a direction in which the joints cannot move the tool."""
    return np.linalg.pinv(tool_compliance(jacobian, stiffness), RIGID, hermitian=True)


def tool_mobility(jacobian: Array, inertia: Array) -> Array:
    """J M⁻¹ Jᵀ (..., 3, 3), 1/kg, given M (..., n, n)."""
    return jacobian @ np.linalg.solve(inertia, jacobian.swapaxes(-1, -2))


def tool_mass(jacobian: Array, inertia: Array, direction: Array) -> Array:
    """The mass (...,) that an impact along unit directions (..., 3) meets, given M (..., n, n)."""
    torque = np.einsum("...kn,...k->...n", jacobian, direction)
    mobility = np.sum(torque * np.linalg.solve(inertia, torque[..., None])[..., 0], axis=-1)
    return 1 / np.maximum(mobility, np.finfo(float).eps)


def impact_peak(impulse: Array, duration: float = SHORTEST_IMPACT) -> Array:
    """The force, N, with which an impact of this duration takes so much momentum, N·s."""
    return 2 * impulse / duration


def graze_peak(mobility: Array, velocity: Array) -> Array:
    """The force (...,), N, with which a tool (..., 3) m/s may graze a wall that lies along its way.

    Friction turns the impulse to the edge of its cone, e = n - μ t. The tool meets that edge at
    μ |v|, so the impulse is μ |v| |e| / (eᵀ W e), for the mobility W. The worst normal n counts.
    """
    speed = np.linalg.norm(velocity, axis=-1)
    along = velocity / np.maximum(speed, 1e-12)[..., None]
    across = np.linalg.svd(along[..., None, :])[2][..., 1:, :]  # (..., 2, 3)
    angles = np.linspace(0, 2 * np.pi, WALLS, endpoint=False)
    normals = np.c_[np.cos(angles), np.sin(angles)] @ across  # (..., WALLS, 3)
    edges = normals - WALL_FRICTION * along[..., None, :]
    least_mobility = np.sum((edges @ mobility) * edges, axis=-1).min(axis=-1)
    impulse = WALL_FRICTION * speed * np.hypot(1, WALL_FRICTION) / np.maximum(least_mobility, 1e-12)
    return impact_peak(impulse, SHORTEST_GRAZE)
