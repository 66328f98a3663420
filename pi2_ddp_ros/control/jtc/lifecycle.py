"""The controller's life with a JTC: connecting, one trial after another, and stopping."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor

import numpy as np

from ...config import Config
from ...errors import ConfigError
from ...policy import Cause, Rollouts, Trials
from ...problem import Problem
from ..realtime.interlock import Blocked, Fault, Interlock
from ..realtime.phase import Phase
from ..realtime.sensing import ClockJump
from ..realtime.silence import POLL, Silence
from .connection import Connection
from .contact import ContactManoeuvres
from .driver import Driver
from .force_sensor import ForceSensor
from .positioning import Positioner
from .rollout import Interrupted, Rollout


class Lifecycle:
    """One generator, `_live`, which is resumed at every poll."""

    def __init__(
        self,
        config: Config,
        problem: Problem,
        interlock: Interlock,
        driver: Driver,
        deliver: Callable[[Rollouts], None],
        background: Executor,
        sensor: ForceSensor | None = None,
    ) -> None:
        self.settings, self.interlock, self.deliver = config.control, interlock, deliver
        self.connection = Connection(config, problem, driver, background)
        self.sensor = sensor
        self.phase = Phase.WAITING
        self.trial: Trials | None = None  # to execute next, or under way
        self.rollout: Rollout | None = None  # from its start until it is delivered
        self.spoiled = ""  # why the last rollout was
        self.steps = self._live()

    @property
    def positioner(self) -> Positioner:
        assert self.connection.positioner
        return self.connection.positioner

    @property
    def contact(self) -> ContactManoeuvres | None:
        problem = self.connection.problem
        return ContactManoeuvres(problem, self.positioner) if problem.task.touches else None

    def objection(self) -> str:
        """Why the arm cannot be armed yet, if it cannot."""
        if (objection := self.connection.objection()) or not self.sensor:
            return objection
        return self.sensor.objection(self.positioner.log.stamps[-1])

    def poll(self, now: float) -> None:
        """Call every POLL seconds."""
        connection, interlock = self.connection, self.interlock
        if self.sensor:
            self.sensor.poll()
        try:
            connection.poll(now, armed=interlock.armed)
        except ClockJump as jump:
            interlock.end(str(jump))
            self.steps = self._after_a_clock_jump(str(jump))
        except (Fault, ConfigError) as error:
            interlock.end(str(error))
        if interlock.armed and (hindrance := connection.hindrance()):
            self._pause(hindrance)
        try:
            next(self.steps, None)
        except Fault as fault:  # not even a stop may be sent
            interlock.end(str(fault))
            self.phase = Phase.FINISHED

    def advice(self) -> str:
        """What the operator should know now."""
        interlock, connection = self.interlock, self.connection
        if not interlock.ended:
            resting = self.phase is Phase.HOLDING and self.spoiled
            return f"a rollout was spoiled: {self.spoiled}" if resting else ""
        if not (self.settings.driver and interlock.armed):
            return ""
        if self.phase is not Phase.FINISHED:
            return "braking"
        if connection.replaced or connection.driver.is_active() is False:
            return f"{connection.driver.name} does not hold the arm"
        if self.positioner.log.lost():
            return "the arm was last sent a motion that ends at rest"
        return f"{connection.driver.name} holds the arm"

    def _live(self) -> Iterator[None]:
        interlock = self.interlock
        yield from self._connect()
        while not interlock.ended:
            self.phase = Phase.HOLDING
            log = self.positioner.log
            if self.trial and interlock.may_move and log.fresh and not log.lost():
                yield from self._attempt(self.trial)
            yield
        self.phase = Phase.FINISHED

    def _connect(self) -> Iterator[None]:
        connection, interlock, settings = self.connection, self.interlock, self.settings
        unusable, timeout = Silence(POLL), settings.startup_timeout
        while not (interlock.armed or interlock.ended):
            if not (objection := self.objection()):
                unusable.hear()
                interlock.armed = not settings.driver  # a simulation has no operator
            elif unusable.poll(connection.now) > timeout and not connection.discovering:
                who = "the driver is not usable" if settings.driver else "no simulator node"
                interlock.end(f"{who} after {timeout:g} s: {objection}")
            yield

    def _attempt(self, trial: Trials) -> Iterator[None]:
        """However it goes, the arm is at rest afterwards, and a rollout that began is delivered."""
        try:
            for _ in self._execute(trial):
                yield
                self._require_leave()
        except Interrupted as interruption:
            yield from self._brake(str(interruption))
        except (Blocked, Fault) as trouble:
            yield from self._catch(trouble)

    def _execute(self, trial: Trials) -> Iterator[None]:
        assert trial.set_points is not None
        positioner, interlock, problem = self.positioner, self.interlock, self.connection.problem
        n, held = problem.robot.n, positioner.whole.home[problem.robot.n :]
        self.phase = Phase.HOMING
        yield from positioner.take_hold()
        if self.contact:
            yield from self.contact.retrace(trial)
        yield from positioner.go_to(np.r_[trial.set_points[0, 0, :n], held])
        while True:
            self.phase = Phase.SETTLING
            yield from positioner.settle(np.r_[trial.start[0, :n], held])
            if interlock.take_rollout():
                break
            self.phase = Phase.CONFIRMING
            while not interlock.may_begin_rollout:
                yield
        self.phase, self.spoiled = Phase.EXECUTING, ""
        self.rollout = Rollout(problem, trial, positioner, self.sensor)
        yield from self.rollout.run()
        self._deliver(rollout := self.rollout.completed())
        self.phase = Phase.BRAKING
        yield from positioner.watch()
        if self.contact:
            yield from self.contact.let_up(trial, rollout)

    def _require_leave(self) -> None:
        interlock, log = self.interlock, self.positioner.log
        if not interlock.may_move:
            raise Interrupted(interlock.hindrance)
        if log.lost():
            raise Interrupted(log.failure())
        if self.sensor and (silence := self.sensor.objection(log.stamps[-1], log.timeout)):
            self._pause(silence)
            raise Interrupted(silence)
        if self.phase in (Phase.HOMING, Phase.SETTLING) and self.contact:
            self.contact.require_gentle(self.sensor)

    def _brake(self, cause: str) -> Iterator[None]:
        """Along the set-points if they are what the JTC follows, since that is smoothest."""
        self.phase, connection, sender = Phase.BRAKING, self.connection, self.positioner.sender
        try:
            if sender.under_way:
                if connection.hindrance() or connection.disobedience():
                    raise Blocked(cause)
                yield from sender.brake()
                yield from self.positioner.watch()
        except (Blocked, Fault) as trouble:
            yield from self._catch(trouble)
        self._give_up_rollout(cause, Cause.NONE)

    def _catch(self, trouble: Blocked | Fault) -> Iterator[None]:
        """Stop an arm that has left its set-points, and then say why it has."""
        self.phase, connection, sender = Phase.BRAKING, self.connection, self.positioner.sender
        if isinstance(trouble, Fault):
            self.interlock.end(str(trouble))
        disobedience = connection.disobedience()
        if sender.under_way or isinstance(trouble, Blocked):
            yield from sender.catch(self.positioner.load)
        while sender.under_way:  # by then, the manager has told of a controller that is inactive
            yield
        abort = self.rollout.following.cause if self.rollout else Cause.NONE
        if drivers_doing := connection.hindrance() or disobedience:
            self._pause(drivers_doing)
            abort = abort if abort is Cause.LIMIT else Cause.NONE  # no lesson for the learner
        elif abort is Cause.FORCE and self.rollout and self.rollout.slowed:
            pass  # it was feeling its way, so that is no surprise
        elif not abort or (self.settings.driver and abort is not Cause.LIMIT):
            told = connection.driver.report(sender.log.names) or not self.settings.driver
            otherwise = "" if told else f", or {connection.driver.name} is inactive or slowed"
            self._pause(f"the arm is pushed or blocked{otherwise}: {trouble}")
        self._give_up_rollout(drivers_doing or str(trouble), abort)

    def _after_a_clock_jump(self, cause: str) -> Iterator[None]:
        """The plan's times mean nothing now, so the arm is stopped from its new states."""
        sender = self.positioner.sender
        sender.plan = None
        if self.phase.moving or self.phase is Phase.BRAKING:
            self.phase = Phase.BRAKING
            self._give_up_rollout(cause, Cause.NONE)
            yield from sender.catch(self.positioner.load)
        while sender.under_way:
            yield
        self.phase = Phase.FINISHED

    def _pause(self, reason: str) -> None:
        if self.settings.driver:
            self.interlock.pause(reason)
        else:  # a simulation has no operator
            self.interlock.end(reason)

    def _give_up_rollout(self, why: str, abort: Cause) -> None:
        if self.rollout:
            self.spoiled = why
            self._deliver(self.rollout.spoiled(abort))

    def _deliver(self, rollout: Rollouts) -> None:
        self.trial = self.rollout = None
        self.deliver(rollout)
