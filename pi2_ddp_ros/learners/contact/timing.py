"""If the task leaves the timing open, the time is spent where the contact is."""

from collections.abc import Sequence

import numpy as np

from ...safety.set_points import rigid_torques
from .course import Course
from .grazes import first_wall, is_held, safe_speed
from .touch import Touch

EARLY = 0.006  # m before the first contact, from which the tool is to be slow
HURRIES = 2.6, 1.8, 1.3  # times, by which the way there is quickened: the first that is easy
EASY = 0.5  # of each limit, which a hurried approach must stay under
SLOW_TIME = 0.47  # of the duration: the slow stretch takes 0.7, at two thirds of the safe speed


class Timing:
    def __init__(self, planned: Course) -> None:
        self.planned = self.course = planned
        self.slow_from = np.inf  # m along it

    def revise(self, touches: Sequence[Touch]) -> None:
        """Only a clearly earlier contact changes it, since a new timing must be learned anew."""
        problem = self.planned.problem
        if not problem.task.contact.untimed:
            return
        if is_held(touches):
            self.course, self.slow_from = self.planned, np.inf
            return
        if (entry := self._entry(touches)) < self.slow_from - EARLY / 2:
            gentle = (self.planned.gentle_from(entry, hurry) for hurry in HURRIES)
            self.course = next((each for each in gentle if each and _is_easy(each)), self.planned)
            self.slow_from = entry

    def _entry(self, touches: Sequence[Touch]) -> float:
        planned, wall = self.planned, first_wall(touches)
        if wall is None:
            entries = (touch.entry for touch in touches if touch.entry is not None)
            return next(entries, np.inf) - EARLY
        # A wall may begin before the place where it was felt, so any time to spare goes there.
        duration = planned.problem.task.arrival * planned.problem.dt
        return min(
            wall - EARLY, planned.length - safe_speed(planned, touches, wall) * SLOW_TIME * duration
        )


def _is_easy(course: Course) -> bool:
    problem, x = course.problem, course.slowed(1).x
    limits = problem.robot.limits
    speeds = np.abs(x[:, problem.robot.n :]) / limits.velocity
    torques = np.abs(rigid_torques(problem.arm, problem.dt, x)) / limits.effort
    shares = speeds, torques, limits.acceleration_shares(x, problem.dt)
    return bool(max(map(np.max, shares)) < EASY)
