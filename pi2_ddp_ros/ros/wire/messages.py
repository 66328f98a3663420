"""Trials and rollouts as standard messages. A malformed message raises ValueError."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, MultiArrayDimension
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ...control.jtc.driver import Message
from ...control.jtc.points import Points
from ...policy import Array, Cause, Rollouts, Trials
from ...problem import Problem
from ...safety.response import Response


class RolloutId(NamedTuple):
    """Written as `session/number` in a header's frame_id, or as an array's first label."""

    session: str
    number: int

    def __str__(self) -> str:
        return f"{self.session}/{self.number}"

    @classmethod
    def parse(cls, tag: str) -> "RolloutId":
        session, _, number = tag.partition("/")
        if not number.isdecimal():
            raise ValueError(f"expected a rollout id such as 'a1b2/0', found {tag!r}")
        return cls(session, int(number))


def tag_of(message: Any) -> str:
    if isinstance(message, Float64MultiArray):
        return message.layout.dim[0].label if message.layout.dim else ""
    return message.header.frame_id


class Parts:
    """Gathers the messages of a trial or a rollout, and delivers them once all share one id."""

    def __init__(self, count: int, deliver: Callable[..., None]) -> None:
        self.messages: list[Any] = [None] * count
        self.deliver = deliver

    def receive(self, index: int, message: Any) -> None:
        self.messages[index] = message
        tag = tag_of(message)
        if all(part is not None and tag_of(part) == tag for part in self.messages):
            whole, self.messages = self.messages, [None] * len(self.messages)
            self.deliver(tag, *whole)


def doubles(values: Array) -> array:
    return array("d", np.asarray(values, float).tobytes())


def to_array(values: Array, *labels: str) -> Float64MultiArray:
    message = Float64MultiArray(data=doubles(values))
    stride = values.size
    for label, size in zip(labels, values.shape, strict=True):
        message.layout.dim.append(MultiArrayDimension(label=label, size=size, stride=stride))
        stride //= size
    return message


def from_array(message: Float64MultiArray) -> Array:
    values = np.array(message.data)[message.layout.data_offset :]
    return values.reshape([dimension.size for dimension in message.layout.dim])


def to_state(names: Sequence[str], x: Array, tag: str = "") -> JointState:
    n = len(names)
    message = JointState(name=list(names), position=doubles(x[:n]), velocity=doubles(x[n:]))
    message.header.frame_id = tag
    return message


def from_state(message: JointState, names: Sequence[str]) -> Array:
    """The state (2n,) of these joints, whatever else the message holds and in whatever order."""
    try:
        rows = [message.name.index(name) for name in names]
        return np.array([part[i] for part in (message.position, message.velocity) for i in rows])
    except (ValueError, IndexError):
        raise ValueError(f"expected the state of {list(names)}, found {message.name}") from None


def reading(message: JointState) -> tuple[float, Sequence[str], Sequence[float], Sequence[float]]:
    """The stamp in seconds, the names, the positions and the velocities, as they are."""
    return seconds(message.header.stamp), message.name, message.position, message.velocity


def to_trajectory(problem: Problem, x: Array, u: Array, tag: str = "") -> JointTrajectory:
    """States (N+1, 2n) and torques (N, m). The effort is 0 at the end and without a motor."""
    robot = problem.robot
    effort = np.zeros((len(x), robot.n))
    effort[:-1, robot.motors] = u
    points = Points(x[:, : robot.n], x[:, robot.n :], effort)
    return to_joint_trajectory(
        Message(robot.joint_names, 0, problem.dt * np.arange(len(x)), points), tag
    )


def to_joint_trajectory(trajectory: Message, tag: str = "") -> JointTrajectory:
    message = JointTrajectory(joint_names=list(trajectory.joints))
    stamp, message.header.frame_id = message.header.stamp, tag
    stamp.sec, stamp.nanosec = divmod(round(trajectory.stamp * 1e9), 10**9)
    positions, velocities, efforts = trajectory.points
    for j, time in enumerate(trajectory.times.tolist()):
        sec, nanosec = divmod(round(time * 1e9), 10**9)
        point = JointTrajectoryPoint(
            positions=doubles(positions[j]),
            velocities=doubles(velocities[j]),
            effort=[] if efforts is None else doubles(efforts[j]),
            time_from_start=Duration(sec=sec, nanosec=nanosec),
        )
        message.points.append(point)
    return message


def from_joint_trajectory(message: JointTrajectory) -> Message:
    """Every point needs positions and velocities, and all or none of them efforts."""
    n, points = len(message.joint_names), message.points
    fields = ["positions", "velocities", *(["effort"] if points and points[0].effort else [])]
    if not points or any(len(getattr(point, name)) != n for point in points for name in fields):
        raise ValueError(f"expected points with {n} {' and '.join(fields)} each")
    arrays = (np.array([getattr(point, name) for point in points]) for name in fields)
    times = np.array([seconds(point.time_from_start) for point in points])
    return Message(message.joint_names, seconds(message.header.stamp), times, Points(*arrays))


def seconds(time: Any) -> float:
    """Of a Time or a Duration."""
    return time.sec + time.nanosec * 1e-9


def from_trajectory(problem: Problem, message: JointTrajectory) -> tuple[Array, Array]:
    robot, points = problem.robot, message.points
    if tuple(message.joint_names) != robot.joint_names:
        raise ValueError(f"expected joints {list(robot.joint_names)}, found {message.joint_names}")
    steps = problem.task.lasting(len(points) - 1).steps  # raises if the task cannot last so long
    dt = seconds(points[-1].time_from_start) / steps
    if abs(dt - problem.dt) > 1e-8:
        raise ValueError(f"expected a step of {problem.dt:g} s, found {dt:g} s")
    rows = [(point.positions, point.velocities, point.effort) for point in points]
    if any(len(part) != robot.n for row in rows for part in row):
        raise ValueError(f"expected {robot.n} positions, velocities and efforts at every point")
    table = np.array(rows)
    return table[:, :2].reshape(len(points), -1), table[:-1, 2][:, robot.motors].copy()


def to_trial(problem: Problem, trial: Trials, tag: str) -> tuple[Any, ...]:
    """A batch of one as the messages of topics.trial().

    What the session adds stands before the gains, in the array's `data_offset`: 1 if the trial
    commissions the arm and 0 if not, then the response if there is one. The holding torque
    stands likewise before the set-points.
    """
    gains = to_array(trial.gains, tag, "step", "motor", "state")
    if trial.commissioning or trial.response:
        notes = np.r_[trial.commissioning, trial.response.vector() if trial.response else []]
        _prefix(gains, notes)
    parts = (
        to_trajectory(problem, trial.x_ref[0], trial.u_ff[0], tag),
        gains,
        to_state(problem.robot.joint_names, trial.start[0], tag),
    )
    if trial.set_points is None or trial.path_tolerance is None:
        return parts
    columns, label = [trial.set_points, trial.path_tolerance], "positions,velocities,tolerances"
    if trial.expected_force is not None and trial.force_uncertainty is not None:
        columns, label = (
            [*columns, trial.expected_force, trial.force_uncertainty],
            f"{label},force,uncertainty",
        )
    set_points = to_array(np.dstack(columns), tag, "step", label)
    if trial.holding_torque is not None:
        _prefix(set_points, trial.holding_torque[0])
    return (*parts, set_points)


def _prefix(message: Float64MultiArray, notes: Array) -> None:
    message.data, message.layout.data_offset = doubles(notes) + message.data, len(notes)


def from_trial(
    problem: Problem,
    reference: JointTrajectory,
    gains: Float64MultiArray,
    start: JointState,
    set_points: Float64MultiArray | None = None,
) -> Trials:
    x_ref, u_ff = from_trajectory(problem, reference)
    state = from_state(start, problem.robot.joint_names)
    notes = np.array(gains.data[: gains.layout.data_offset])
    response = Response.of(notes[1:], problem.robot.n, problem.robot.m) if len(notes) > 1 else None
    arrays = x_ref[None], u_ff[None], from_array(gains), state[None], np.ones(1, bool)
    trial = Trials(*arrays, response, commissioning=bool(notes[:1].any()))
    if set_points is None:
        return trial
    n = problem.robot.n
    x, tolerance, contact = np.split(from_array(set_points), [2 * n, 3 * n], axis=-1)
    if contact.size:
        trial = replace(trial, expected_force=contact[..., :-1], force_uncertainty=contact[..., -1])
    if offset := set_points.layout.data_offset:
        trial = replace(trial, holding_torque=np.array([set_points.data[:offset]]))
    return replace(trial, set_points=x, path_tolerance=tolerance)


def to_rollout(problem: Problem, rollout: Rollouts, tag: str) -> tuple[Any, ...]:
    """A batch of one as the messages of topics.ROLLOUT. An aborted one has two more columns.

    One that is meant to touch has four more: the force, and whether it was sensed. The torques
    that a servo was sent come last, one column a motor.
    """
    names = ["violated", "spoiled", "latency", *(["cause", "culprit"] if rollout.cause[0] else [])]
    scores = np.zeros((*rollout.step_costs.shape, 2 + len(names)))
    scores[..., 0], scores[:, :-1, 1] = rollout.step_costs, rollout.guarded
    scores[..., 2:] = [getattr(rollout, name)[0] for name in names]
    if rollout.force is not None:
        scores = np.dstack([scores, rollout.force, np.full(scores.shape[:2], rollout.sensed)])
        names += ["force x", "force y", "force z", "sensed"]
    if rollout.sent is not None:
        scores = np.dstack([scores, np.pad(rollout.sent, ((0, 0), (0, 1), (0, 0)))])
        names += ["sent"]
    return (
        to_trajectory(problem, rollout.x[0], rollout.u[0], tag),
        to_array(scores, tag, "step", ",".join(["cost", "guarded", *names])),
    )


def from_rollout(
    problem: Problem, trajectory: JointTrajectory, scores: Float64MultiArray
) -> Rollouts:
    x, u = from_trajectory(problem, trajectory)
    table = from_array(scores).reshape(1, len(x), -1)
    extras = {}
    if scores.layout.dim[-1].label.endswith(",sent"):
        table, sent = np.split(table, [-problem.robot.m], axis=-1)
        extras["sent"] = sent[:, :-1].copy()
    if problem.task.touches:
        extras |= {"force": table[..., -4:-1].copy(), "sensed": table[:, 0, -1] > 0}
        table = table[..., :-4]
    costs, guarded, violated, spoiled, latency, *abort = np.moveaxis(table, -1, 0).copy()
    if abort and not (len(abort) == 2 and abort[0][0, 0] in list(Cause)):
        raise ValueError("expected 5 columns of scores, or 7 with a known cause and its joint")
    flags = guarded[:, :-1] > 0, violated[:, 0] > 0, spoiled[:, 0] > 0
    ending = (each[:, 0] for each in (latency, *abort))
    return replace(Rollouts(x[None], u[None], costs, *flags, *ending), **extras)


def to_generation(rollouts: Rollouts) -> Float64MultiArray:
    """At each step of each rollout, the joint positions and then the step's cost."""
    positions = np.split(rollouts.x, 2, axis=-1)[0]
    table = np.concatenate([positions, rollouts.step_costs[..., None]], axis=-1)
    return to_array(table, "rollout", "step", "positions,cost")


def from_generation(message: Float64MultiArray) -> tuple[Array, Array]:
    """The positions (K, N+1, n) and the costs (K,)."""
    table = from_array(message)
    return table[..., :-1], table[..., -1].sum(axis=-1)
