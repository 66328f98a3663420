"""Executing a policy again, through the same controller and guard as in learning."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..config import Config
from ..config.error_list import shown
from ..costs.outcome import MOST_NUMBERS
from ..errors import ConfigError
from ..plants import Plant, ServoPlant
from ..policy import Array, Cause, Policy, Rollouts, Trials
from ..policy_file import SavedPolicy, load_policy
from ..problem import Miss, Problem
from ..results.assessment import assess_batch
from ..results.compatibility import require_same_servo, require_same_urdf
from ..results.journal import Journal, holds_session
from ..results.peak import Peak, furthest_over, torque_over_limit
from ..results.stored_config import stored_config
from ..results.wording import amount, quantity, rounded
from ..safety.admission import admit_saved
from ..safety.diagnosis import symptom
from ..safety.measurement import unmeasured
from ..safety.response import Response
from ..threads import one_thread
from .executors import Executor, check_plant, local_executor
from .measuring import charged, unmeasured_outcome
from .preparation import resting_place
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
    outcome: Array | None = None  # (d,) if the task has one; NaN if nobody measured it
    force: Array | None = field(default=None, repr=False)  # (N+1, 3), with robot.force_limit
    over_limit: Peak | None = None  # the worst torque, gravity included, that was over its limit

    @classmethod
    def of(cls, problem: Problem, trial: Trials, rollout: Rollouts, *, lockstep: bool) -> Playback:
        # A discarded outcome does not keep the motion from being judged.
        judged = replace(rollout, outcome=None) if rollout.void[0] else rollout
        assessments = assess_batch(problem, trial, judged, lockstep=lockstep)
        if (term := problem.outcome) and rollout.outcome is None and term.one_by_one:
            rollout = unmeasured_outcome(term, rollout)
        rollout = charged(term, rollout)
        joint = problem.robot.joint_names[rollout.culprit[0]]
        return cls(
            x=rollout.x[0],
            u=rollout.u[0],
            cost=float(rollout.costs[0]),
            misses=assessments[0].misses if assessments else [],
            guarded_steps=int(rollout.guarded.sum()),
            limit_passed=bool(rollout.violated[0]),
            completed=not rollout.spoiled[0],
            fault=symptom(Cause(rollout.cause[0]), joint) if rollout.cause[0] else "",
            outcome=None if rollout.outcome is None else rollout.outcome[0],
            force=None if rollout.force is None else rollout.force[0],
            over_limit=torque_over_limit(problem.kinematics, 1, rollout),
        )

    @property
    def within_tolerances(self) -> bool:
        measured = self.outcome is None or bool(np.isfinite(self.outcome).all())
        return self.completed and measured and all(miss.met for miss in self.misses)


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
        start = policy.request.first_state if policy.request else problem.start
        trial = Trials.checking(policy, start)
        # In real time the controller measures by itself, and a servo needs no response.
        if not (simulated or config.own_clock or problem.arm.interface.has_servo):
            response = response or unmeasured(problem.arm, problem.dt)
        trial = replace(trial, response=None if lockstep else response)
        try:
            admit_saved(problem.asked_by(trial), trial)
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
        require_same_urdf(folder := result_folder(path), problem)
        if holds_session(folder):
            require_same_servo(Journal(folder).setup["settings"], config.settings())
        response = _last_response(folder, _load_of(policy), simulated=simulated)
        return cls.of(config, problem, policy or own, response, simulated=simulated)

    def play(self, executor: Executor, number: int = 0) -> Playback:
        lockstep = self.simulated and not self.config.own_clock
        return Playback.of(
            self.problem, self.trial, executor(self.trial, number), lockstep=lockstep
        )


@dataclass(frozen=True)
class CyclePlayer:
    """Each move of a sequence in turn, to the centre of its region and with its call."""

    result: Result
    simulated: bool

    @property
    def problem(self) -> Problem:
        return self.result.problem

    def play(self, executor: Executor, number: int = 0) -> Playback:
        """The moves as one rollout. It ends with the first that is not completed."""
        result, problem, done = self.result, self.problem, list[Playback]()
        for move in problem.moves:
            request = replace(move.request, call=move.call)
            if done:
                request = replace(request, start=resting_place(problem, done[-1].x), continues=True)
            policy, response = (
                result.skill.plan(request),
                result.experience.responses.get(move.load),
            )
            player = Player.of(result.config, problem, policy, response, simulated=self.simulated)
            playback = player.play(executor, number * len(problem.moves) + len(done))
            misses = [replace(miss, name=f"{move.name}, {miss.name}") for miss in playback.misses]
            done.append(replace(playback, misses=misses))
            if playback.limit_passed or not playback.completed:
                break
        return replace(
            done[-1],
            x=np.concatenate([done[0].x[:1], *(each.x[1:] for each in done)]),
            u=np.concatenate([each.u for each in done]),
            cost=sum(each.cost for each in done),
            misses=[miss for each in done for miss in each.misses],
            guarded_steps=sum(each.guarded_steps for each in done),
            over_limit=furthest_over(each.over_limit for each in done),
        )


def load_player(
    path: Path, config: Config, policy: Policy | None = None, *, simulated: bool
) -> Player | CyclePlayer:
    """`path` is a result folder or a policy.npz. Its own motion is played unless one is given."""
    if config.task.sequence and policy is None:
        return CyclePlayer(Result.load(result_folder(path), config), simulated)
    return Player.load(path, config, policy, simulated=simulated)


def _last_response(folder: Path, load: int, *, simulated: bool) -> Response | None:
    """What the session in this folder measured, if it ran on the same kind of arm."""
    if not holds_session(folder) or (journal := Journal(folder)).setup["simulated"] != simulated:
        return None
    response = None
    for batch in journal.batches():
        if _load_of(batch.trials) == load:
            response = batch.trials.response or response
    return response


def _load_of(asked: Policy | Trials | None) -> int:
    return asked.request.load if asked and asked.request else 0


def _error(miss: Miss) -> str:
    error, allowed = quantity(miss.error, miss.unit), quantity(miss.tolerance, miss.unit)
    words = f"{miss.name}: {error}"
    return words if miss.met else f"{words} (MORE than the {allowed} allowed)"


def outcome_words(playback: Playback) -> str:
    if not playback.completed:
        words = f"aborted: {playback.fault}" if playback.fault else "cut short"
        return f"{words}, and A LIMIT WAS PASSED" if playback.limit_passed else words
    parts = [f"cost {amount(playback.cost)}"]
    if (outcome := playback.outcome) is not None and len(outcome) <= MOST_NUMBERS:
        told = f"outcome {rounded(outcome.tolist())}"
        parts = [*parts, told] if np.isfinite(outcome).all() else ["outcome NOT measured"]
    parts += map(_error, playback.misses)
    if playback.guarded_steps:
        parts.append(f"the guard overrode {playback.guarded_steps} steps")
    if peak := playback.over_limit:
        parts.append(f"with gravity, the torque of {peak.subject} is {peak.share:.0%} of its limit")
    if playback.limit_passed or not peak:
        parts.append("A LIMIT WAS PASSED" if playback.limit_passed else "no limit passed")
    return "; ".join(parts)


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

    `result` may also be a result folder. A `config` replaces the session's own. A policy from
    `Result.plan` runs from its own start, and is judged by its own goal. Of a sequence, one whole
    cycle is played.
    """
    require_result(result, config)
    if not isinstance(policy, Policy | None):
        raise ConfigError(f"policy: expected a Policy, found {shown(policy)}")
    simulated = plant is None
    with one_thread():
        if isinstance(result, Result):
            if config:
                result = result.under(config, simulated=simulated)
            config, player = result.config, _player_of(result, policy, simulated=simulated)
        else:
            config = config or stored_config(result_folder(Path(result)))
            player = load_player(Path(result), config, policy, simulated=simulated)
        check_plant(plant, config)
        return player.play(local_executor(config, player.problem, plant))


def _player_of(result: Result, policy: Policy | None, *, simulated: bool) -> Player | CyclePlayer:
    if result.config.task.sequence and policy is None:
        return CyclePlayer(result, simulated)
    policy, response = policy or result.policy, result.experience.responses.get(_load_of(policy))
    return Player.of(result.config, result.problem, policy, response, simulated=simulated)


def require_result(result: object, config: object) -> None:
    for name, given, kinds, expected in (
        ("result", result, Result | str | Path, "what learn() returned, or a result folder"),
        ("config", config, Config | None, "a Config"),
    ):
        if not isinstance(given, kinds):
            raise ConfigError(f"{name}: expected {expected}, found {shown(given)}")
