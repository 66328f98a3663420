"""Bringing an arm behind a JTC to rest where a rollout begins, and watching it on its way.

Each manoeuvre is a generator that is resumed at every poll.
"""

import math
from collections.abc import Generator, Iterator
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from ...config.control import ControlSettings
from ...policy import Array, SetPoints
from ...safety.admission import START_SLACK
from ...safety.set_points import rigid_torques
from ..realtime.actions import awaited
from ..realtime.homing import way_home
from ..realtime.interlock import Blocked, Fault
from ..realtime.positioning import LARGEST_LAG, MOST_TORQUE
from ..realtime.supervision import LIMIT_SLACK
from ..realtime.whole_arm import WholeArm
from .driver import Report
from .sender import STEP, Sender, holding

# How late an arm may follow its set-points, s. A position servo is told no velocity, so it trails.
LONGEST_LAG = {"impedance": 0.05, "position": 0.2}
# An impedance arm is blocked when its servo pulls with this many times control.disturbance. No
# model is fitted here, so that includes friction and the change in a payload's weight.
UNEXPLAINED = 3
STILL_TIME = 0.3  # s, in whose three thirds an arm at rest has the same mean position
STILL_SHARE = 0.2  # of control.start_tolerance, by which they may differ
LONGEST_SWAYING = 10.0  # s
LOADING_STEPS = 10  # in which a holding torque is changed, slowly beside a servo's own swing
MOST_CORRECTIONS = 20  # of that torque; it takes several to cross the band in which a joint sticks
# After so many, a soft servo may keep an error that pulls with this share of the effort limit.
# Against friction it would only hunt round its target, and a rollout records where it began.
USUAL_CORRECTIONS, STICKING = 4, 0.02
WITHIN = "(control.start_tolerance)"


