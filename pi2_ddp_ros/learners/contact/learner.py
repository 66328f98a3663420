"""Feel the way slowly, learn where things are, and only then move at the task's pace."""

from dataclasses import replace

import numpy as np

from ...config.task import MAX_STEPS
from ...control.touching import force_misses
from ...model import DataSet
from ...model.servo import identify_servo
from ...planning import NoSoundPlan
from ...planning.guess import standing
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...safety.set_points import rigid_torques
from ...safety.violations import passed_at_samples
from ..learner import Learner
from ..memory.settings import MemorySettings
from ..servo.proposal import Proposer
from .course import Course
from .experience import Attempt, Experience
from .impacts import blind_slowdown, next_slowdown
from .proposal import ContactProposer
from .surroundings import Surroundings
from .touch import Touch

BANDWIDTH = 30.0  # rad/s up to which a rollout corrects the next; impacts lie above it
PATIENCE = 3  # rollouts in a row that get no further
LEAST_GAIN = 0.3  # of the cost, which varies by about so much from one rollout to the next
NEAR_ENOUGH = 0.6  # of each tolerance
SEEN = 0.8  # of the way, and of a press's time, that a slow rollout must have felt
EARLY = 0.005  # m before the first contact, from which the tool is slow
EASY = 0.5  # of each limit, which a hurried approach must stay under
DOUBT_DEVIATIONS = 1.5
MOST_DEPTH = 0.06  # m beyond the course, to which a press seeks its surface

AT_ONCE = (
    "the tool's force neared robot.force_limit as soon as it set out. Check that it presses on "
    "nothing at the start, and that the URDF has the tool's weight"
)
BLOCKED = (
    "the tool cannot get past {place} m within robot.force_limit, and nothing that it feels there "
    "shows a way round. Check the place in the task, or raise the limit"
)
NO_SURFACE = (
    f"the tool finds no surface to press on within {1e3 * MOST_DEPTH:g} mm of its path. "
    "Check the path, and the direction of the force: it is the one that the tool exerts"
)
TOO_FAST = (
    "at the task's pace the tool would strike something harder than robot.force_limit allows. "
    "Make task.duration {slowdown} times as long, or raise the limit"
)
TOO_LONG = (
    "feeling the way within robot.force_limit would take {seconds:.0f} s, which is more than "
    f"{MAX_STEPS} steps. Start nearer to the contact, or raise the limit or task.dt"
)
OUT_OF_ROLLOUTS = (
    "the rollouts ran out while the tool was still feeling its way; raise learner.max_rollouts"
)
OUT_OF_BOUNDS = (
    "following what the tool touches would pass a joint's limit, the floor or an obstacle. "
    "Do not list as an obstacle what it is meant to touch"
)
WRONG_SENSOR = (
    "the force sensor does not show the force that the joints feel. Check its sign and its frame: "
    "plant.force() is what the tool exerts, in the base's frame, and a topic's is set by "
    "control.wrench_sign"
)


