"""Executing one move after another, with a gripper's call between them and no reset."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from ..config import Config
from ..control.execution import execute
from ..errors import ConfigError, SessionError
from ..plants import BatchPlant
from ..policy import Array, Rollouts, Trials
from ..problem import Problem

# Runs trials, given the number of the first rollout. A spoiled rollout ends the batch early.
Executor = Callable[[Trials, int], Rollouts]
# Makes a move's `call`, and returns once it is done. It raises CallFailed if that failed.
Caller = Callable[[str], None]


class CallFailed(SessionError):
    """The arm is at its goal and well in hand, but the gripper has not done its part."""


def calling(executor: Executor, call: Caller) -> Executor:
    """The executor that follows each completed move with the call that its request names."""

    def execute_and_call(trials: Trials, first_rollout: int) -> Rollouts:
        rollouts = executor(trials, first_rollout)
        completed = not (rollouts.spoiled.any() or rollouts.violated.any())
        if trials.request and trials.request.call and completed:
            call(trials.request.call)
        return rollouts

    return execute_and_call


def method_name(call: str) -> str:
    """One config serves with and without ROS: /gripper/close is the plant's close()."""
    return call.rpartition("/")[2]


def require_methods(plant: Any, config: Config) -> None:
    for name, move in config.moves.items():
        if move.call and not callable(getattr(plant, method_name(move.call), None)):
            reason = f"expected the plant to have a method {method_name(move.call)}(), found none"
            raise ConfigError(f"moves.{name}.call: {reason}", source=str(config.path))


def plant_caller(plant: Any) -> Caller:
    """The built-in simulator, for which `plant` is None, has no gripper."""

    def call(name: str) -> None:
        if plant is not None and getattr(plant, method_name(name))() is False:
            raise CallFailed(f"the plant's {method_name(name)}() returned False")

    return call


class Chain:
    """An executor on a user's plant, which is not reset for a move that continues the last."""

    def __init__(self, problem: Problem, plant: BatchPlant, call: Caller) -> None:
        self.problem, self.plant, self.call = problem, plant, call
        self.capacity = plant.capacity
        self.state: Array | None = None  # the latest that was measured
        self.continues = False
        self.calls_so_far: list[str] = []  # of this cycle

    def __call__(self, trials: Trials, first_rollout: int) -> Rollouts:
        request, moves = trials.request, self.problem.moves
        self.continues = bool(request and request.continues)
        earlier = takewhile(lambda move: move.name != request.move, moves) if request else ()
        self.calls_so_far = [move.call for move in earlier if move.call]
        return execute(self.problem, self, trials, first_rollout)

    def reset(self, states: Array, first_rollout: int) -> Array:
        if self.continues and self.state is not None:
            return self.state
        self.state = self.plant.reset(states, first_rollout)
        # Within a cycle, as after resuming, the plant must first get the payload of that move.
        for name in self.calls_so_far:
            self.call(name)
        return self.state

    def step(self, commands: Array) -> Array:
        self.state = self.plant.step(commands)
        return self.state

    def __getattr__(self, name: str) -> Any:
        return getattr(self.plant, name)
