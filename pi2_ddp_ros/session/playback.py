"""Executing a policy again, through the same controller and guard as in learning."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..config import Config
from ..config.error_list import shown
from ..errors import ConfigError
from ..plants import Plant, ServoPlant
from ..policy import Array, Cause, Policy, Rollouts, Trials
from ..policy_file import SavedPolicy, load_policy
from ..problem import Miss, Problem
from ..results.assessment import assess_rollout
from ..results.compatibility import require_same_urdf
from ..results.journal import Journal, holds_session
from ..results.stored_config import stored_config
from ..safety.admission import admit
from ..safety.diagnosis import symptom
from ..safety.measurement import unmeasured
from ..safety.response import Response
from ..threads import one_thread
from .executors import Executor, check_plant, local_executor
from .result import Result


@dataclass(frozen=True)
class Playback:
    """What happened in one rollout."""

    x: Array = field(repr=False)  # (N+1, 2n) measured states
    u: Array = field(repr=False)  # (N, m) torques applied, on top of gravity compensation
    cost: float
    misses: list[Miss]  # none if it was cut short
    guarded_steps: int  # in which the guard overrode the policy
    limit_passed: bool  # as far as was seen
    completed: bool  # no fault cut it short
    fault: str = ""  # why it was aborted, if it was
    force: Array | None = field(default=None, repr=False)  # (N+1, 3), with robot.force_limit

    @property
    def within_tolerances(self) -> bool:
        return self.completed and all(miss.met for miss in self.misses)


@dataclass(frozen=True)
class Player:
    """A policy that has been found to fit its arm and its task."""

    config: Config
    problem: Problem
    trial: Trials
    simulated: bool

    @classmethod
    def of(
        cls,
        config: Config,
        problem: Problem,
        policy: Policy,
        response: Response | None,
        *,
        simulated: bool,
    ) -> Player:
        """`response` is the session's, and says nothing of the lockstep simulator."""
        lockstep = simulated and not config.own_clock
        trial = Trials.checking(policy, problem.start)
        # In real time the controller measures by itself, and a servo needs no response.
        if not (simulated or config.own_clock or problem.arm.interface.has_servo):
            response = response or unmeasured(problem.arm, problem.dt)
        trial = replace(trial, response=None if lockstep else response)
        try:
            admit(problem, trial, resettable=False)
        except ValueError as error:
            raise ConfigError(f"the policy cannot be played: {error}") from None
        return cls(config, problem, trial, simulated)

    @classmethod
    def load(
        cls, path: Path, config: Config, policy: Policy | None = None, *, simulated: bool
    ) -> Player:
        """`path` is a result folder or a policy.npz. Its policy is played unless one is given."""
        saved: SavedPolicy = load_policy(path)
        problem = Problem.from_config(config, simulated=simulated)
        steps = len(saved.policy.u_ff) if problem.task.shortest else problem.steps
        own = saved.fitting(problem.robot.joint_names, problem.dt, steps, config.control.interface)
        require_same_urdf(result_folder(path), problem)
        response = _last_response(result_folder(path), simulated=simulated)
        return cls.of(config, problem, policy or own, response, simulated=simulated)

    def play(self, executor: Executor, number: int = 0) -> Playback:
        rollout: Rollouts = executor(self.trial, number)
        completed, lockstep = not rollout.spoiled[0], self.simulated and not self.config.own_clock
        x, u = rollout.x[0], rollout.u[0]
        joint = self.problem.robot.joint_names[rollout.culprit[0]]
        return Playback(
            x=x,
            u=u,
            cost=float(rollout.costs[0]),
            misses=assess_rollout(self.problem, self.trial, rollout, lockstep=lockstep).misses
            if completed
            else [],
            guarded_steps=int(rollout.guarded.sum()),
            limit_passed=bool(rollout.violated[0]),
            completed=completed,
            fault=symptom(Cause(rollout.cause[0]), joint) if rollout.cause[0] else "",
            force=None if rollout.force is None else rollout.force[0],
        )


def _last_response(folder: Path, *, simulated: bool) -> Response | None:
    """What the session in this folder measured, if it ran on the same kind of arm."""
    if not holds_session(folder) or (journal := Journal(folder)).setup["simulated"] != simulated:
        return None
    response = None
    for batch in journal.batches():
        response = batch.trials.response or response
    return response


def result_folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def play(
    result: Result | str | Path,
    plant: Plant | ServoPlant | None = None,
    policy: Policy | None = None,
    *,
    config: Config | None = None,
) -> Playback:
    """Run one rollout of a result's policy, or of `policy`, on the simulator or on `plant`.

    `result` may also be a result folder. A `config` replaces the session's own.
    """
    simulated = plant is None
    for name, given, kinds, expected in (
        ("result", result, Result | str | Path, "what learn() returned, or a result folder"),
        ("policy", policy, Policy | None, "a Policy"),
        ("config", config, Config | None, "a Config"),
    ):
        if not isinstance(given, kinds):
            raise ConfigError(f"{name}: expected {expected}, found {shown(given)}")
    with one_thread():
        if isinstance(result, Result):
            problem = Problem.from_config(config, simulated=simulated) if config else result.problem
            config, policy = config or result.config, policy or result.policy
            player = Player.of(config, problem, policy, result.response, simulated=simulated)
        else:
            config = config or stored_config(result_folder(Path(result)))
            player = Player.load(Path(result), config, policy, simulated=simulated)
        check_plant(plant, config)
        return player.play(local_executor(config, player.problem, plant))
