"""How fast the next rollout may be: no faster than the earlier ones have shown to be safe."""

import math
from collections.abc import Sequence

import numpy as np

from ...problem import Problem
from . import reasons
from .course import Course
from .grazes import graze_slowdown, may_hide_walls
from .impacts import MOST_SPEED_UP
from .touch import Touch

PATIENCE = 3  # rollouts that get no further, since the last that did
SEEN = 0.8  # of the way, and of a press's time, that a slow rollout must have felt
FURTHER = 0.001  # m, by which a rollout that turns back must outdo all others to be no setback
SPARE_TIME = 1.2  # times the duration that would just do, since the next session feels anew


class Pace:
    def __init__(self, problem: Problem, blind: int) -> None:
        """`blind` is the slowdown that is safe whatever is in the way."""
        self.problem, self.blind = problem, blind
        self.slowdown = blind  # of the next rollout
        self.probing = False  # the next rollout feels for walls beside the course
        self.probed = bool(problem.task.contact.presses)  # a press has found what it is to touch
        self.grazes = False  # the task's pace is refused, even if it has run
        self.setbacks = 0
        self.obstacle = ""  # what the last of them was

    @property
    def hopeless(self) -> str:
        """Why the task's own pace will not be reached, once that is plain."""
        return self.obstacle if self.setbacks >= PATIENCE else ""

    def turned_back(self, touches: Sequence[Touch]) -> None:
        self.slowdown, self.probing = self.blind, False
        if touches[-1].probing:  # it has found its wall
            return
        *earlier, last = (touch.progress.max() for touch in touches)
        self.obstacle = _blocked(touches[-1])
        self.setbacks += not earlier or last < max(earlier) + FURTHER

    def completed(self, course: Course, touches: Sequence[Touch], by_impacts: float) -> None:
        """`by_impacts` is the slowdown that those of the last rollout allow."""
        touch, by_grazes = touches[-1], graze_slowdown(course, touches)
        unfinished = self._unfinished(course, touch)
        if touch.probing:  # the next keeps off whatever this one struck
            unfinished, by_impacts = "", touch.slowdown / MOST_SPEED_UP
        self.probing = not (self.probed or unfinished) and may_hide_walls(touches)
        if self.probing:
            self.slowdown, self.probed = self.blind, True
            return
        needed = max(by_impacts, by_grazes)
        slowdown = max(math.ceil(needed), touch.slowdown if unfinished else 1)
        self.slowdown = min(slowdown, self.blind)
        self.grazes = by_grazes > 1 and len(touches) > 1  # it takes two to tell a wall from a guide
        if self.grazes:
            self.setbacks, self.obstacle = PATIENCE, self._too_fast(by_grazes)
        elif self.slowdown >= max(touch.slowdown, 2):
            self.setbacks, self.obstacle = self.setbacks + 1, unfinished or self._too_fast(needed)
        elif self.slowdown < touch.slowdown:
            self.setbacks = max(self.setbacks - 1, 0)

    def _too_fast(self, slowdown: float) -> str:
        seconds = SPARE_TIME * slowdown * self.problem.task.arrival * self.problem.dt
        return reasons.TOO_FAST.format(seconds=math.ceil(10 * seconds) / 10)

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
