"""What a session says is true of the arm: replays, filters, giving up, and unwatched time."""

import numpy as np
import pytest
from test_session import Arm, raising, sampling, simulated, summary

from pi2_ddp_ros import Config, Output, Session, SessionError, learn, play
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.learners import Learner
from pi2_ddp_ros.plants import SinglePlant
from pi2_ddp_ros.policy import Policy, Trials
from pi2_ddp_ros.results.confidence import chance_within
from pi2_ddp_ros.results.history import History
from pi2_ddp_ros.results.wording import describe
from pi2_ddp_ros.session import run

CONFIG = Config.load("paper", {"learner.algorithm": "pi2", "learner.max_rollouts": 12})
TOLERANCE = 0.01  # rad, of the final position


class Scripted(Learner):
    """Checks a new policy each time, and converges after each. Its plans end at the goal."""

    def __init__(self, problem, settings):
        super().__init__(problem, settings)
        self.told, self.reviews = 0, []

    @property
    def policy(self):
        steps, problem = self.problem.steps, self.problem
        x_ref = np.linspace(problem.start, problem.goal, steps + 1)
        return Policy(x_ref, np.full((steps, 3), 0.01 * self.told), np.zeros((steps, 3, 6)))

    def ask(self, remaining):
        return Trials.checking(self.policy, self.problem.start)

    def tell(self, trials, rollouts):
        self.told, self.converged = self.told + 1, True

    def review(self, trials, rollouts, *, refuted):
        self.reviews.append(refuted)
        super().review(trials, rollouts, refuted=refuted)


def scripted(errors, learner=Scripted, config=CONFIG, start_error=1e-3, costs=None, out=None):
    """A session in which rollout k ends errors[k] tolerances from the goal."""
    session = Session(config, simulated=True)
    session.learner = learner(session.problem, config.learner)

    def executor(trials, number):
        rollouts = simulated(session)(trials, number)
        rollouts.x[0, 0, 0] += start_error
        rollouts.x[0, -1] = session.problem.goal + np.eye(6)[0] * errors[number] * TOLERANCE
        rollouts.step_costs[:] = 0
        rollouts.step_costs[0, -1] = (costs or errors)[number]
        return rollouts

    return run(session, executor, out), session.learner


class Persistent(Scripted):
    """Checks three policies before it converges."""

    def tell(self, trials, rollouts):
        super().tell(trials, rollouts)
        self.converged = self.told >= 3


class Resigned(Scripted):
    def review(self, trials, rollouts, *, refuted):
        """Stays converged."""


@pytest.mark.parametrize("dimensions", [1, 3])
def test_the_chance_approaches_the_true_one(dimensions):
    errors = np.linalg.norm(np.random.default_rng(0).normal(0.1, 0.4, (4000, dimensions)), axis=1)
    assert chance_within(errors[:, None]) == pytest.approx(np.mean(errors <= 1), abs=0.015)


def test_the_chance_from_two_rollouts_is_calibrated():
    random = np.random.default_rng(0)
    bias, spread = np.exp(random.uniform(np.log(0.02), np.log(2), (2, 600, 1)))
    errors = np.abs(bias + spread * random.standard_normal((600, 200)))
    chances = np.array([chance_within(row[:2, None]) for row in errors])
    assert np.mean(errors[chances > 0.95, 2:] <= 1) > 0.95
    assert np.mean(errors[chances < 0.5, 2:] <= 1) < 0.5


@pytest.mark.parametrize(
    ("errors", "start_error"),
    [([0.9], 0), ([0.1, 0.25], 1e-3), ([0.3, 0.5, 0.4], 1e-3), ([0.8, 0.81, 0.8], 1e-3)],
)
def test_a_policy_is_replayed_as_often_as_its_scatter_calls_for(errors, start_error, tmp_path):
    result, _ = scripted(errors, start_error=start_error, out=tmp_path)
    assert (result.goal_reached, result.stop_reason) == (True, "converged")
    assert result.rollouts == result.replays + 1 == len(errors)
    assert result.cost == pytest.approx(np.mean(errors))
    assert result.misses[0].error == pytest.approx(max(errors) * TOLERANCE)
    assert result.scatter[0] == pytest.approx(TOLERANCE * np.std(errors, ddof=len(errors) > 1))
    assert History(tmp_path).read().summary() == summary(tmp_path)
    assert ("standard deviation" in "".join(describe(summary(tmp_path)))) == (len(errors) > 1)


