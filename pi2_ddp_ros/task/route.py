"""The states that a task leads through, each checked for reach before anything moves."""

import numpy as np

from ..config.error_list import ErrorList
from ..costs import Miss, Scene
from ..costs.quantities import Directions
from ..costs.target import Target
from ..policy import Array
from ..robot.collision.self_collision import SelfDistances
from .inverse_kinematics import inverse_kinematics
from .margins import forced_misses
from .paths import through

PATH_WAYPOINTS = 12  # along each path term: enough to stay in one branch of the inverse kinematics
TOOL_SETTINGS = ("robot.tool", "robot.tool_offset")  # they say which point is the tool


def described(miss: Miss) -> str:
    return (
        f"the {miss.name} is {miss.error:.3g} {miss.unit} off, where {miss.tolerance:g} is allowed"
    )


def out_of_reach(miss: Miss) -> str:
    return f"is out of reach within the limits: at best, {described(miss)}"


class Route:
    """Waypoints by step. `targets` gives the setting that asks for each target."""

    def __init__(self, scene: Scene, targets: dict[Target, str], errors: ErrorList) -> None:
        self.scene, self.targets, self.errors = scene, targets, errors
        self.arm = scene.arm  # with room at each waypoint so far
        self.cautions: list[str] = []  # worth telling, but no reason to refuse the task
        self._noted: set[str] = set()
        self.states = {0: np.r_[scene.start, np.zeros(scene.robot.n)]}

    @property
    def start(self) -> Array:
        return self.states[0]

    @property
    def goal(self) -> Array:
        return self.states[self.scene.arrival]

    def visit(self, step: int, near: Array, *, search: bool = True) -> None:
        """Add the waypoint nearest to positions `near` that meets the targets of a step."""
        asked = [target for target in self.targets if step in target.steps]
        arguments = asked, step, near, self.arm.robot.limits, self.arm.clearances
        x, misses = inverse_kinematics(*arguments, search=search)
        if misses and not search:
            x, misses = inverse_kinematics(*arguments)
        if misses:
            worst = max(misses, key=lambda miss: miss.error / miss.tolerance)
            setting = next(self.targets[target] for target in asked if target.name == worst.name)
            self._note(setting, out_of_reach(worst), TOOL_SETTINGS)
        else:
            setting = self.targets[min(asked, key=lambda target: len(target.steps))]
            self.require_clear(setting, x[: len(near)], TOOL_SETTINGS)
        if step < self.scene.arrival and not any(target.quantity.is_velocity for target in asked):
            x[len(near) :] = np.nan
        self.states[step] = x

    def visit_between(self, goal: Array | None) -> None:
        """Visit each via-point and some points of each path, heading for positions `goal`."""
        last, n = self.scene.arrival, self.scene.robot.n
        timed, along = set(), set()
        for target in self.targets:
            if len(target.steps) == 1:
                timed.update(target.steps.tolist())
            elif not isinstance(target.quantity, Directions):
                rows = np.linspace(0, len(target.steps) - 1, PATH_WAYPOINTS).astype(int)
                timed.add(int(target.steps[0]))
                along.update(target.steps[rows].tolist())
        before = 0
        for step in sorted((timed | along) & set(range(1, last))):
            if self._noted and step not in timed:
                continue
            near = self.states[before][:n]
            if goal is not None and step in timed:
                near = near + (goal - near) * (step - before) / (last - before)
            self.visit(step, near, search=step in timed)
            before = step

    def require_clear(self, setting: str, q: Array, depends_on: tuple[str, ...]) -> None:
        """Note each thing that the arm touches at the q (n,) that a setting asks for."""
        self.arm = self.arm.with_room_at(q)
        for clearance in self.arm.clearances:
            distances = clearance.distances(q)
            if distances.min() > 0:
                continue
            reason = f"puts {clearance.labels[distances.argmin()]}"
            if isinstance(clearance, SelfDistances):
                reason += "; if the URDF's shapes are too large, list the two in robot.may_touch"
                self.errors.add(setting, reason, (*depends_on, "robot.may_touch"))
            else:
                self.errors.add(setting, f"{reason} by {abs(distances.min()):.3f} m", depends_on)

    def require_met(self, step: int, when: str, depends_on: tuple[str, ...]) -> None:
        """Note each target that conflicts with a state that the config fixes."""
        for target in self.targets:
            for miss in target.misses_at(step, self.states[step]):
                self._note(self.targets[target], f"{when}, {described(miss)}", depends_on)

    def require_margins(self, targets: dict[Target, str]) -> None:
        """Note each target that a plan's margins keep out of its tolerance."""
        scene, clearances = self.scene, self.arm.clearances
        for step in sorted(set(self.states) - {0}):
            asked, q = [t for t in targets if step in t.steps], self.states[step][: scene.robot.n]
            misses, kept = forced_misses(asked, step, q, scene.robot, clearances, scene.start)
            for miss in misses:
                target = next(target for target in asked if target.name == miss.name)
                text = (
                    f"the arm is kept {kept}, so {described(miss)}; "
                    "ask for a place further from there, or for a wider tolerance"
                )
                if target.relative:
                    self._note(targets[target], text, ("task.tolerance", "learner.algorithm"))
                else:  # a raw weight asks for a compromise
                    self.cautions.append(f"{targets[target]}: {text}")

    def path(self) -> Array:
        """The positions at each step up to the arrival."""
        steps, limits = sorted(self.states), self.scene.robot.limits
        path = through(steps, np.array([self.states[step] for step in steps]), self.scene.dt)
        return np.clip(path, limits.lower, limits.upper)

    def _note(self, setting: str, reason: str, depends_on: tuple[str, ...]) -> None:
        """Only a setting's first: a path may be out of reach at every point."""
        if setting not in self._noted:
            self._noted.add(setting)
            self.errors.add(setting, reason, depends_on)
