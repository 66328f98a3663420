"""Sessions that are told an outcome after each rollout."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from task_helpers import chain, config_on, refusal

from pi2_ddp_ros import Config, Journal, Output, SessionError, learn, load_policy, play
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.plants import make_simulator
from pi2_ddp_ros.problem import Problem

THROW = {
    "robot.tool_offset": [0.3, 0, 0],
    "robot.armature": 0.05,
    "task": {
        "start": [-0.5, 1.2, 0.9],
        "tool_goal": [0.95, 0, 0],
        "tool_velocity": [0.6, 0, 0.8],
        "steps": 15,
        "dt": 0.04,
    },
    "terms.landing": {
        "type": "outcome",
        "target": [1.4],
        "tolerance": 0.01,
        "adjust": ["task.tool_velocity"],
        "step": [0.1, 0, 0.1],
    },
}
SCORE = {"terms.landing.target": None, "terms.landing.tolerance": None}


def throwing(folder, settings=None):
    return config_on(folder, chain(), THROW).override(settings or {})


class Thrower:
    """The ball falls to z = -1 and is measured to 1 mm. `slips` replaces some answers."""

    def __init__(self, config, slips=None):
        self.problem, self.slips = Problem.from_config(config), slips or {}
        self.simulator, self.resets = make_simulator(self.problem.arm, config), 0

    def reset(self, state):
        self.resets += 1
        return self.simulator.reset(state[None], 0)[0]

    def step(self, torque):
        return self.simulator.step(torque[None])[0]

    def follow(self, *command):
        return self.step(np.concatenate(command))

    def outcome(self):
        noise = 0.001 * np.random.default_rng(self.resets).standard_normal()
        return self.slips.get(self.resets, [round(self.landing() + noise, 4)])

    def landing(self):
        q, dq = np.split(self.simulator.states[0], 2)
        x, _, z = self.problem.kinematics.position(q)
        forwards, _, upwards = 0.9 * self.problem.kinematics.jacobian(q)[0] @ dq
        return x + forwards * (upwards + np.sqrt(upwards**2 + 2 * 9.81 * (z + 1))) / 9.81

    def blind(self):
        """Without outcome(), so that a person is asked."""
        return SimpleNamespace(reset=self.reset, step=self.step, follow=self.follow)


SERVO = {"control.interface": "position"}
IMPEDANCE = {"control": {"interface": "impedance", "stiffness": 300, "damping": 15}}


@pytest.mark.parametrize("interface", [{}, IMPEDANCE], ids=["torque", "impedance"])
def test_the_settings_move_until_the_target_is_met(tmp_path, interface):
    config = throwing(tmp_path, interface)
    plant = Thrower(config)
    result = learn(config, plant, tmp_path / "out")
    assert (result.goal_reached, result.limit_violations) == (True, 0)
    assert result.rollouts == plant.resets <= 10
    assert [miss.name for miss in result.misses] == ["landing"]
    forwards, sideways, _ = result.adjusted["task.tool_velocity"]
    assert (forwards > 0.7, sideways) == (True, 0)

    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["adjusted"] == result.adjusted
    assert load_policy(tmp_path / "out").policy.adjusted[0] == forwards
    last = list(Journal(tmp_path / "out").batches())[-1]
    assert last.rollouts.outcome[0] == plant.outcome()
    played = play(tmp_path / "out", plant)
    assert played.within_tolerances and played.outcome == plant.outcome()
    assert plant.landing() == pytest.approx(1.4, abs=0.006)
    assert not play(result, plant.blind()).within_tolerances


def test_a_discarded_try_is_made_again_and_a_blunder_is_overruled(tmp_path):
    config, seen = throwing(tmp_path, SERVO), []
    plant = Thrower(config, slips={2: None, 4: [14.0]})
    result = learn(config, plant, on_batch=lambda _, trials, __: seen.append(trials.set_points))
    assert np.array_equal(seen[1], seen[2])
    assert result.goal_reached and result.rollouts <= 12


def test_a_target_beyond_the_limits_passes_none_and_is_not_claimed(tmp_path):
    config = throwing(tmp_path, SERVO | {"terms.landing.target": 9.0, "learner.max_rollouts": 6})
    plant = Thrower(config)
    result = learn(config, plant)
    assert (result.goal_reached, result.limit_violations) == (False, 0)
    assert 9.0 - result.misses[0].error > 1.6  # but it has got as far as it could


def test_a_stated_tolerance_of_the_goal_is_judged_too(tmp_path):
    config = throwing(tmp_path, SERVO | {"task.tolerance": 0.005})
    result = learn(config, Thrower(config))
    assert [miss.name for miss in result.misses] == ["landing", "final position", "final velocity"]
    assert result.goal_reached


def test_one_score_is_minimised(tmp_path):
    settings = {"terms.landing.type": "measured", "terms.landing.step": [0.1, 0, 0]}
    config = config_on(tmp_path, chain(), THROW | SERVO)
    config = config.override(SCORE | settings | {"terms.landing.unit": None})
    plant = Thrower(config)
    told = plant.blind()
    told.outcome = lambda: abs(plant.outcome()[0] - 1.4)
    result = learn(config, told)
    assert result.cost < 0.01 and result.rollouts <= 20
    assert play(result, told).outcome[0] < 0.01


def test_a_sampling_learner_takes_a_measured_cost_from_the_plant():
    sampling = {"learner.algorithm": "pi2", "learner.max_rollouts": 2, "terms.measured": {}}
    config = Config.load("paper", sampling)
    plant = Thrower(config)
    told = plant.blind()
    assert "expected something to measure it" in refusal(learn, config, told)
    told.outcome = lambda: 7e9
    assert learn(config, told).cost > 7e9


def test_typed_outcomes_survive_an_interruption(tmp_path, monkeypatch, capsys):
    config = throwing(tmp_path, SERVO)
    plant, unbroken = Thrower(config), learn(config, Thrower(config))
    mishaps = {1: ["", "far", "1 2"], 2: [EOFError], 3: [KeyboardInterrupt]}

    def person(prompt):
        assert f"Rollout {plant.resets}," in prompt
        if not (pending := mishaps.get(plant.resets)):
            return f"{100 * plant.outcome()[0]:.2f} cm".replace(".", ",")
        if isinstance(mishap := pending.pop(), str):
            return mishap
        raise mishap

    monkeypatch.setattr("builtins.input", person)
    out = tmp_path / "out"
    with pytest.raises(SessionError, match="before the outcome of rollout 2"):
        learn(config, plant.blind(), out)
    assert json.loads((out / "summary.json").read_text())["rollouts"] == 2
    with pytest.raises(KeyboardInterrupt):
        learn(config, plant.blind(), Output(out, resume=True))
    result = learn(config, plant.blind(), Output(out, resume=True))
    assert result.rollouts == unbroken.rollouts == plant.resets
    assert result.policy.adjusted == pytest.approx(unbroken.policy.adjusted)
    assert len(list(Journal(out).batches())) == result.rollouts
    assert capsys.readouterr().out.count("Not understood") == 3


def test_the_basket_example_is_learned_and_played(tmp_path, capsys):
    pytest.importorskip("mujoco")
    assert not main(["learn", "puma_basket", "--no-ros", "--out", str(tmp_path)])
    assert not main(["play", str(tmp_path), "--no-ros"])
    told = capsys.readouterr().out
    assert "Goal reached" in told and "task.tool_velocity: [" in told
    assert "outcome [1.4" in told.splitlines()[-1] and "MORE" not in told


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"terms.landing.adjust": ["task.tool_velocty"]}, "did you mean task.tool_velocity?"),
        ({"terms.landing.adjust": ["task.duration"]}, "task.duration must stay as it is"),
        ({"terms.landing.adjust": ["robot.effort_limit"]}, "must stay as it is"),
        ({"terms.landing.adjust": ["terms.landing.target"]}, "must stay as it is"),
        ({"terms.landing.adjust": ["task.tool_orientation"]}, "expected a first guess"),
        ({"terms.landing.adjust": None}, "list in its `adjust`"),
        ({"terms.landing.step": [1, 2]}, "expected 1 or 3 numbers"),
        ({"terms.landing.step": 0}, "whose step is not 0"),
        ({"terms.landing.tolerance": None}, "terms.landing.tolerance: expected"),
        ({"terms.landing.target": [0.0] * 9}, "expected 1 to 8 numbers"),
        ({"terms.measured": {}}, "expected one outcome"),
        ({"learner.algorithm": "pi2"}, "needs the default learner"),
        ({"task.duration": "shortest"}, "give a time"),
    ],
)
def test_what_cannot_be_adjusted_is_refused(tmp_path, settings, words):
    assert words in refusal(lambda: Problem.from_config(throwing(tmp_path, settings)))


def test_an_outcome_of_the_wrong_size_is_named(tmp_path):
    config = throwing(tmp_path, SERVO)
    with pytest.raises(SessionError, match=r"outcome\(\): expected 1 finite number, as in terms"):
        learn(config, Thrower(config, slips={1: [1.0, 2.0]}))