def test_learning_goes_on_after_a_lucky_rollout_is_refuted():
    result, learner = scripted([0.05, 1.2, 0.2, 0.25])
    assert learner.reviews == [True, False]
    assert (result.goal_reached, result.rollouts, result.policy.u_ff[0, 0]) == (True, 4, 0.01)


@pytest.mark.parametrize("errors", [[0.05, 1.2], [0.3, 0.95], [1.5, 4.0]])
def test_scatter_is_named_as_the_cause(errors, tmp_path):
    result, _ = scripted(errors, Resigned, out=tmp_path)
    assert (result.goal_reached, result.stop_reason) == (False, "too_much_scatter")
    assert "lessen the scatter" in describe(summary(tmp_path))[-1]


def test_a_policy_that_meets_the_tolerances_beats_a_cheaper_one():
    result, _ = scripted([0.5, 1.1, 0.6], Persistent, start_error=0, costs=[5, 1, 4])
    assert (result.goal_reached, result.cost) == (True, 4)


def test_a_lucky_cost_does_not_choose_the_policy():
    result, _ = scripted([3] * 5, Persistent, costs=[1, 5, 9, 13, 5])
    assert (result.cost, result.replays, result.policy.u_ff[0, 0]) == (5, 1, 0.01)


def test_replays_fit_into_the_budget_of_a_learner_that_never_converges():
    class Endless(Scripted):
        def tell(self, trials, rollouts):
            self.told += 1

    result, _ = scripted([0.2] * 12, Endless)
    assert (result.goal_reached, result.stop_reason) == (True, "max_rollouts")
    assert result.rollouts <= 12


def test_a_goal_is_not_reached_until_it_is_confirmed_and_resuming_confirms_it(tmp_path, caplog):
    config = Config.load("noisy", {"task": {"tolerance": 1.0, "speed_tolerance": 5.0}})
    result = learn(config.override({"learner.max_rollouts": 2}), out=tmp_path)
    assert all(miss.met for miss in result.misses)
    assert (result.goal_reached, result.stop_reason) == (False, "max_rollouts")
    assert "Goal NOT confirmed" in describe(summary(tmp_path))[0]
    # The second time, the journal holds the replays.
    first, second = (learn(config, out=Output(tmp_path, resume=True)) for _ in range(2))
    assert first.goal_reached and second.goal_reached and first.replays
    assert (first.rollouts, first.chance) == (second.rollouts, second.chance)
    assert not caplog.records


class Coasting:
    """Ends at the goal, still moving, just as its velocity filter of 20 ms reads zero."""

    def __init__(self, problem, noise=0.0):
        self.problem, self.noise, self.random = problem, noise, np.random.default_rng(0)

    def reset(self, state):
        time = np.linspace(0, 0.5, 501)
        speeding_up = np.sin(time * np.pi / 0.48) ** 2
        speed = np.where(time < 0.24, speeding_up, np.cos((time - 0.24) * np.pi / 0.48))
        filtered = np.zeros_like(speed)
        for k in range(1, len(time)):
            filtered[k] = filtered[k - 1] + (speed[k] - filtered[k - 1]) * (1 - np.exp(-1 / 20))
        way = np.cumsum(speed) / 1000
        scale = (self.problem.goal - state)[:3] / way[-1]
        self.final_speed = np.abs(speed[-1] * scale).max()
        self.states = iter(np.c_[state[:3] + np.outer(way, scale), np.outer(filtered, scale)][::20])
        return next(self.states)

    def step(self, torque):
        return next(self.states) + self.noise * self.random.standard_normal(6)


