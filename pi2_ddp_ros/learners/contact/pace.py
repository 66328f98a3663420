"""How fast the next rollout may be: no faster than the last has shown to be safe."""

import numpy as np

from ...problem import Problem
from ...safety.set_points import rigid_torques
from . import reasons
from .course import Course
from .touch import Touch

PATIENCE = 3  # rollouts that get no further, since the last that did
SEEN = 0.8  # of the way, and of a press's time, that a slow rollout must have felt
EARLY = 0.008  # m before the first contact, from which the tool is to be slow
EASY = 0.5  # of each limit, which a hurried approach must stay under


class Pace:
    def __init__(self, problem: Problem, blind: int) -> None:
        """`blind` is the slowdown that is safe whatever is in the way."""
        self.problem, self.blind = problem, blind
        self.slowdown = blind  # of the next rollout
        self.timed = not problem.task.contact.untimed  # whether the course keeps its timing
        self.setbacks = 0
        self.obstacle = ""  # what the last of them was

    @property
    def hopeless(self) -> str:
        """Why the task's own pace will not be reached, once that is plain."""
        return self.obstacle if self.setbacks >= PATIENCE else ""

    def turned_back(self, touch: Touch) -> None:
        self.slowdown, self.setbacks, self.obstacle = self.blind, self.setbacks + 1, _blocked(touch)

    def completed(self, course: Course, touch: Touch, slowdown: int) -> None:
        """`slowdown` is what the rollout's impacts allow."""
        if unfinished := self._unfinished(course, touch):
            slowdown = max(slowdown, touch.slowdown)
        self.slowdown = min(slowdown, self.blind)
        if self.slowdown >= max(touch.slowdown, 2):
            self.setbacks += 1
            self.obstacle = unfinished or reasons.TOO_FAST.format(slowdown=slowdown)
        elif self.slowdown < touch.slowdown:
            self.setbacks = max(self.setbacks - 1, 0)

    def retimed(self, course: Course, touch: Touch) -> Course:
        """Slow from the first contact on, if the task leaves the timing open."""
        if self.timed or touch.entry is None:
            return course
        self.timed, gentle = True, course.gentle_from(touch.entry - EARLY)
        if gentle is None:
            return course
        problem, x = self.problem, gentle.slowed(1).x
        limits = problem.robot.limits
        speeds = np.abs(x[:, problem.robot.n :]) / limits.velocity
        torques = np.abs(rigid_torques(problem.arm, problem.dt, x)) / limits.effort
        shares = speeds, torques, limits.acceleration_shares(x, problem.dt)
        return gentle if max(map(np.max, shares)) < EASY else course

    def _unfinished(self, course: Course, touch: Touch) -> str:
        """Why a rollout has not felt all that a faster one would meet, if it has not."""
        pressed = self.problem.task.contact.presses_fully(touch.places.times)
        if pressed.any() and np.mean(touch.pressing[pressed] > 0) < SEEN:
            return reasons.NO_SURFACE
        if not pressed[-1] and touch.behind[-1] > (1 - SEEN) * course.length:
            return _blocked(touch)
        return ""


def _blocked(touch: Touch) -> str:
    return reasons.BLOCKED.format(place=touch.tool[-1].round(3).tolist())
