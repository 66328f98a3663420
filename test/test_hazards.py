"""Commissioning, supervision and the end of a session, on a PUMA with one flaw or another."""

import json
from collections import deque
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pi2_ddp_ros import Config, ConfigError, SessionError, learn, play
from pi2_ddp_ros.control.commissioning import commissioning_trial
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.learners.sizing import held_policy, near_holding_gains
from pi2_ddp_ros.model import Sensors
from pi2_ddp_ros.plants import SinglePlant
from pi2_ddp_ros.plants.forward_dynamics import forward_dynamics
from pi2_ddp_ros.policy import Cause, Trials
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.results.output import Output
from pi2_ddp_ros.safety.actuator import Actuator
from pi2_ddp_ros.safety.measurement import measure
from pi2_ddp_ros.safety.response import Response
from pi2_ddp_ros.safety.violations import passed
from pi2_ddp_ros.session import Session

TICK = 0.002
SETTINGS = {"task.steps": 40, "robot.velocity_limit": 3.0, "task.tolerance": 0.01}
SAMPLING = {"learner.algorithm": "pi2_ddp", "learner.samples": 4, "learner.max_rollouts": 12}


def config(**settings):
    return Config.load("paper", SETTINGS | settings)


@cache
def puma():
    problem = Problem.from_config(config())
    return problem, forward_dynamics(problem.robot)


class Flawed:
    """`wall` stops the first joint there. With a `spring`, the encoders are on the rotors."""

    def __init__(self, gain=1.0, delay=0.0, lag=0.0, load=0.0, rate=np.inf, spring=0, wall=np.inf):
        self.gain, self.delay, self.lag, self.load = np.array(gain), delay, lag, np.array(load)
        self.rate, self.spring, self.wall = rate, spring, wall
        self.problem, self.dynamics = puma()
        self.truth = []  # for each rollout and tick: q, dq, the torque on the wall

    def reset(self, state):
        self.q, self.dq = state.reshape(2, 3).copy()
        self.rotor, self.rotor_speed, self.filtered = self.q, self.dq, self.dq
        self.torque = np.zeros(3)
        self.under_way = deque([self.torque] * round(self.delay / TICK))
        self.truth.append([])
        return state

    def step(self, command):
        for _ in range(round(self.problem.dt / TICK)):
            self.under_way.append(command)
            change = self.under_way.popleft() - self.torque
            self.torque = self.torque + np.clip(change, -self.rate * TICK, self.rate * TICK)
            self._tick(self.gain * self.torque - np.tanh(self.rotor_speed / 0.05))
        return np.r_[self.rotor, self.filtered]

    def _tick(self, torque):
        if self.spring:
            twist = self.rotor - self.q + 0.003 * (self.rotor_speed - self.dq)
            rotor_speed = self.rotor_speed + TICK * (torque - self.spring * twist) / 0.3
            torque = self.spring * twist
        depth = self.q[0] - self.wall
        pressing = max(2e4 * depth + 200 * self.dq[0], 0) if depth > 0 else 0
        torque = torque - self.load - [pressing, 0, 0]
        dq = (
            self.dq + TICK * self.dynamics(self.q[:, None], self.dq[:, None], torque[:, None])[:, 0]
        )
        self.q, self.dq = self.q + TICK * (self.dq + dq) / 2, dq
        self.rotor_speed = rotor_speed if self.spring else dq
        self.rotor = self.rotor + TICK * rotor_speed if self.spring else self.q
        self.filtered = self.filtered + (self.rotor_speed - self.filtered) * TICK / (
            self.lag + TICK
        )
        self.truth[-1].append(np.r_[self.q, self.dq, pressing])

    @property
    def passed_a_limit(self):
        return self.problem.robot.limits.passed(np.concatenate(self.truth)[:, :6]).any()

    @property
    def at_rest(self):
        return np.abs(np.mean(self.truth[-1][-25:], axis=0)[3:6]).max() < 0.1

    def run(self, trial):
        return execute(self.problem, SinglePlant(self, 6), trial, 0)

    def commissioned(self):
        rollout = self.run(commissioning_trial(self.problem))
        assert not rollout.spoiled[0] and not self.passed_a_limit
        return measure(self.problem.arm, self.problem.dt, rollout.x[0], rollout.u[0])


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_an_actuator_averages_its_torque_as_second_differences_of_position_do():
    commands, fine = np.random.default_rng(0).normal(size=(12, 1)), 1000
    torque, lagged = np.r_[np.zeros(1300), np.repeat(commands, fine)][: 12 * fine], [0.0]
    for value in torque:
        lagged.append(lagged[-1] + (value - lagged[-1]) / 500)
    positions = np.r_[0, np.cumsum(np.cumsum(lagged[1:]))[fine - 1 :: fine]] / fine**2
    drives = Actuator(delay=0.026, lag=0.01).drives(commands, 0.02)
    assert_allclose(drives[0, 1:, 0], np.diff(positions, 2), atol=0.005)


