"""A mesh with few enough triangles to keep in a journal, and to draw in a page."""

import numpy as np

from ..policy import Array

FINEST_GRID = 96  # cells along the mesh's longest side
COARSER = 0.85  # each further grid, of the one before


def coarse_mesh(triangles: Array, most_faces: int) -> tuple[Array, Array]:
    """The vertices (V, 3) and faces (F, 3) of triangles (T, 3, 3), by vertex clustering."""
    vertices, corners = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    faces, cells = corners.reshape(-1, 3), FINEST_GRID
    while len(faces) > most_faces:
        vertices, faces = _clustered(vertices, faces, cells)
        cells = int(COARSER * cells)
    return vertices, faces


def _clustered(vertices: Array, faces: Array, cells: int) -> tuple[Array, Array]:
    """The vertices in each cell of a grid become one, at their mean."""
    width = np.ptp(vertices, axis=0).max() / cells
    places = np.round((vertices - vertices.min(axis=0)) / width)
    _, cluster = np.unique(places @ (cells + 1.0) ** np.arange(3), return_inverse=True)
    sums = np.transpose([np.bincount(cluster, coordinate) for coordinate in vertices.T])
    means = sums / np.bincount(cluster)[:, None]
    merged = np.sort(cluster[faces], axis=1)  # both sides of a face are drawn, so any order will do
    has_area = (np.diff(merged, axis=1) > 0).all(axis=1)
    return means, np.unique(merged[has_area], axis=0)