def assessed_on(arm, config):
    """As a session would, which could not commission a plant that ignores its torques."""
    session = Session(config)
    trial = Trials.checking(session.learner.policy, session.problem.start)
    return session.assess(trial, execute(session.problem, SinglePlant(arm, 6), trial, 0))[0]


def test_the_final_speed_is_judged_behind_a_velocity_filter():
    config = sampling(max_rollouts=2)
    arm = Coasting(Session(config).problem)
    playback = play(learn(config), plant=arm)
    assert np.abs(playback.x[-1, 3:]).max() < 0.05 < 0.3 < arm.final_speed
    for misses in (assessed_on(arm, config).misses, playback.misses):
        assert misses[1].error == pytest.approx(arm.final_speed, rel=0.15)
        assert not misses[1].met


@pytest.mark.parametrize(("noise", "noise_free"), [(0, True), (2e-3, False)])
def test_noise_is_noticed_though_the_plant_echoes_its_start(noise, noise_free):
    config = sampling()
    assert assessed_on(Coasting(Session(config).problem, noise), config).noise_free == noise_free


def test_a_learner_may_give_up_before_anything_runs():
    class Planless(Scripted):
        def ask(self, remaining):
            self.gave_up = "no plan keeps the limits"
            return super().ask(remaining)

    with pytest.raises(SessionError, match=r"before any policy.*no plan keeps the limits"):
        scripted([], Planless)


def test_giving_up_is_called_that(tmp_path):
    class Stuck(Scripted):
        def tell(self, trials, rollouts):
            self.gave_up = "the model does not fit"

    result, _ = scripted([3], Stuck, out=tmp_path / "stuck")
    assert (result.stop_reason, result.cause) == ("gave_up", "the model does not fit")
    words = describe(History(tmp_path / "stuck").read().summary())
    assert words[-1] == "Stopped because the learner gave up: the model does not fit."
    # A learner that converges on a plan that the arm does not follow has not shown it impossible.
    result, _ = scripted([3], start_error=0)
    assert result.stop_reason == "gave_up" and "does not follow" in result.cause


def test_no_limit_passed_is_not_said_of_a_rollout_that_never_came_back(tmp_path):
    config = sampling()
    with pytest.raises(OSError):
        learn(config, Arm(config, at=3, trouble=raising(OSError("cable out"))), tmp_path)
    learn(config, Arm(config), Output(tmp_path, resume=True))
    words = "".join(describe(summary(tmp_path)))
    assert "No limit passed" not in words and "NOT watched" in words


@pytest.mark.parametrize("gap", [0, 1.5])
def test_nor_of_a_gap_in_the_states_or_a_dead_controller(gap, tmp_path):
    config = sampling().override({"sim.real_time": True})

    def trouble(session, *_):
        session.statistics.unwatched_time += gap
        raise (KeyboardInterrupt if gap else SessionError("the controller died"))

    first, second = Session(config, simulated=True), Session(config, simulated=True)
    with pytest.raises((KeyboardInterrupt, SessionError)):
        run(first, simulated(first), tmp_path, trouble)
    run(second, simulated(second), Output(tmp_path, resume=True))
    assert summary(tmp_path)["spoiled_rollouts"] == 0
    assert summary(tmp_path)["unwatched_time"] == gap
    assert "No limit passed" not in "".join(describe(summary(tmp_path)))
    assert History(tmp_path).read().summary() == summary(tmp_path)


def test_a_budget_that_is_left_over_is_not_called_used_up(tmp_path):
    settings = {"learner.algorithm": "pi2_ddp", "learner.samples": 15, "learner.max_rollouts": 25}
    result = learn(Config.load("paper", settings), out=tmp_path)
    assert result.stop_reason == "max_rollouts" and result.rollouts < 25
    assert "would not fit in learner.max_rollouts" in "".join(describe(summary(tmp_path)))
