"""The `moves.<name>.*` settings: the moves of a sequence."""

from dataclasses import dataclass, replace

from .error_list import ErrorList, nearest
from .schema import (
    Numbers,
    Section,
    accuracy,
    angles,
    names,
    number,
    numbers,
    point,
    positive,
    setting,
    text,
)
from .task import TaskSettings, half_widths

MAX_MOVES = 20


@dataclass(frozen=True)
class MoveSettings(Section):
    goal: Numbers | None = setting(None, numbers(), "Joint positions at the end.")
    tool_goal: tuple[float, ...] | None = setting(
        None, point, "Where the tool ends, m, in place of `goal`."
    )
    tool_orientation: tuple[float, ...] | None = setting(
        None, angles, "Default: `task.tool_orientation`."
    )
    goal_region: tuple[float, ...] | None = setting(
        None, half_widths, "Default: `task.goal_region`."
    )
    tolerance: float | None = setting(
        None,
        accuracy,
        "Default: `task.tolerance`, which is the tool's if any move has a tool goal.",
    )
    duration: float | None = setting(None, positive, "Default: `task.duration`.")
    hold: float | None = setting(None, number(0), "The pause at the goal, s. Default: `task.hold`.")
    call: str | None = setting(
        None,
        text,
        "A `std_srvs/Trigger` service to call afterwards, such as a gripper's. Without ROS, the "
        "plant's method of that name. The payload may then be another.",
    )
    terms: tuple[str, ...] = setting(
        (), names, "The terms that are this move's own. One that no move lists holds for all."
    )

    def task(self, shared: TaskSettings, *, tolerance_is_the_tools: bool) -> TaskSettings:
        """The move as a task of its own. What it leaves out is as in the `shared` settings."""
        task = replace(shared, sequence=(), goal=self.goal, tool_goal=self.tool_goal)
        if not self.tool_goal:
            tolerance = None if tolerance_is_the_tools else task.tolerance
            task = replace(task, tool_orientation=None, goal_region=None, tolerance=tolerance)
        if self.duration:
            task = replace(task, steps=None)
        inherited = "tool_orientation", "goal_region", "tolerance", "duration", "hold"
        own = {name: getattr(self, name) for name in inherited if getattr(self, name) is not None}
        return replace(task, **own)


def check_sequence(
    task: TaskSettings, moves: dict[str, MoveSettings], terms: list[str], errors: ErrorList
) -> None:
    """Note the names that lead nowhere."""
    if len(moves) > MAX_MOVES:
        errors.add("moves", f"expected at most {MAX_MOVES}, found {len(moves)}")
        return
    for name in task.sequence:
        if name not in moves:
            hint = f"; did you mean {nearest(name, moves)}?" if moves else ""
            errors.add("task.sequence", f"names {name}, but there is no moves.{name}{hint}")
    for name, move in moves.items():
        if name not in task.sequence:
            errors.add(f"moves.{name}", "is not in task.sequence, which gives the moves' order")
        for term in move.terms:
            if term not in terms:
                errors.add(f"moves.{name}.terms", f"names {term}, but there is no terms.{term}")
