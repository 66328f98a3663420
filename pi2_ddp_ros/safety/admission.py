"""The checks that a policy must pass before it is executed, whoever sent it."""

from dataclasses import replace

import numpy as np

from ..policy import Array, SetPoints, Trials
from ..problem import Problem
from .set_points import ending_at_rest

START_SLACK = 0.1  # rad or m between the reference's first position and the arm's
START_SPEED = 0.5  # rad/s or m/s
SLACK = 0.02  # rad or m past a limit or a clearance, which is left to the guard
RATING_SLACK = 1.1  # times a velocity or acceleration limit, likewise
ROUNDING = 1e-6  # of a limit
LARGEST_NUMBER = 1e100  # products of two stay finite


def admit(problem: Problem, trial: Trials, *, resettable: bool) -> None:
    """Raise ValueError unless this batch of one fits the problem and starts where the arm will."""
    n, m, steps = problem.robot.n, problem.robot.m, problem.steps
    if (problem.task.shortest or problem.task.touches) and np.ndim(trial.u_ff) == 3:
        steps = problem.task.lasting(trial.u_ff.shape[1]).steps  # raises if it cannot last so long
    shapes = {
        "x_ref": (steps + 1, 2 * n),
        "u_ff": (steps, m),
        "gains": (steps, m, 2 * n),
        "start": (2 * n,),
    }
    interface = problem.arm.interface
    if interface.has_servo != (trial.set_points is not None):
        found = "torques alone" if interface.has_servo else "set-points"
        raise ValueError(f"control.interface is {interface.kind}, but it has {found}")
    if interface.has_servo:
        shapes |= {"set_points": (steps + 1, 2 * n), "path_tolerance": (steps + 1, n)}
    if trial.holding_torque is not None:
        shapes["holding_torque"] = (m,)
    if problem.task.touches != (trial.expected_force is not None):
        found = "without" if problem.task.touches else "with"
        raise ValueError(f"it was learned {found} robot.force_limit, unlike this task")
    if problem.task.touches:
        shapes |= {"expected_force": (steps + 1, 3), "force_uncertainty": (steps + 1,)}
    for name, shape in shapes.items():
        values = getattr(trial, name)
        if np.shape(values) != (1, *shape):
            raise ValueError(f"expected {name} of shape {shape}, found {np.shape(values)[1:]}")
        if not (np.abs(values) < LARGEST_NUMBER).all():
            raise ValueError(f"expected finite numbers in {name}")
    if resettable:
        return
    problem = problem.starting(trial.start[0], steps)
    if not np.allclose(trial.start[0], problem.start):
        raise ValueError("it starts elsewhere than at task.start, and this arm cannot be reset")
    first = trial.x_ref[0, 0]
    if (np.abs(first - problem.start) > np.repeat([START_SLACK, START_SPEED], n)).any():
        raise ValueError(
            f"expected it to start at rest at task.start {problem.start[:n].round(3).tolist()}, "
            f"found positions {first[:n].round(3).tolist()} at speeds {first[n:].round(3).tolist()}"
        )
    _require_inside(problem, trial.x_ref[0])
    if trial.set_points is None:
        _require_gradual(problem, trial.x_ref[0], "it passes", RATING_SLACK)
    else:
        _require_followable(problem, SetPoints(trial.set_points[0], trial.u_ff[0]))


def admit_saved(problem: Problem, trial: Trials) -> None:
    """The same for a policy that was learned earlier, perhaps within other limits or obstacles."""
    admit(problem, trial, resettable=False)
    if problem.arm.interface.has_servo:  # no guard would take up the slack
        _require_clear(problem, trial.x_ref[0], slack=0.0)


def _require_followable(problem: Problem, set_points: SetPoints) -> None:
    """No guard stands behind a servo, so its set-points get no slack at the joints' limits."""
    n, limits = problem.robot.n, problem.robot.limits
    if (np.abs(set_points.x[0] - problem.start) > np.repeat([START_SLACK, START_SPEED], n)).any():
        raise ValueError("its first set-point is not at rest at task.start")
    x = ending_at_rest(problem.arm, problem.dt, set_points).x
    mean_speeds = np.hstack([x[1:, :n], np.diff(x[:, :n], axis=0) / problem.dt])
    if (passed := limits.passed(x[1:]) | limits.passed(mean_speeds)).any():
        raise ValueError(
            f"its set-points pass a position or velocity limit at step {passed.argmax()}"
        )
    # The positions alone decide a position arm's acceleration, whatever the velocities say.
    for states in x, mean_speeds:
        _require_gradual(problem, states, "its set-points pass", 1 + ROUNDING)
    _require_inside(problem, x)


def _require_gradual(problem: Problem, x: Array, subject: str, most: float) -> None:
    shares = problem.robot.limits.acceleration_shares(x, problem.dt)
    if shares.max(initial=0) > most:
        step, joint = np.unravel_index(shares.argmax(), shares.shape)
        raise ValueError(
            f"{subject} the acceleration limit of {problem.robot.joint_names[joint]} at step "
            f"{step}, by {shares.max() - 1:.0%}"
        )


def _require_inside(problem: Problem, x_ref: Array) -> None:
    """The guard is the last resort, so a plan that plainly counts on it is not run."""
    limits = problem.robot.limits
    wider = replace(
        limits,
        lower=limits.lower - SLACK,
        upper=limits.upper + SLACK,
        velocity=RATING_SLACK * limits.velocity,
    )
    if (passed := wider.passed(x_ref)).any():
        raise ValueError(f"it passes a position or velocity limit at step {passed.argmax()}")
    _require_clear(problem, x_ref, SLACK)


def _require_clear(problem: Problem, x: Array, slack: float) -> None:
    for clearance in problem.arm.clearances:
        distances = clearance.distances(x[:, : problem.robot.n])
        if (touches := (distances < -slack).any(axis=1)).any():
            raise ValueError(f"it does not keep {clearance.name} at step {touches.argmax()}")


def preview(problem: Problem, trial: Trials) -> str:
    """What the rollout is planned to do, in one line for the operator."""
    robot = problem.robot
    q, dq = np.split(trial.x_ref[0], 2, axis=-1)
    speed = (np.abs(dq) / robot.limits.velocity).max()
    torque = (np.abs(trial.u_ff[0]) / robot.limits.effort).max()
    return (
        f"{trial.u_ff.shape[1] * problem.dt:g} s from {q[0].round(3).tolist()} to "
        f"{q[-1].round(3).tolist()}, at up to {speed:.0%} of a velocity limit and, "
        f"before feedback and gravity, {torque:.0%} of an effort limit"
    )
