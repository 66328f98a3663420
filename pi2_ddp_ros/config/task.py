"""The `task.*` and `cost.*` settings."""

from dataclasses import dataclass

from .schema import Numbers, integer, number, numbers, setting


@dataclass(frozen=True)
class TaskSettings:
    start: Numbers | None = setting(None, numbers(), "Joint positions at the start, at rest.")
    goal: Numbers | None = setting(None, numbers(), "Joint positions at the end, at rest.")
    dt: float = setting(0.02, number(1e-4, 1), "The policy's step, s.")
    steps: int = setting(50, integer(2, 10_000), "The number of steps, N.")


@dataclass(frozen=True)
class CostSettings:
    terminal: Numbers = setting(1e9, numbers(0), "Diagonal of M: positions, then velocities.")
    state: Numbers = setting(10.0, numbers(0), "Diagonal of Q: positions, then velocities.")
    effort: Numbers = setting(10.0, numbers(0, above=True), "Diagonal of R, one a motor.")
