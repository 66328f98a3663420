"""Feel the way slowly, learn where things are, and only then move at the task's pace."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...config.task import MAX_STEPS
from ...control.touching import force_misses
from ...model import DataSet
from ...model.servo import identify_servo
from ...planning import NoSoundPlan
from ...planning.guess import standing
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...safety.violations import passed_at_samples
from ..learner import Learner
from ..memory.settings import MemorySettings
from ..servo.proposal import Proposer
from . import reasons
from .course import Course
from .experience import Attempt, Experience
from .impacts import blind_slowdown, next_slowdown
from .pace import Pace
from .proposal import ContactProposer
from .surroundings import MOST_DEPTH, Surroundings
from .timing import Timing
from .touch import Touch

BANDWIDTH = 30.0  # rad/s up to which a rollout corrects the next; impacts lie above it
PATIENCE = 3  # checks in a row that gain nothing, or one if it meets the tolerances
LEAST_GAIN = 0.2  # of the cost, which varies by about so much from one rollout to the next
NEAR, MOST_ASIDE = 0.01, 0.3  # m, and a share of the way: together, how far off a wall may lead
WELL_WITHIN = 0.6  # of each tolerance


class ContactLearner(Learner):
    """Slowed rollouts explore. Those at the task's own pace check a policy."""

    Settings = MemorySettings
    settings: MemorySettings
    default_rollouts = 10
    most_replays = 2

    def __init__(self, problem: Problem, settings: MemorySettings) -> None:
        super().__init__(problem, settings)
        self.memory, self.experience = DataSet(), Experience(problem)
        self.touches: list[Touch] = []  # of its attempts, but for one in the air
        self.in_the_air = False  # the next rollout
        self.best_cost = np.inf  # of a check
        self.idle_checks = 0  # in a row

    @cached_property
    def proposer(self) -> ContactProposer:
        """At first it knows nothing of the surroundings."""
        problem = self.problem
        model = identify_servo(problem.arm, self.memory, self.settings.urdf_prior)
        try:
            course = Course.planned(problem, model)
        except NoSoundPlan as reason:
            course, self.gave_up = Course(problem, standing(problem.task).x), str(reason)
        return ContactProposer(course, Proposer(problem, model), Surroundings.fitted(course, []))

    @cached_property
    def pace(self) -> Pace:
        problem, policy = self.problem, self.proposer.policy(slowdown=1)
        inertia = self.proposer.alone.model.arm.mass_matrix(policy.x_ref[:, : problem.robot.n])
        slowdown = blind_slowdown(problem, policy, inertia)
        if slowdown * problem.steps > MAX_STEPS:
            self.gave_up = reasons.TOO_LONG.format(seconds=slowdown * problem.steps * problem.dt)
        return Pace(problem, 1 if self.gave_up else slowdown)

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.proposer.course)

    @property
    def policy(self) -> Policy:
        """The session checks this one when its rollouts run out, so it must be safe by then."""
        if self._explores:
            self.gave_up = self.gave_up or reasons.OUT_OF_ROLLOUTS
        return self._next_policy()

    def remember(self, x: Array, u: Array, dt: float) -> None:
        self.memory = self.memory.remembering(x, u, dt)

    def without_contact(self) -> DataSet:
        return self.memory.adding(*self.experience.records())

    def ask(self, remaining: int) -> Trials:
        trials = Trials.checking(self._next_policy(), self.problem.start)
        return replace(trials, exploring=np.array([self._explores]))

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        rehearsed = self.in_the_air
        if not self._learn_from(trials, rollouts) or rehearsed:
            return
        course, touch, experience = self.proposer.course, self.touches[-1], self.experience
        allowed = next_slowdown(self.problem, experience.attempts[-1], experience.estimates[-1])
        self.pace.completed(course, self.touches, allowed)
        self.gave_up, self.withdraws = self.pace.hopeless, self.pace.grazes
        if not self._explores and not trials.exploring[0]:
            self._judge(trials, rollouts)
        # Without a sensor, only a rollout in the air tells the joints' friction from the press.
        unsensed = bool(self.problem.task.contact.presses) and not experience.attempts[-1].sensed
        first = not any(each.in_the_air for each in experience.attempts)
        self.in_the_air = unsensed and first and self.pace.slowdown < touch.slowdown

    def turned_back(self, trials: Trials, rollouts: Rollouts) -> None:
        self.converged = False
        if self._learn_from(trials, rollouts):
            self.pace.turned_back(self.touches)
            missed = self.experience.sensor_missed_the_block()
            self.gave_up = reasons.WRONG_SENSOR if missed else self.pace.hopeless

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        if refuted and self.idle_checks < PATIENCE and not self._explores:
            self.best_cost = np.inf  # the first was lucky
            self.tell(trials, rollouts)
            self.converged = False

    def shortfall(self, policy: Policy) -> str:
        problem, contact = self.problem, self.problem.task.contact
        if not all(miss.met for miss in problem.misses(policy.x_ref)):
            tool = problem.kinematics.position(policy.x_ref[:, : problem.robot.n])
            offsets = tool - self.proposer.course.tool
            aside = offsets - np.outer(offsets @ contact.direction, contact.direction)
            if all(miss.met for miss in problem.misses(self.proposer.course.slowed(1).x)):
                distance = 1e3 * np.linalg.norm(aside, axis=1).max()
                return reasons.HELD_ASIDE.format(
                    distance=distance, place=tool[-1].round(4).tolist()
                )
        return self._unconfirmable(policy)

    def _unconfirmable(self, policy: Policy) -> str:
        """Why even a flawless press would not be known to be within its tolerance, if so."""
        assert policy.expected_force is not None
        assert policy.force_uncertainty is not None
        contact = self.problem.task.contact
        if not any(each.sensed for each in self.experience.attempts):
            for miss in contact.force_misses(policy.expected_force, policy.force_uncertainty):
                if not miss.met:
                    return reasons.NOT_SENSED.format(uncertainty=miss.error)
        return ""

    @property
    def _explores(self) -> bool:
        return self.pace.slowdown > 1 or self.in_the_air

    def _next_policy(self) -> Policy:
        slowdown, probing = self.pace.slowdown, self.pace.probing
        policy = self.proposer.policy(slowdown, in_the_air=self.in_the_air, probing=probing)
        if probing and passed_at_samples(self.problem.arm, policy.x_ref[::slowdown]):
            policy = self.proposer.policy(slowdown)  # a limit or an obstacle leaves no room aside
        if np.abs(self.proposer.surroundings.surface).max() > MOST_DEPTH:
            self.gave_up = self.gave_up or reasons.NO_SURFACE
        aside = np.linalg.norm(self.proposer.surroundings.sideways, axis=1).max()
        if aside > NEAR + MOST_ASIDE * self.proposer.course.length:
            self.gave_up = self.gave_up or reasons.FAR_ASIDE.format(distance=1e3 * aside)
        if passed_at_samples(self.problem.arm, policy.x_ref[::slowdown]):
            self.gave_up = self.gave_up or reasons.OUT_OF_BOUNDS
        return policy

    def _learn_from(self, trials: Trials, rollouts: Rollouts) -> bool:
        """Fit the arm and its surroundings anew. Say whether the session can go on."""
        problem, course, experience = self.problem, self.proposer.course, self.experience
        attempt = Attempt.of(
            course, trials, rollouts, in_the_air=self.in_the_air, probing=self.pace.probing
        )
        self.in_the_air = False
        if attempt is None:
            self.gave_up = reasons.AT_ONCE
            return False
        experience.add(attempt)
        if experience.sensor_disagrees():
            self.gave_up = reasons.WRONG_SENSOR
            return False
        self.touches = self._touches(course)
        self.timing.revise(self.touches)
        if self.timing.course is not course:
            course = self.timing.course
            self.touches = self._touches(course)
        on_course = [touch for touch in self.touches if not touch.probing]
        data = self.without_contact()
        model = identify_servo(problem.arm, data, self.settings.urdf_prior)
        alone = Proposer(problem, model, [r for r in data.records if not r.session], BANDWIDTH)
        self.proposer = ContactProposer(
            course, alone, Surroundings.fitted(course, on_course), on_course
        )
        return True

    def _touches(self, course: Course) -> list[Touch]:
        felt = zip(self.experience.attempts, self.experience.estimates, strict=True)
        return [Touch.of(course, each, force) for each, force in felt if not each.in_the_air]

    def _judge(self, trials: Trials, rollouts: Rollouts) -> None:
        cost = float(rollouts.costs[0])
        self.idle_checks = 0 if cost < (1 - LEAST_GAIN) * self.best_cost else self.idle_checks + 1
        self.best_cost = min(self.best_cost, cost)
        if self._unconfirmable(trials.policy(0)):  # no rollout will cure that, so it is left aside
            assert trials.force_uncertainty is not None
            trials = replace(trials, force_uncertainty=0 * trials.force_uncertainty)
        misses = self.problem.misses(rollouts.x[0]) + force_misses(self.problem, trials, rollouts)
        worst = max(miss.error / miss.tolerance for miss in misses)
        # A graze is too brief to be sure of, so near walls it goes on until the cost rests.
        flawless = worst <= WELL_WITHIN and not any(t.wall.any() for t in self.proposer.touches)
        self.converged = flawless or self.idle_checks >= (1 if worst <= 1 else PATIENCE)
