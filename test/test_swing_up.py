"""Motions for which the arm must gather momentum, and balancing at their end."""

import numpy as np
import pytest
from task_helpers import config_on, differences, problem_of, segment, urdf

from pi2_ddp_ros import Config, learn, play
from pi2_ddp_ros.costs import Stages
from pi2_ddp_ros.learners.ddp import TrueDynamics
from pi2_ddp_ros.learners.memory.opening import opening_policy
from pi2_ddp_ros.model import Sensors
from pi2_ddp_ros.planning.relaxation import relaxed
from pi2_ddp_ros.planning.swing_up import gets_there, must_swing, sketched, swinging_guesses
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.policy import Cause
from pi2_ddp_ros.problem import Problem
from testbed.cart_pole import CartPole, swing_up_config


def test_the_bundled_cart_pole_swings_up():
    result = learn(Config.load("cartpole_swing_up"))
    assert result.goal_reached and result.rollouts <= 4 and not result.limit_violations


def test_a_noisy_cart_pole_with_a_wrong_urdf_is_up_after_three_rollouts(tmp_path):
    plant = CartPole(seed=1)
    result = learn(swing_up_config(tmp_path, 1).override({"learner.max_rollouts": 3}), plant=plant)
    assert len(plant.logs) == 3
    assert play(result, plant=plant).completed and plant.stayed_up()


class KnockedOnce(CartPole):
    """Something hits the pole in the first attempt to balance it."""

    def step(self, torque):
        if len(self.logs) == 3 and len(self.logs[-1]) == 42:
            self.logs[-1][-1] = self.logs[-1][-1] + [0, 0, 0, 4]
        return super().step(torque)


def test_a_fall_is_learned_from_and_does_not_end_the_session(tmp_path):
    plant, seen = KnockedOnce(seed=1), []

    def note(session, trials, rollouts):
        seen.append((Cause(rollouts.cause[0]), len(session.learner.data.records)))

    config = swing_up_config(tmp_path, 1).override({"learner.max_rollouts": 4})
    learn(config, plant=plant, on_batch=note)
    assert seen[2][0] in (Cause.DIVERGED, Cause.OSCILLATION) and seen[2][1] == 3
    assert plant.stayed_up()


def test_a_motor_too_weak_to_lift_its_link_swings_it_up(tmp_path):
    weak = segment("a", "base", "continuous", joint='<limit effort="1.1" velocity="30"/>')
    task = {"start": np.pi / 2, "goal": -np.pi / 2, "duration": 2.4, "hold": 0.4, "dt": 0.04}
    settings = {"task": task, "control.gravity": "driver"}
    result = learn(config_on(tmp_path, urdf(weak), settings))
    assert np.abs(result.problem.robot.gravity(np.zeros(1))) > 2 * 1.1
    assert result.goal_reached and not result.limit_violations


def test_relaxing_makes_each_first_guess_a_swing_up_that_the_cart_can_drive():
    config = Config.load("cartpole_swing_up")
    problem = Problem.from_config(config)
    dynamics = TrueDynamics(problem, Simulator(problem.robot, config).advance)
    sketch = sketched(problem.arm, problem.task)
    for guess in swinging_guesses(sketch)[:3]:
        motion = relaxed(problem.arm, dynamics, sketch, guess)
        before, after = (np.abs(dynamics.linearize(each).defects).max() for each in (guess, motion))
        assert gets_there(motion, sketch) and after < before / 20


@pytest.mark.parametrize("name", ["paper", "cartpole_reach"])
def test_an_ordinary_task_is_no_swing_up(name):
    problem = problem_of(name, {"control.gravity": "driver"})
    assert not must_swing(problem.arm, problem.task)


@pytest.mark.parametrize("name", ["paper", "cartpole_swing_up"])
def test_no_opening_move_is_made_twice(name):
    problem = problem_of(name)
    first, second, third = (opening_policy(problem, None, k).x_ref for k in range(3))
    for one, other in (first, second), (second, third):
        assert np.abs(one - other)[:, : problem.robot.n].max() > 0.01
        assert not problem.robot.limits.passed(other).any()


def test_precise_velocities_take_the_noise_out_of_positions():
    time, random = 0.05 * np.arange(200)[:, None], np.random.default_rng(0)
    x = np.hstack([np.sin(2 * time), 2 * np.cos(2 * time)])
    measured = x + 0.01 * random.standard_normal(x.shape)
    positions = Sensors.estimate([measured], 0.05).true_positions(measured, 0.05)
    assert np.std(positions - x[:, :1]) < 0.004


def test_the_motor_torque_term_charges_for_gravity_and_has_the_right_gradient():
    problem = problem_of("paper", {"terms.motor_torque": {"weight": [1, 2, 3], "time": 0.1}})
    term, random = problem.cost.terms["motor_torque"], np.random.default_rng(0)
    still = Stages(np.tile(problem.start, (3, 1)), np.zeros((2, 3)))
    weight = problem.robot.gravity(problem.start[:3])
    assert term.step_costs(still).sum() == pytest.approx(weight**2 @ [1, 2, 3])

    x, u = random.normal(size=(3, 6)), random.normal(size=(2, 3))

    def middle_stage(z):
        return term.step_costs(Stages(np.array([x[0], z[:6], x[2]]), z[6:].reshape(2, 3)))[1]

    expected = differences(middle_stage, np.r_[x[1], u.ravel()])
    np.testing.assert_allclose(term.quadratic(Stages(x, u))[0][1], expected, rtol=1e-5, atol=1e-4)
