"""Physical consistency: a link can exist only if its pseudo-inertia is positive definite.

The pseudo-inertia is the 4 by 4 matrix J = ∫ (r, 1)(r, 1)ᵀ dm. It is linear in the link's ten
parameters, and when every link's is positive definite, so is the mass matrix at every pose.
"""

import numpy as np

from ..policy import Array

MARGIN = 1e-4  # the least eigenvalue of J, relative to that of a link of the expected shape
MOST_ROUNDS = 30  # of cutting planes; what they leave is clipped
# Where a link's parameters stand in its inertia tensor.
ROWS, COLUMNS = [0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2]


def pseudo_inertia(links: Array) -> Array:
    """From parameters (..., 10) to J (..., 4, 4)."""
    inertia = np.zeros((*links.shape[:-1], 3, 3))
    inertia[..., ROWS, COLUMNS] = inertia[..., COLUMNS, ROWS] = links[..., 4:]
    matrix = np.zeros((*links.shape[:-1], 4, 4))
    matrix[..., :3, :3] = _trace(inertia) / 2 * np.eye(3) - inertia
    matrix[..., :3, 3] = matrix[..., 3, :3] = links[..., 1:4]
    matrix[..., 3, 3] = links[..., 0]
    return matrix


def link_parameters(matrix: Array) -> Array:
    """From J (..., 4, 4) to parameters (..., 10)."""
    second_moment = matrix[..., :3, :3]
    inertia = _trace(second_moment) * np.eye(3) - second_moment
    return np.concatenate([matrix[..., 3, [3, 0, 1, 2]], inertia[..., ROWS, COLUMNS]], axis=-1)


def clipped(links: Array, shapes: Array) -> Array:
    """Links (n, 10) with each eigenvalue raised to the margin.

    `shapes` (n, 4, 4) are square roots of the expected pseudo-inertias, which set the scale.
    """
    values, vectors = np.linalg.eigh(_relative(links, shapes))
    roots = shapes @ vectors * np.sqrt(np.maximum(values, MARGIN))[:, None]
    return link_parameters(roots @ roots.swapaxes(1, 2))


def consistent_shift(
    links: Array, links_by_z: Array, shapes: Array, positive: Array, positive_by_z: Array
) -> Array:
    """The shortest z (s,) for which the links, and some other values, become physical.

    They are `links + links_by_z @ z`, (n, 10), and `positive + positive_by_z @ z`. If z counts the
    posterior's standard deviations, this is the most probable arm that can exist. Each round adds
    the linear constraint vᵀJv > 0 for each direction v in which a link is still impossible.
    """
    relative = _relative(links, shapes)
    relative_by_z = _relative(np.moveaxis(links_by_z, -1, 0), shapes)  # (s, n, 4, 4)
    normals, bounds = positive_by_z, -positive
    z = _least_distance(normals, bounds)
    for _ in range(MOST_ROUNDS):
        values, vectors = np.linalg.eigh(relative + np.tensordot(z, relative_by_z, 1))
        link, which = np.nonzero(values < 0)
        if not len(link):
            break
        v = vectors[link, :, which]
        normals = np.r_[normals, np.einsum("ka,skab,kb->ks", v, relative_by_z[:, link], v)]
        bounds = np.r_[bounds, MARGIN - np.einsum("ka,kab,kb->k", v, relative[link], v)]
        z = _least_distance(normals, bounds)
    return z


def _least_distance(normals: Array, bounds: Array) -> Array:
    """The shortest z with normals @ z >= bounds, as nonnegative least squares (Lawson, Hanson)."""
    if bounds.max() <= 0:
        return np.zeros(normals.shape[1])
    from scipy.optimize import nnls  # slow to import

    lengths = np.linalg.norm(normals, axis=1) + 1e-300
    unit = np.max(bounds / lengths)
    matrix = np.vstack([normals.T, bounds / unit]) / lengths
    target = np.eye(len(matrix))[-1]
    residual = matrix @ nnls(matrix, target, maxiter=30 * len(bounds))[0] - target
    return -unit * residual[:-1] / min(residual[-1], -1e-12)


def _relative(links: Array, shapes: Array) -> Array:
    inverse = np.linalg.inv(shapes)
    return inverse @ pseudo_inertia(links) @ inverse.swapaxes(1, 2)


def _trace(matrices: Array) -> Array:
    return np.trace(matrices, axis1=-2, axis2=-1)[..., None, None]
