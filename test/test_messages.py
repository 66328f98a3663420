"""Trials and rollouts survive the wire to the bit, and malformed ones are refused."""

from dataclasses import replace

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from pi2_ddp_ros import Config
from pi2_ddp_ros.control.commissioning import commissioning_trial
from pi2_ddp_ros.control.execution import score
from pi2_ddp_ros.policy import Cause, Rollouts, Trials
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.ros.wire import messages
from pi2_ddp_ros.safety.admission import admit
from pi2_ddp_ros.safety.response import Response
from testbed.standin.rig import reaching


@pytest.fixture(scope="module")
def problem():
    return Problem.from_config(Config.load("paper"))


def wired(parts):
    return [deserialize_message(serialize_message(part), type(part)) for part in parts]


@pytest.mark.parametrize("passive", [[], ["joint2"]])
def test_round_trips(passive):
    problem = Problem.from_config(
        Config.load("paper", {"robot.passive": passive, "cost.effort": 1})
    )
    draw, m = np.random.default_rng(0).standard_normal, problem.robot.m
    x, u = draw((1, 26, 6)), draw((1, 25, m))
    trial = Trials(x, u, draw((1, 25, m, 6)), draw((1, 6)), np.ones(1, bool))
    flags = draw((1, 25)) > 0, np.array([False]), np.array([True])
    rollout = Rollouts(x, u, draw((1, 26)), *flags, np.array([0.012]))
    for sent, received in [
        (trial, messages.from_trial(problem, *wired(messages.to_trial(problem, trial, "a/1")))),
        (
            rollout,
            messages.from_rollout(problem, *wired(messages.to_rollout(problem, rollout, "a/1"))),
        ),
    ]:
        for name, values in sent.arrays().items():
            np.testing.assert_array_equal(getattr(received, name), values)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda reference, gains, start: reference.joint_names.reverse(), "expected joints"),
        (lambda reference, gains, start: reference.points.pop(), "expected 25 steps"),
        (lambda reference, gains, start: reference.points[3].effort.pop(), "at every point"),
        (
            lambda reference, *_: setattr(reference.points[-1].time_from_start, "sec", 1),
            "a step of",
        ),
        (lambda reference, gains, start: gains.data.pop(), "reshape"),
        (lambda reference, gains, start: start.velocity.pop(), "expected the state"),
    ],
)
def test_malformed_trials(problem, damage, words):
    parts = messages.to_trial(problem, reaching(problem), "a/1")
    damage(*parts)
    with pytest.raises(ValueError, match=words):
        messages.from_trial(problem, *parts)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("gains", lambda gains: gains[..., :3], "gains of shape"),
        ("u_ff", lambda u: u + np.inf, "finite numbers in u_ff"),
        ("start", lambda start: start + 0.01, "cannot be reset"),
        ("x_ref", lambda x: x + 0.3, "start at rest"),
    ],
)
def test_unfit_policies(problem, name, change, words):
    trial = reaching(problem)
    admit(problem, trial, resettable=False)
    with pytest.raises(ValueError, match=words):
        admit(problem, replace(trial, **{name: change(getattr(trial, name))}), resettable=False)


def test_a_policy_that_plans_to_pass_a_limit(problem):
    with pytest.raises(ValueError, match="limit at step"):
        admit(problem, reaching(problem, goal=[0, 0, 1]), resettable=False)


def test_a_holding_torque_crosses_the_wire(problem):
    trial, torque = commissioning_trial(problem), np.array([[1.0, -2.0, 3.0]])
    trial = replace(trial, set_points=trial.x_ref, path_tolerance=np.ones((1, 26, 3)))
    for sent in trial, replace(trial, holding_torque=torque):
        received = messages.from_trial(problem, *wired(messages.to_trial(problem, sent, "a/1")))
        np.testing.assert_array_equal(received.set_points, trial.set_points)
        np.testing.assert_equal(received.holding_torque, sent.holding_torque)


def test_a_response_and_the_cause_of_an_abort_cross_the_wire(problem):
    draw = np.random.default_rng(0).standard_normal
    response = Response.of(np.r_[np.inf, draw(59)], 3, 3)
    trial = replace(commissioning_trial(problem), response=response)
    received = messages.from_trial(problem, *wired(messages.to_trial(problem, trial, "a/1")))
    assert received.commissioning
    np.testing.assert_array_equal(received.response.vector(), response.vector())
    np.testing.assert_array_equal(received.gains, trial.gains)

    rollout = score(problem, trial.x_ref, trial.u_ff, np.zeros((1, 25), bool))
    rollout = replace(rollout, cause=np.array([Cause.CONTACT]), culprit=np.array([2]))
    rollout = replace(rollout, sent=draw(rollout.u.shape))
    received = messages.from_rollout(problem, *wired(messages.to_rollout(problem, rollout, "a/1")))
    assert (received.cause[0], received.culprit[0]) == (Cause.CONTACT, 2)
    np.testing.assert_array_equal(received.sent, rollout.sent)
