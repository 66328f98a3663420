"""Where the walls and the surface really are, as offsets of the tool from its course.

Each offset is a spline along the way, fitted to what the tool felt in every rollout so far.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...policy import Array
from ...robot.collision.shapes import unit
from .course import Course, PathSamples
from .touch import Touch

FORGETTING = 0.25  # the weight of a rollout beside the next, which came nearer to the truth
PLACE_STD = 3e-4  # m, of where the tool was
BEND_STD, SLOPE_STD, OFFSET_STD = 0.001, 0.005, 0.05  # m, of a spline's coefficients, a priori
CLEARANCE = 4e-4  # m that is kept from a wall: about what a servo arm repeats to
UNJAMMING = 5e-4  # m further, where the tool stuck on a wall and so did not show how far it goes
LEAST_ARC_LENGTH = 0.005  # m. The start cannot move, so a nearer wall would swing the whole offset
ATTRACTION = 0.1  # the weight of a place where the tool was, beside that of a wall that it passes
PASSES = 8  # of finding the walls that bind
FOAM = 1e-3  # m/N, the standard deviation of a surface's compliance
MOST_DEPTH = 0.06  # m from the course, within which a press seeks its surface
SEARCH = 0.005  # m further on, where a press has found no surface


@dataclass(frozen=True)
class Surroundings:
    sideways: Array  # (k, 3) coefficients of the offset that keeps the tool off the walls
    surface: Array  # (k,) of the offset along a press, at which the tool just touches
    compliance: float  # m/N by which the surface then yields

    @classmethod
    def fitted(cls, course: Course, touches: Sequence[Touch]) -> Surroundings:
        return cls(_between_walls(course, touches), *_surface(course, touches))

    def offsets(
        self, course: Course, places: PathSamples, pressing: Array, lift: float = 0.0
    ) -> Array:
        """(S, 3), for pressing with forces (S,), or for keeping `lift` m above the surface."""
        contact, basis = course.problem.task.contact, course.basis(places.arc_length)
        direction, approached = contact.direction, contact.approached(places.times)
        offsets = np.einsum("jkl,jl->jk", places.across(), basis @ self.sideways)
        if not contact.presses:
            return offsets
        depth = offsets @ direction
        first = min(contact.presses, key=lambda press: press.steps[0])
        if first.from_the_start:  # the course would dip to where the surface is believed
            early = places.times < first.steps[-1]
            depth = np.where(early, (places.tool[0] - places.tool) @ direction, depth)
        on_the_surface = basis @ self.surface + self.compliance * pressing - lift
        depth = (1 - approached) * depth + approached * on_the_surface
        return offsets + np.outer(depth - offsets @ direction, direction)


def _between_walls(course: Course, touches: Sequence[Touch]) -> Array:
    """The smoothest offset that passes no wall: least squares, with a hinge for each contact.

    A force across the course says that a wall lies just where the tool was, and which way.
    Walls on both sides, as of a drawer's slide, leave the offset between them.
    """
    size = course.basis.c.shape[1]
    parts = [_walls(course, touch, age) for age, touch in enumerate(reversed(touches))]
    if not parts:
        return np.zeros((size, 3))
    basis, normals, free, weights, recency = map(np.concatenate, zip(*parts, strict=True))
    basis = basis[:, 1:]  # the start stays where it is
    prior = np.kron(_smoothness(size)[1:, 1:], np.eye(3))
    drawn = ATTRACTION * recency * weights * basis.T
    precision, pull = prior + np.kron(drawn @ basis, np.eye(3)), (drawn @ free).ravel()

    rows = np.einsum("jb,jk->jbk", basis, normals).reshape(len(basis), len(pull))
    bounds = np.sum(normals * free, axis=1)
    coefficients = np.linalg.solve(precision, pull)
    for _ in range(PASSES):
        binding = weights * (rows @ coefficients > bounds) * rows.T
        coefficients = np.linalg.solve(precision + binding @ rows, pull + binding @ bounds)
    return np.vstack([np.zeros(3), coefficients.reshape(-1, 3)])


def _walls(course: Course, touch: Touch, age: int) -> tuple[Array, ...]:
    """For each contact: the basis, the wall's normal, an offset clear of it, and two weights."""
    arc_length = np.clip(touch.progress, 0, course.length)
    felt = touch.wall.any(axis=1) & (arc_length > LEAST_ARC_LENGTH)
    arc_length = arc_length[felt]
    normals = unit(touch.wall[felt])
    reached, aimed = touch.tool[felt] - course.tool_at(arc_length), touch.aimed[felt]
    # If the tool was aimed clear of the wall and strayed into it, it must be aimed further off.
    strayed = np.maximum(np.sum((reached - aimed) * normals, axis=1, keepdims=True), 0)
    jammed = touch.stuck[felt, None]
    further = np.where(jammed, strayed + UNJAMMING, np.minimum(strayed, CLEARANCE))
    free = reached - (CLEARANCE + further) * normals
    weights = np.full(len(arc_length), 1 / (touch.slowdown * PLACE_STD**2))
    return (
        course.basis(arc_length),
        normals,
        free,
        weights,
        np.full(len(arc_length), FORGETTING**age),
    )


def _surface(course: Course, touches: Sequence[Touch]) -> tuple[Array, float]:
    """Least squares on: depth = surface + compliance · force."""
    contact, size = course.problem.task.contact, course.basis.c.shape[1]
    precision, pull = np.zeros((size + 1, size + 1)), np.zeros(size + 1)
    precision[:size, :size], precision[size, size] = _smoothness(size), 1 / FOAM**2
    for age, touch in enumerate(reversed(touches)):
        places, felt = touch.places, touch.pressing > 0
        depth = (touch.tool - places.tool) @ contact.direction
        missed = ~felt & contact.presses_fully(places.times) & (age == 0)
        weights = (felt | missed) * FORGETTING**age / (touch.slowdown * PLACE_STD**2)
        rows = np.c_[course.basis(places.arc_length), touch.pressing]
        precision += (weights * rows.T) @ rows
        pull += (weights * rows.T) @ (depth + SEARCH * missed)
    solution = np.linalg.solve(precision, pull)
    if solution[size] < 0:  # as hard as can be told
        return np.linalg.solve(precision[:size, :size], pull[:size]), 0.0
    return solution[:size], float(solution[size])


def _smoothness(size: int) -> Array:
    """The prior's precision of so many coefficients."""
    stds = OFFSET_STD, SLOPE_STD, BEND_STD
    differences = [np.diff(np.eye(size), order, axis=0) / std for order, std in enumerate(stds)]
    return sum((each.T @ each for each in differences), np.zeros((size, size)))
