"""The moves of a skill: a task with a region of goals, or a sequence of tasks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.learner import DEFAULT_LEARNER
from ..config.moves import MoveSettings
from ..config.schema import declared
from ..costs import Scene
from ..costs.obstacle import Obstacle
from ..errors import BadInput
from ..policy import Array, Request
from ..robot.arm import Arm
from .goal import tool_goal
from .reading import read_task
from .route import Route
from .task import Task

# Each of these belongs to one motion.
NOT_FOR_SKILLS = ("track", "demonstration", "policy")
NOT_FOR_SEQUENCES = ("goal", "tool_goal", "goal_velocity", "tool_velocity")
EDGE = 1e-4  # m beyond a region that still count as inside, for goals that were rounded


@dataclass(frozen=True)
class Move:
    """A motion that may be asked for with other starts and goals."""

    config: Config  # of this move alone
    task: Task  # from the usual start to the centre of the region
    name: str = ""  # in a sequence
    call: str = ""  # the service or the plant's method that follows it
    load: int = 0  # the calls before it; moves with none between them carry the same payload

    @property
    def half_widths(self) -> Array:
        return np.array(self.config.task.goal_region or np.zeros(3))

    @property
    def request(self) -> Request:
        """The move as the config has it."""
        settings, (start, goal) = self.config.task, self._ends
        return Request(
            start=start,
            steps=self.task.arrival,
            goal=None if settings.tool_goal else goal,
            tool_goal=settings.tool_goal,
            tool_orientation=settings.tool_orientation,
            move=self.name,
            load=self.load,
        )

    def covers(self, position: Array) -> bool:
        """Whether the tool's position (3,) is in the region."""
        centre = self.config.task.tool_goal
        return bool(centre and (np.abs(position - centre) <= self.half_widths + EDGE).all())

    def corners(self) -> Array:
        """Of the region, (k, 3). A flat one has fewer than eight."""
        offsets = np.array(list(product((-1, 1), repeat=3))) * self.half_widths
        return np.unique(self.config.task.tool_goal + offsets, axis=0)

    def setting(self, key: str) -> str:
        """The name by which the user knows one of its settings."""
        return f"moves.{self.name}.{key}" if self.name else f"task.{key}"

    @property
    def _ends(self) -> list[tuple[float, ...]]:
        n = len(self.task.start) // 2
        return [tuple(x[:n].tolist()) for x in (self.task.start, self.task.goal)]


def read_moves(config: Config, arm: Arm, errors: ErrorList) -> tuple[Arm, list[Move], list[str]]:
    """The arm with room for every goal, the moves, and the warnings about them."""
    _require_plain_moves(config, errors)
    errors.raise_any()
    moves: list[Move] = []
    cautions: list[str] = []
    for name in config.task.sequence or [""]:
        own, load = config, sum(bool(move.call) for move in moves)
        if name:
            own = _config_of_move(config, name, moves[-1].task.goal if moves else None)
        found = ErrorList()
        with found.caught():
            arm, task, warnings = read_task(own, arm, found)
            move = Move(own, task, name, (name and config.moves[name].call) or "", load)
            if own.task.goal_region and not own.task.tool_goal:
                found.add("task.goal_region", "needs task.tool_goal, which is not given")
            elif own.task.goal_region and not found:
                arm = _with_room_in_region(move, arm, found)
        errors += [_of_move(error, name) for error in found]
        errors.raise_any()  # the next move begins at this one's goal
        moves.append(move)
        cautions += warnings
    return arm, moves, list(dict.fromkeys(cautions))


def _require_plain_moves(config: Config, errors: ErrorList) -> None:
    task = config.task
    asking = "task.sequence" if task.sequence else "task.goal_region"
    for key in NOT_FOR_SKILLS:
        if getattr(task, key):
            errors.add(f"task.{key}", f"is one motion, but {asking} asks for many; give one")
    for key in NOT_FOR_SEQUENCES if task.sequence else ():
        if getattr(task, key) is not None:
            errors.add(f"task.{key}", "each move of task.sequence ends at rest at its own goal")
    if config.robot.force_limit:
        errors.add("robot.force_limit", f"a contact is learned at one place, but {asking} is given")
    if task.shortest:
        reason = f"expected a time: {asking} is learned for one duration, and found shortest"
        errors.add("task.duration", reason)
    if config.learner.algorithm != DEFAULT_LEARNER:
        reason = f"{asking} needs {DEFAULT_LEARNER}, which learns a model to plan on"
        errors.add("learner.algorithm", reason)
    if len(config.control.arms) > 1:
        errors.add("control.arms", f"expected one arm, since {asking} runs one move at a time")
    for name, move in config.moves.items():
        for term in move.terms:
            if isinstance(config.terms[term], Obstacle):
                errors.add(f"moves.{name}.terms", f"{term} is an obstacle, which holds for all")


def _config_of_move(config: Config, name: str, start: Array | None) -> Config:
    """`start` is the state in which the move before it ends."""
    moves, own = config.moves.values(), config.moves[name]
    task = own.task(config.task, tolerance_is_the_tools=any(move.tool_goal for move in moves))
    if start is not None:
        task = replace(task, start=tuple(start[: len(start) // 2].tolist()), tool_start=None)
    of_others = {term for move in moves for term in move.terms} - set(own.terms)
    terms = {key: term for key, term in config.terms.items() if key not in of_others}
    return replace(config, task=task, terms=terms, moves={})


def _with_room_in_region(move: Move, arm: Arm, errors: ErrorList) -> Arm:
    """Note the first corner at which the arm cannot end."""
    config, task, n = move.config, move.task, arm.robot.n
    for corner in move.corners():
        at_corner = replace(config, task=replace(config.task, tool_goal=tuple(corner)))
        scene = Scene(arm, task.start[:n], task.dt, task.arrival, config.path.parent)
        found = ErrorList()
        route = Route(scene, dict.fromkeys(tool_goal(at_corner, scene), "corner"), found)
        route.visit(task.arrival, task.goal[:n], search=False)
        if not found:
            route.require_margins(route.targets)
        if found:
            where = np.round(corner, 4).tolist()
            errors.add("task.goal_region", f"its corner {where}: {found[0].reason}")
            break
        arm = route.arm
    return arm


def _of_move(error: BadInput, name: str) -> BadInput:
    """An error of a move's task, under the move's own setting."""
    section, _, key = error.setting.partition(".")
    if name and section == "task" and key in declared(MoveSettings):
        reason = error.reason.replace("task.tool_goal", f"moves.{name}.tool_goal")
        return replace(error, setting=f"moves.{name}.{key}", reason=reason)
    return replace(error, reason=f"{error.reason} (in move {name})") if name else error