class ContactLearner(Learner):
    """Slowed rollouts explore. Those at the task's own pace check a policy."""

    Settings = MemorySettings
    settings: MemorySettings
    default_rollouts = 8

    def __init__(self, problem: Problem, settings: MemorySettings) -> None:
        super().__init__(problem, settings)
        self.memory, self.experience = DataSet(), Experience(problem)
        self.course: Course | None = None
        self.blind = self.slowdown = 1  # that is safe whatever is in the way, and the next one
        self.timed = not problem.task.contact.untimed  # whether the course keeps its timing
        self.in_the_air = False  # the next rollout
        self.best_cost = np.inf  # of a check
        self.idle = 0  # rollouts in a row that got no further
        self.latest: Policy | None = None

    @property
    def policy(self) -> Policy:
        """The session checks this one when its rollouts run out, so it must be safe."""
        policy = self._next_policy()
        if self.slowdown > 1 or self.in_the_air:
            self.gave_up = self.gave_up or OUT_OF_ROLLOUTS
        return policy

    def remember(self, x: Array, u: Array, dt: float) -> None:
        self.memory = self.memory.remembering(x, u, dt)

    def without_contact(self) -> DataSet:
        return self.memory.adding(*self.experience.records())

    def ask(self, remaining: int) -> Trials:
        trials = Trials.checking(self._next_policy(), self.problem.start)
        return replace(trials, exploring=np.array([self.slowdown > 1 or self.in_the_air]))

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        if not self._learn_from(trials, rollouts):
            return
        if not trials.exploring[0]:
            self._judge(trials, rollouts)
        self._choose_the_pace()
        self._propose()

    def turned_back(self, trials: Trials, rollouts: Rollouts) -> None:
        self.converged = False
        if self._learn_from(trials, rollouts):
            self.idle, self.slowdown, self.in_the_air = self.idle + 1, self.blind, False
            if self.idle >= PATIENCE:
                self.gave_up = self._blocked()
            self._propose()

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        if refuted and self.idle < PATIENCE:
            self.best_cost = np.inf  # the first was lucky
            self.tell(trials, rollouts)
            self.converged = False

    def diagnostics(self) -> dict[str, float]:
        return {"slowdown": self.slowdown}

    def _next_policy(self) -> Policy:
        if self.latest is None:
            self._begin()
        assert self.latest is not None
        return self.latest

    def _begin(self) -> None:
        problem = self.problem
        model = identify_servo(problem.arm, self.memory, self.settings.urdf_prior)
        try:
            self.course = Course.planned(problem, model)
        except NoSoundPlan as reason:
            self.course, self.gave_up = Course(problem, standing(problem.task).x), str(reason)
        surroundings = Surroundings.fitted(self.course, [])
        self.proposer = ContactProposer(self.course, Proposer(problem, model), surroundings)
        policy = self.proposer.policy(slowdown=1)
        inertia = model.arm.mass_matrix(policy.x_ref[:, : problem.robot.n])
        self.blind = self.slowdown = blind_slowdown(problem, policy, inertia)
        if self.blind * problem.steps > MAX_STEPS:
            self.gave_up = TOO_LONG.format(seconds=self.blind * problem.steps * problem.dt)
            self.slowdown = 1
        self._propose()

    def _learn_from(self, trials: Trials, rollouts: Rollouts) -> bool:
        """Fit the arm and its surroundings anew. Say whether the session can go on."""
        problem, course, experience = self.problem, self.course, self.experience
        assert course
        if (attempt := Attempt.of(course, trials, rollouts, in_the_air=self.in_the_air)) is None:
            self.gave_up = AT_ONCE
            return False
        experience.add(attempt)
        if experience.sensor_disagrees():
            self.gave_up = WRONG_SENSOR
            return False
        data = self.without_contact()
        model = identify_servo(problem.arm, data, self.settings.urdf_prior)
        own = [record for record in data.records if not record.session]
        self.course = course = self._retimed(Touch.of(course, attempt, experience.estimates[-1]))
        touches, loaded, doubt = [], None, None
        for each, estimate in zip(experience.attempts, experience.estimates, strict=True):
            if not each.in_the_air:
                touches.append(Touch.of(course, each, estimate))
                if len(estimate.force) == each.slowdown * problem.steps:
                    loaded = touches[-1]
                    doubt = DOUBT_DEVIATIONS * estimate.std(problem.task.contact.direction)
        surroundings = Surroundings.fitted(course, touches)
        alone = Proposer(problem, model, own, BANDWIDTH)
        self.proposer = ContactProposer(course, alone, surroundings, touches, loaded, doubt)
        return True

    def _retimed(self, touch: Touch) -> Course:
        """Slow from the first contact on, if the task leaves the timing open."""
        assert self.course
        if self.timed or touch.entry is None:
            return self.course
        self.timed, gentle = True, self.course.gentle_from(touch.entry - EARLY)
        if gentle is None:
            return self.course
        x, limits = gentle.slowed(1).x, self.problem.robot.limits
        speeds = np.abs(x[:, self.problem.robot.n :]) / limits.velocity
        torques = np.abs(rigid_torques(self.problem.arm, self.problem.dt, x)) / limits.effort
        shares = speeds, torques, limits.acceleration_shares(x, self.problem.dt)
        return gentle if max(map(np.max, shares)) < EASY else self.course

    def _judge(self, trials: Trials, rollouts: Rollouts) -> None:
        cost, touch = float(rollouts.costs[0]), self.proposer.touches[-1]
        self.idle = 0 if cost < (1 - LEAST_GAIN) * self.best_cost else self.idle + 1
        self.best_cost = min(self.best_cost, cost)
        misses = self.problem.misses(rollouts.x[0]) + force_misses(self.problem, trials, rollouts)
        well_within = all(miss.error <= NEAR_ENOUGH * miss.tolerance for miss in misses)
        self.converged = (well_within and not touch.wall.any()) or self.idle >= PATIENCE

    def _choose_the_pace(self) -> None:
        """As fast as the last rollout has shown to be safe."""
        problem, experience = self.problem, self.experience
        attempt, touch = experience.attempts[-1], self.proposer.touches[-1]
        if attempt.in_the_air:
            self.in_the_air = False
            return
        estimate, before = experience.estimates[-1], attempt.slowdown
        slowdown = next_slowdown(problem, before, estimate)
        obstacle = self._unfinished(touch)
        self.slowdown = min(max(slowdown, before) if obstacle else slowdown, self.blind)
        if before > 1:
            self.idle = 0 if self.slowdown < before else self.idle + 1
        if self.slowdown > 1 and self.idle >= PATIENCE:
            self.gave_up = obstacle or TOO_FAST.format(slowdown=self.slowdown)
        self.converged &= self.slowdown == 1
        # Without a sensor, only a rollout in the air tells the joints' friction from the press.
        rehearsed = any(each.in_the_air for each in experience.attempts)
        blind = not attempt.sensed and bool(problem.task.contact.presses)
        self.in_the_air = blind and not rehearsed and not obstacle

    def _unfinished(self, touch: Touch) -> str:
        """Why a rollout has not felt all that a faster one would meet, if it has not."""
        assert self.course
        judged = self.problem.task.contact.judged(touch.places.times)
        if judged.any() and np.mean(touch.pressing[judged] > 0) < SEEN:
            return NO_SURFACE
        if touch.behind[-1] > (1 - SEEN) * self.course.length and not judged[-1]:
            return self._blocked()
        return ""

    def _blocked(self) -> str:
        return BLOCKED.format(place=self.proposer.touches[-1].tool[-1].round(3).tolist())

    def _propose(self) -> None:
        self.latest = self.proposer.policy(self.slowdown, in_the_air=self.in_the_air)
        if np.abs(self.proposer.surroundings.surface).max() > MOST_DEPTH:
            self.gave_up = self.gave_up or NO_SURFACE
        if passed_at_samples(self.problem.arm, self.latest.x_ref[:: self.slowdown]):
            self.gave_up = self.gave_up or OUT_OF_BOUNDS