class Positioner:
    def __init__(
        self,
        whole: WholeArm,
        sender: Sender,
        stiffness: Array,
        settings: ControlSettings,
        background: Executor,
    ) -> None:
        """`stiffness` is 0 for a joint that takes no torque, or whose gain is not known."""
        self.whole, self.sender, self.log = whole, sender, sender.log
        self.stiffness, self.settings, self.background = stiffness, settings, background
        self.n, self.yields = whole.robot.n, stiffness > 0
        self.most_pull = UNEXPLAINED * settings.disturbance * whole.robot.limits.effort
        self.compliance = compliance = 1 / np.where(self.yields, stiffness, np.inf)
        deflection = np.minimum(self.most_pull * compliance, LARGEST_LAG)
        self.tolerance = np.where(self.yields, deflection, START_SLACK)
        self.sticking = np.minimum(STICKING * whole.robot.limits.effort * compliance, START_SLACK)
        self.load = np.zeros(self.n)  # the torque that last held the arm still: mostly a payload
        self.known_load: tuple[Array, Array] | None = None  # a set-point, and the load there

    @property
    def resting(self) -> tuple[Array, Array]:
        """The positions and torques with which the last plan ends."""
        assert self.sender.plan
        set_points = self.sender.plan.set_points
        return set_points.x[-1, : self.n], set_points.u[-1]

    def take_hold(self) -> Iterator[None]:
        """Find out what the JTC holds, since anything may have commanded it between two motions."""
        sender = self.sender
        q = yield from self.until_still()
        if report := self.report():
            self._take_over(report, q)
        elif not sender.plan or (np.abs(q - self.resting[0]) > self.tolerance).any():
            sender.plan = None
            while not sender.plan:
                sender.ease_into(q, self.load)
                yield
            yield from self.until_still()
        self.load = self.resting[1]

    def report(self) -> Report | None:
        report = self.sender.driver.report(self.log.names)
        return report if report and self.log.now - report.stamp < STILL_TIME else None

    def go_to(self, set_point: Array) -> Iterator[None]:
        """Along a clear path. The load on the way is taken to lie between those at its ends."""
        q, load = self.resting
        whole, speed = replace(self.whole, home=set_point), self.settings.homing_speed
        way = yield from awaited(self.background.submit(lambda: way_home(whole, q, speed)))
        steps = math.ceil(way.duration / STEP)
        x = np.array([np.concatenate(way.at(step * STEP)[:2]) for step in range(steps + 1)])
        last_load = load
        if self.known_load and np.abs(self.known_load[0] - set_point).max() < START_SLACK:
            last_load = self.known_load[1]
        torques = rigid_torques(whole.arm, STEP, x) + np.linspace(load, last_load, steps)
        motion = SetPoints(np.r_[x, x[-1:]], np.r_[torques, last_load[None]])
        yield from self.sender.start(motion, STEP)
        # The load may be friction that held the arm, and that now turns against it.
        yield from self.watch(slack=np.minimum(np.abs(load) * self.compliance, LARGEST_LAG))

    def settle(self, target: Array) -> Iterator[None]:
        """Change the holding torque until the arm stands at the target, under the same set-point.

        Where a servo takes no torque it stands as near as it gets, and a rollout learns from there.
        """
        allowed = np.where(self.yields, self.settings.start_tolerance, self.tolerance)
        last_q, stuck_against = np.full(self.n, np.inf), np.zeros(self.n)
        for corrections in range(MOST_CORRECTIONS):
            if corrections == USUAL_CORRECTIONS:
                allowed = np.maximum(allowed, self.sticking)
            q = yield from self.until_still()
            (set_point, load), error = self.resting, target - q
            correction = self.stiffness * error
            if (np.abs(error) <= allowed).all():
                self.load, self.known_load = load, (set_point, load + correction)
                return
            moved = np.abs(q - last_q) > STILL_SHARE * allowed
            last_q, stuck_against = q, np.where(moved, 0, stuck_against) + correction
            low, high = self.whole.arm.torque_bounds(q)
            possible = np.clip(load + correction, MOST_TORQUE * low, MOST_TORQUE * high)
            hopeless = (np.abs(stuck_against) > self.most_pull) | (possible != load + correction)
            if (np.abs(error) > allowed)[hopeless | ~self.yields].any():
                break
            torques = np.linspace(load, load + correction, LOADING_STEPS)
            yield from self.sender.start(holding(set_point, torques), STEP)
        joint = int((np.abs(error) / allowed).argmax())
        raise Blocked(
            f"{self.log.names[joint]} stays {abs(error[joint]):.2g} from its start {WITHIN}"
        )

    def until_still(self) -> Generator[None, None, Array]:
        """Return the positions at which the arm has come to rest, after the last plan."""
        log, plan = self.log, self.sender.plan
        began = max(plan.end if plan else -math.inf, log.stamps[0])
        deadline = max(began, log.now) + LONGEST_SWAYING
        while True:
            if log.fresh and log.stamps[-1] > began + STILL_TIME:
                edges = log.stamps[-1] - np.linspace(STILL_TIME, 0, 4)
                means = np.array(list(map(log.mean_positions, edges[:-1], edges[1:])))
                sway = np.ptp(means, axis=0)
                if sway.max() < STILL_SHARE * self.settings.start_tolerance:
                    return means[-1]
                if log.now > deadline:
                    raise Blocked(f"{log.names[sway.argmax()]} does not come to rest {WITHIN}")
            yield

    def watch(self, slack: Array | float = 0.0) -> Iterator[None]:
        """Until the plan is over. An arm may stay as far from it, or past a limit, as it is now."""
        log, limits = self.log, self.whole.robot.limits
        allowed = self.tolerance + slack + np.abs(self.lag())
        lower = np.minimum(limits.lower, log.states[-1][: self.n] - LIMIT_SLACK)
        upper = np.maximum(limits.upper, log.states[-1][: self.n] + LIMIT_SLACK)
        limits = replace(limits, lower=lower, upper=upper)
        while self.sender.under_way:
            if (passed := limits.joints_passed(log.states[-1])).any():
                raise Fault(f"{log.names[passed.argmax()]} passed a limit between two rollouts")
            self.require_within(allowed)
            yield

    def require_within(self, allowed: Array) -> None:
        if (shares := np.abs(self.lag()) / allowed).max() > 1:
            raise Blocked(f"{self.log.names[shares.argmax()]} does not follow its set-points")

    def lag(self) -> Array:
        """How far each joint is from where its set-point has lately been."""
        plan, stamp, q = self.sender.plan, self.log.stamps[-1], self.log.states[-1][: self.n]
        assert plan
        since = stamp - LONGEST_LAG[self.settings.interface]
        return plan.distance(plan.set_points.x[:, : self.n], q, since, stamp)

    def _take_over(self, report: Report, q: Array) -> None:
        """Go on with the very torque that holds the arm. What the servo adds to it is the load."""
        if report.efforts is None or not self.yields.any():
            set_point = self.log.angles.nearest(report.set_points, q)
            self.sender.assume(set_point, np.zeros(self.n))
            return
        torque = report.efforts - self.sender.gravity(q)
        if not self.sender.parameters.is_the_servo:
            torque = torque + self.stiffness * report.errors
        self.sender.assume(np.where(self.yields, q, q + report.errors), torque)