@pytest.mark.parametrize(
    ("gain", "delay", "lag"), [(1, 0, 0), (3, 0.04, 0), (0.5, 0.02, 0.03), ((1, 2, 1), 0.05, 0.01)]
)
def test_commissioning_holds_a_load_and_measures_the_response(gain, delay, lag):
    load = np.array([0, 12, -4])
    arm = Flawed(gain, delay, lag, load)
    response = arm.commissioned()
    assert len(arm.truth[0]) == 40 * 10
    assert np.abs(np.array(arm.truth[0])[:, :3] - arm.problem.start[:3]).max() < 0.25
    assert response.answers.all()
    assert_allclose(response.gain, np.broadcast_to(gain, 3), rtol=0.2)
    assert_allclose(response.load * gain, load, atol=1.5)
    assert response.delay == pytest.approx(delay, abs=0.005)
    assert response.velocity_lag == pytest.approx(lag, abs=0.004)
    assert np.isinf(response.resonance) and np.isinf(response.torque_rate).all()
    assert_allclose(Response.of(response.vector(), 3, 3).vector(), response.vector())


def test_commissioning_finds_springs_and_softens_the_feedback():
    arm = Flawed(spring=4000)
    response = arm.commissioned()
    heaviest = np.linalg.eigvalsh(arm.problem.robot.mass_matrix(arm.problem.start[:3])).max()
    assert 0.5 < response.resonance / np.sqrt(4000 / heaviest) < 1.5
    assert response.bandwidth < 5


def test_commissioning_finds_a_slow_torque_rate():
    effort = puma()[0].robot.limits.effort
    assert_allclose(Flawed(rate=effort, load=[0, 10, 0]).commissioned().torque_rate, effort)


def test_commissioning_keeps_away_from_a_stop_beside_the_start():
    near = Problem.from_config(config(**{"robot.upper_limit": [2.7, 0.79, 0.7]}))
    arm = Flawed()
    rollout = execute(near, SinglePlant(arm, 6), commissioning_trial(near), 0)
    assert np.max(arm.truth[0], axis=0)[1] < 0.79 and np.ptp(rollout.x[0, :, 1]) > 0.01


@pytest.mark.parametrize(
    ("flaws", "reason", "joint"),
    [
        ({"gain": (1, -1, 1), "load": (0, 10, 0), "delay": 0.02}, "reversed_motor", "joint2"),
        ({"gain": (1, 1, 0)}, "unresponsive", "joint3"),
        ({"wall": 0.3}, "contact", "joint1"),
    ],
)
def test_a_fault_that_would_recur_ends_the_session_at_rest(flaws, reason, joint, tmp_path):
    arm = Flawed(**flaws)
    with pytest.raises(SessionError, match=joint) as raised:
        learn(config(), arm, tmp_path)
    assert raised.value.stop_reason == summary(tmp_path)["stop_reason"] == reason
    assert summary(tmp_path)["rollouts"] == len(arm.truth) <= 3
    assert summary(tmp_path)["watched_throughout"]
    assert arm.at_rest and not arm.passed_a_limit
    assert np.mean(arm.truth[-1][-25:], axis=0)[6] < 15  # N·m on the wall
    assert not (tmp_path / "policy.npz").exists()


def test_resuming_after_a_fault_measures_the_mended_arm_anew(tmp_path):
    with pytest.raises(SessionError):
        learn(config(), Flawed(gain=-1), tmp_path)
    for _ in range(2):  # the second time, the journal has it all
        arm = Flawed()
        result = learn(config(), arm, Output(tmp_path, resume=True))
        assert result.goal_reached and (result.response.gain > 0.8).all()
    assert not arm.truth


def test_a_policy_that_is_aborted_later_is_withdrawn(tmp_path):
    def build_a_wall(session, *_):
        arm.wall = 0.2 if session.rollouts > 1 else np.inf
        saved.append((tmp_path / "policy.npz").exists())

    class Scattered(Flawed):
        def reset(self, state):
            return super().reset(state + np.r_[1e-3 * (-1) ** len(self.truth), np.zeros(5)])

    arm, saved = Scattered(), []
    with pytest.raises(SessionError, match="in the way"):
        learn(config(**SAMPLING | {"learner.max_rollouts": 5}), arm, tmp_path, build_a_wall)
    assert saved[:3] == [False, True, False]


