"""A jammed tool winds the servo up, and is flung on when it slips free."""

import numpy as np

from ..model.servo.contact import UNLOADED_WAY
from ..policy import Array
from ..problem import Problem
from ..robot.collision.shapes import unit
from ..robot.compliance import graze_peak, tool_mobility, tool_stiffness

FORGIVEN = 0.25  # of the way: a lag that grows more slowly comes from a load, and not from a jam
OVERTAKING = 0.002  # m/s faster than its reference, which is more than the encoders' steps
WEDGING = 0.8  # of the push: with less force across the way, no wall is there to graze
JAMMED_FORCE = 0.45  # of the limit. A wedge exerts up to half as much again as the servo shows


class WindUp:
    """Give it the joints' positions (n,) at each step of a reference (T+1, n)."""

    def __init__(self, problem: Problem, reference: Array) -> None:
        self.problem, self.aims = problem, problem.kinematics.position(reference)
        self.places: list[Array] = []
        self.lag = 0.0  # m, that the tool has lost where it was held up

    def may_snap(self, q: Array, force: Array) -> bool:
        """Whether the tool, which exerts a force (3,), is about to be flung out of a jam."""
        step = len(self.places)
        self.places.append(self.problem.kinematics.position(q))
        if np.linalg.norm(self.places[-1] - self.places[0]) < UNLOADED_WAY:
            return False  # it takes up the joints' friction, and any load that it holds
        meant = self.aims[step] - self.aims[step - 1]
        along = unit(meant)
        lost = (meant - (self.places[-1] - self.places[-2])) @ along
        self.lag = max(self.lag + lost - FORGIVEN * np.linalg.norm(meant), 0.0)
        overtakes = -lost / self.problem.dt > OVERTAKING
        wedged = np.linalg.norm(np.cross(force, along)) > WEDGING * (force @ along)
        strained = np.linalg.norm(force) > JAMMED_FORCE * self.problem.task.contact.force_limit
        return bool(wedged and (overtakes or strained)) and self._too_fast(q, along)

    def _too_fast(self, q: Array, along: Array) -> bool:
        """The spring can drive the tool up to the speed at which the damper takes all its force."""
        problem, servo = self.problem, self.problem.arm.interface
        assert servo.stiffness is not None
        assert servo.damping is not None
        jacobian, _ = problem.kinematics.jacobian(q)
        stiffness = along @ tool_stiffness(jacobian, servo.stiffness) @ along
        damping = along @ tool_stiffness(jacobian, np.maximum(servo.damping, 1e-6)) @ along
        velocity = self.lag * stiffness / damping * along
        mobility = tool_mobility(jacobian, problem.robot.mass_matrix(q))
        return bool(graze_peak(mobility, velocity) > problem.task.contact.force_limit)
