"""Taking a learned arm to one goal after another, and learning from each motion."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from numpy.typing import ArrayLike

from ..config import Config
from ..errors import ConfigError, SessionError
from ..plants import Plant, ServoPlant
from ..policy import Policy, Request, Rollouts, Trials
from ..results.journal import Journal
from ..safety.response import Response
from ..skills.asking import read_request
from ..skills.experience import travel
from ..skills.experience_file import SERVED, read_experience, save_experience
from ..threads import one_thread
from .chaining import Caller, Executor, plant_caller
from .executors import check_plant, local_executor
from .playback import Playback, require_result
from .preparation import Preparation, resting_place
from .result import Result

ROUGH = 0.6  # of a tolerance: after a larger error the model is fitted anew at once
REFIT_PERIOD = 10  # motions that went well; a fit takes about half a second
# Of the travel of the move's own motion. In a shorter one the joints mostly stick, and a fit would
# take the feedback's hunting for the arm's delay and inertia.
LEAST_TRAVEL = 0.1


@dataclass(frozen=True)
class Served(Playback):
    """What came of one goal."""

    move: str = ""  # its name, in a sequence
    payload_change: float = 0.0  # kg that the arm was noticed to carry more than before

    @property
    def succeeded(self) -> bool:
        return self.within_tolerances and not self.limit_passed


class Server:
    """Each goal is planned from where the arm is. In a sequence it is that of the next move.

    Given a result folder, it keeps what it learns there, and goes on from that the next time.
    """

    def __init__(
        self,
        result: Result | str | Path,
        plant: Plant | ServoPlant | None = None,
        *,
        config: Config | None = None,
        arm: tuple[Executor, Caller] | None = None,
    ) -> None:
        """`arm` executes trials and makes calls elsewhere, in place of a plant or the simulator."""
        require_result(result, config)
        folder = None if isinstance(result, Result) else Path(result)
        result = result if isinstance(result, Result) else Result.load(result, config)
        config, self.problem = result.config, result.problem
        check_plant(plant, config)
        self.execute, self.call = arm or (
            local_executor(config, self.problem, plant),
            plant_caller(plant),
        )
        self.on_an_arm = plant is not None or config.own_clock
        self.skill, self.experience = result.skill, result.experience
        self.file: Path | None = None  # in which it keeps what it learns
        self.session = ""  # which tells that file from one of an earlier session
        if folder:
            self._go_on_from(folder, result, simulated=plant is None and not config.control.driver)
        self.preparations = {
            move.load: self._opened(self.experience.responses.get(move.load))
            for move in self.problem.moves
        }
        self.position: tuple[float, ...] | None = None  # where the last motion left the arm
        self.turn = 0  # the move of a sequence that is due
        self.rollouts = 0
        self.unfitted: Counter[int] = Counter()  # motions with each payload since its last fit
        self.on_plan: Callable[[Policy], None] = lambda policy: None  # before each motion

    @property
    def next_move(self) -> str:
        return self.problem.moves[self.turn].name

    def move(
        self,
        *,
        tool_goal: ArrayLike | None = None,
        tool_orientation: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        start: ArrayLike | None = None,
        duration: float | None = None,
    ) -> Served:
        """Plan as `Result.plan` does, execute that, and make the move's call if it succeeded.

        A plant is reset for the first goal, after a throw, and when a `start` is given.
        A ConfigError refuses a goal before anything moves. After a SessionError the arm must not
        go on.
        """
        move = self.skill.move(self.next_move)
        preparation = self.preparations[move.load]
        _require_safe(preparation)
        request = read_request(
            self.problem,
            move,
            tool_goal=tool_goal,
            tool_orientation=tool_orientation,
            goal=goal,
            start=self.position if start is None else start,
            duration=duration,
        )
        at_rest = not move.task.goal[self.problem.robot.n :].any()  # after its last goal
        request = replace(request, continues=start is None and at_rest)
        with one_thread():
            served = self._go(request, preparation, may_be_slower=duration is None)
        if served.succeeded:
            if move.call:
                self.call(move.call)
            self.turn = (self.turn + 1) % len(self.problem.moves)
        return served

    def refresh(self) -> None:
        """Fit now what the next goal would have to wait for."""
        with one_thread():
            self.skill.usual_motion(self.next_move)

    def _go_on_from(self, folder: Path, result: Result, *, simulated: bool) -> None:
        """Take up what an earlier server has learned there."""
        setup = Journal(folder).setup
        if setup["simulated"] != simulated:  # a rehearsal says nothing of the arm
            return
        self.file, self.session = folder / SERVED, f"{setup['started']}, {result.rollouts} rollouts"
        if served := read_experience(self.file, self.session, self.problem):
            self.experience, self.skill = served, replace(result, experience=served).skill

    def _go(self, request: Request, preparation: Preparation, *, may_be_slower: bool) -> Served:
        policy = self.skill.plan(request, may_be_slower=may_be_slower)
        while not preparation.done:
            trial = preparation.trial(replace(request, steps=_steps_of(policy)))
            # The gains are tuned on the latest rollout, which must therefore be a whole move.
            only_for_the_guard = preparation.opened
            rollout = self._run(trial, preparation)
            if not only_for_the_guard:
                dt = self.problem.dt
                self.experience = self.experience.adding(request.load, trial, rollout, dt)
            _require_safe(preparation)
            if rollout.spoiled[0]:
                return self._served(trial, rollout)
            request = replace(
                request, start=resting_place(self.problem, rollout.x[0]), continues=True
            )
            if preparation.done:
                self.experience = self.experience.knowing(request.load, preparation.response)
                self._refit(request.load)
                try:
                    policy = self.skill.plan(request, may_be_slower=may_be_slower)
                except ConfigError as refusal:  # which would say that nothing has moved
                    fault = f"after preparing for the new payload, {refusal}"
                    return replace(self._served(trial, rollout), completed=False, fault=fault)

        trial = preparation.checking(policy)
        rollout = self._run(trial, preparation)
        served = self._served(trial, rollout)
        if rollout.cause[0] and not rollout.violated[0]:
            # It met something, or has a payload that it was not ready for.
            self.preparations[request.load] = Preparation(self.problem, on_an_arm=self.on_an_arm)
            self.experience = self.experience.retiring(request.load)
        elif served.completed:
            rough = any(miss.error > ROUGH * miss.tolerance for miss in served.misses)
            change = self._learn_from(trial, rollout, request.load, at_once=rough)
            served = replace(served, payload_change=change)
        return served

    def _learn_from(self, trial: Trials, rollout: Rollouts, load: int, *, at_once: bool) -> float:
        """Take in a completed motion. Return how many kg more it carried than was thought."""
        dt, usual = self.problem.dt, self.skill.usual_motion(self.next_move)
        experience = self.experience.adding(load, trial, rollout, dt)
        if change := self.skill.payload_change(load, experience.records[load][-1]):
            # The guard's model of a torque arm holds the old payload, and must be measured anew.
            unmeasured = replace(trial, response=None)
            experience = self.experience.retiring(load).adding(load, unmeasured, rollout, dt)
            self.preparations[load] = self._opened(None)
        elif travel(rollout.x[0]) < LEAST_TRAVEL * travel(usual.x):
            return 0.0
        self.experience = experience
        self.unfitted[load] += 1
        if change or at_once or self.unfitted[load] == REFIT_PERIOD:
            self._refit(load)
        self._save()
        return change

    def _run(self, trial: Trials, preparation: Preparation) -> Rollouts:
        self.on_plan(trial.policy(0))
        self.rollouts += 1
        rollout = self.execute(trial, self.rollouts - 1)
        self.position = resting_place(self.problem, rollout.x[0])
        preparation.tell(trial, rollout)
        return rollout

    def _served(self, trial: Trials, rollout: Rollouts) -> Served:
        playback = Playback.of(self.problem, trial, rollout, lockstep=not self.on_an_arm)
        return Served(**vars(playback), move=self.next_move)

    def _opened(self, response: Response | None) -> Preparation:
        """For a payload that the arm has moved with. Only commissioning may be left to do."""
        preparation = Preparation(self.problem, on_an_arm=self.on_an_arm)
        preparation.skip(response if self.on_an_arm else None)
        return preparation

    def _refit(self, load: int) -> None:
        self.skill, self.unfitted[load] = self.skill.with_experience(self.experience, load), 0

    def _save(self) -> None:
        try:
            if self.file:
                save_experience(self.experience, self.file, self.session)
        except OSError as error:
            # The arm has moved, so its outcome must be told, and a full disk stops no cell.
            logging.getLogger(__name__).warning("cannot write %s: %s", self.file, error.strerror)


def _steps_of(policy: Policy) -> int:
    assert policy.request
    return policy.request.steps


def _require_safe(preparation: Preparation) -> None:
    if end := preparation.end:
        raise SessionError(f"the arm may not go on: {end.cause}", end.stop_reason)