@pytest.mark.parametrize("algorithm", ["pi2_ddp", "pi2_ddp_reuse", "pi2_cma", "importance_pg"])
def test_model_free_learners_need_no_guard_under_a_load_and_a_delay(algorithm):
    arm = Flawed(gain=2, delay=0.02, lag=0.01, load=[0, 20, -8])
    settings = {"learner.algorithm": algorithm, "task.goal": [0.4, 0.5, -2.8]}
    result = learn(config(**SAMPLING | settings), arm)
    assert result.rollouts >= 7 and not result.guarded_rollouts and not arm.passed_a_limit
    assert result.misses[0].error < 0.1


def test_unstable_gains_are_aborted_and_braked_and_can_be_drawn_in():
    arm = Flawed(delay=0.04)
    response, problem = arm.commissioned(), arm.problem
    policy = held_policy(problem, response)
    stiff = replace(policy, gains=12 * policy.gains)

    def run(policy):
        return arm.run(replace(Trials.checking(policy, problem.start), response=response))

    rollout = run(stiff)
    assert rollout.spoiled[0] and rollout.cause[0] in (Cause.DIVERGED, Cause.OSCILLATION)
    assert arm.at_rest and not arm.passed_a_limit
    assert not run(near_holding_gains(problem, response, stiff)).spoiled[0]


def test_play_is_supervised_with_the_sessions_response(tmp_path):
    result = learn(config(**SAMPLING | {"learner.max_rollouts": 2}), Flawed(delay=0.02), tmp_path)
    for source in (result, tmp_path):
        assert play(source, plant=Flawed(delay=0.02)).completed
        arm = Flawed(delay=0.02, wall=0.2)
        playback = play(source, plant=arm)
        assert not playback.completed and "joint1" in playback.fault and arm.at_rest


def test_a_load_that_has_come_since_learning_is_held_and_not_taken_for_a_reversed_motor():
    result = learn(config(), Flawed())
    for load, named in ((0, 30, 0), "joint2"), ((0, 90, 0), "joint"), ((0, -60, -30), "joint"):
        arm = Flawed(load=load)
        assert named in play(result, plant=arm).fault
        assert arm.at_rest and not arm.passed_a_limit


@pytest.mark.parametrize("measured", [True, False])
def test_a_motor_that_was_reversed_since_learning_is_braked_all_the_same(measured):
    result = learn(config(), Flawed() if measured else None)
    assert play(result, plant=Flawed()).completed
    arm = Flawed(gain=(1, -1, 1))
    assert "joint" in play(result, plant=arm).fault
    assert arm.at_rest and np.abs(np.array(arm.truth[0])[:, 3:6]).max() < 2 * 3.0


def test_a_passed_limit_ends_the_session_at_once():
    session, arm = Session(config(**SAMPLING)), Flawed()
    for violated in (False, True):
        trials = session.ask()
        session.tell(trials, replace(arm.run(trials), violated=np.array([violated])))
    assert session.ask() is None
    assert (session.end.stop_reason, session.best) == ("limit_passed", None)


def test_a_passed_floor_is_named_and_not_a_joint():
    problem = puma()[0]
    floor = float(problem.kinematics.position(problem.start[:3])[2]) - 0.007
    settings = {"task.goal": problem.start[:3].tolist(), "robot.tool_floor": floor}
    with pytest.raises(SessionError, match=r"a rollout put the tool past robot\.tool_floor"):
        learn(config(**settings), Flawed(load=(0, -60, 0)))


def test_limits_are_judged_behind_the_filter_and_between_samples():
    problem, time = puma()[0], 0.02 * np.arange(21)
    arm, exact = problem.arm, Sensors(np.zeros(6))

    def motion(q, dq):
        x = np.tile(problem.start, (len(time), 1))
        x[:, 0], x[:, 3] = q, dq
        return x

    filtering = Sensors(np.zeros(6), velocity_lag=0.03)
    for top, expected in ((3.2, True), (2.8, False)):
        true = motion(top * (1 - np.cos(25 * time)) / 25, top * np.sin(25 * time))
        seen = filtering.measured(true, 0.02)
        assert np.abs(seen[:, 3]).max() < 3 and passed(arm, filtering, seen, 0.02) == expected
    for beyond, expected in ((2e-4, True), (-2e-4, False)):
        apex = arm.robot.limits.upper[0] + beyond
        thrown = motion(apex - 5 * (time - 0.21) ** 2, -10 * (time - 0.21))
        assert not arm.robot.limits.passed(thrown).any()
        assert passed(arm, exact, thrown, 0.02) == expected


@pytest.mark.parametrize("setting", ["learner.max_rollouts", "task.steps"])
def test_a_session_with_no_room_to_commission_is_refused(setting):
    arm, least = Flawed(), {"learner.max_rollouts": 2, "task.steps": 8}[setting]
    with pytest.raises(ConfigError, match=f"{setting}: expected at least {least}"):
        learn(config(**{setting: least - 1, "task.goal": [0.02, 0.8, -3.1]}), arm)
    assert not arm.truth
