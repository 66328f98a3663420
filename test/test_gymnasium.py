"""Gymnasium environments as plants."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from task_helpers import config_on, refusal, segment, urdf
from test_task_examples import EXAMPLES

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.plants import GymnasiumPlant


class Swing:
    """A link under gravity, as classic control would have it. An action is 40 N·m."""

    dt = 0.005
    action_space = SimpleNamespace(shape=(1,), low=-1.0, high=1.0, dtype=np.float32)
    unwrapped = property(lambda self: self)

    def reset(self, *, seed=None):
        self.state = np.zeros(2)

    def step(self, action):
        q, dq = self.state
        dq += self.dt * (40 * action[0] + 1.5 * 9.81 * 0.15 * np.cos(q) - 0.1 * dq) / 0.07
        self.state = np.array([q + self.dt * dq, dq])
        return self.state, -2.0, False, False, {}


@pytest.fixture
def config(tmp_path):
    return config_on(tmp_path, urdf(segment("a", "base")))


def test_an_environment_with_a_state_is_learned_in(config):
    env = Swing()
    plant = GymnasiumPlant(env, config, gear=40)
    assert learn(config, plant).goal_reached
    assert env.state == pytest.approx([0.5, 0], abs=0.01)
    assert plant.outcome() == 2.0 * 40 * 4


def test_an_environment_that_does_not_fit_is_refused(config):
    assert "multiple of" in refusal(GymnasiumPlant, Swing(), config.override({"task.dt": 0.012}))
    assert "a Box of 3 torques" in refusal(GymnasiumPlant, Swing(), Config.load("paper"))
    servo = config.override({"control.interface": "position"})
    assert "expected torque" in refusal(GymnasiumPlant, Swing(), servo)


def test_the_reacher_example_ends_at_the_environments_own_target(capsys):
    pytest.importorskip("gymnasium")
    pytest.importorskip("mujoco")
    names = runpy.run_path(str(EXAMPLES / "gymnasium_reacher.py"), run_name="__main__")
    assert names["result"].goal_reached
    assert np.linalg.norm(names["left"]) < 0.002
