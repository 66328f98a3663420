"""What the fit finds on plants that differ from their URDF, judged on motions it has not seen."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from pi2_ddp_ros import Config
from pi2_ddp_ros.model import DataSet, LearnedDynamics, Motion, Record, design, features, identify
from pi2_ddp_ros.model.consistency import pseudo_inertia
from pi2_ddp_ros.model.observations import Observations, most_rows
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.robot.limits import random_positions
from testbed.plants import Arm, with_payload, with_scaled_links


def shaken(config, seed, effect=None, size=0.2):
    """A rollout under smooth random torques."""
    arm, random = Arm(config, effect), np.random.default_rng(seed)
    time, m = config.task.dt * np.arange(arm.problem.steps)[:, None, None], arm.problem.robot.m
    waves = np.sin(time * random.uniform(5, 30, (m, 3)) + random.uniform(0, 6, (m, 3))).sum(-1)
    x, u = arm.replay(size * waves[None] * arm.limits.effort)
    return Record(Motion(x[0], u[0]), config.task.dt)


def fitted(config, *records):
    return identify(Problem.from_config(config).arm, DataSet(records))


def velocity_error(model, record):
    """One step ahead, as a share of the velocity's change."""
    defects = LearnedDynamics(model, record.dt).linearize(record.motion).defects
    n = model.robot.n
    return defects[:, n:].std() / np.diff(record.motion.x[:, n:], axis=0).std()


@cache
def lagging():
    config = Config.load("friction")
    return fitted(config, *(shaken(config, seed, "lag") for seed in range(2)))


def test_friction_and_lag_are_found_as_what_they_are():
    model, sim = lagging(), Config.load("friction").sim
    weights = {term.feature.name: term.weights.sum(axis=1) for term in model.terms}
    np.testing.assert_allclose(weights["Coulomb friction"], sim.coulomb_friction, rtol=0.1)
    assert model.actuators.lag == pytest.approx(0.03, abs=0.002)
    assert abs(model.actuators.delay) < 0.002
    assert all(term.share < 0.02 for term in model.terms if term.feature.flexible)


def test_linearize_matches_finite_differences_with_friction_and_lag():
    config, random = Config.load("friction", {"task.steps": 12}), np.random.default_rng(0)
    dynamics, seen = LearnedDynamics(lagging(), 0.02), shaken(config, 5, "lag").motion
    motion = dynamics.simulate(seen.x[0], seen.u)
    linear = dynamics.linearize(motion)
    assert np.abs(linear.defects).max() < 1e-9

    dx, du = 1e-5 * random.normal(size=6), 1e-3 * random.normal(size=motion.u.shape)
    above, below = (dynamics.simulate(motion.x[0] + s * dx, motion.u + s * du) for s in (1, -1))
    change = (above.x - below.x) / 2
    predicted = (
        linear.by_state @ change[:-1, :, None]
        + linear.by_torque @ du[..., None]
        + linear.by_history @ linear.history.along(du)[..., None]
    )
    np.testing.assert_allclose(predicted[..., 0], change[1:], atol=2e-9)


def test_a_step_is_the_plants():
    config = Config.load("friction")
    dynamics = LearnedDynamics(fitted(config, shaken(config, 0), shaken(config, 1)), 0.02)
    motion = shaken(config, 2).motion
    errors = dynamics.step(motion.x[:-1], motion.u) - motion.x[1:]
    assert errors[:, 3:].std() < 0.02 * np.diff(motion.x[:, 3:], axis=0).std()


@pytest.mark.parametrize("dt", [0.01, 0.04])
def test_a_model_and_its_memory_hold_at_another_dt(dt):
    timing = {"task.dt": dt, "task.steps": round(0.8 / dt), "sim.substeps": round(dt / 0.001)}
    other = shaken(Config.load("friction", timing), 3, "lag")
    assert velocity_error(lagging(), other) < 0.05
    config = Config.load("friction")
    mixed = fitted(config, replace(other, session=1), shaken(config, 0, "lag"))
    assert LearnedDynamics(mixed, 0.02).lag == pytest.approx(0.03, abs=0.002)


@pytest.mark.parametrize("factor", [0.2, 5])
def test_data_overrule_the_urdf(tmp_path, factor):
    config = Config.load("puma6")
    wrong = with_scaled_links(config, tmp_path, lambda: factor).override({"robot.armature": 0.01})
    assert velocity_error(fitted(wrong, shaken(config, 0)), shaken(config, 1)) < 0.01


def test_dull_noisy_data_give_links_that_can_exist():
    noise = {"sim.position_noise": 1e-3, "sim.velocity_noise": 0.05, "task.steps": 15}
    config = Config.load("puma6", noise)
    model = fitted(config, shaken(config, 0, "cable", size=0.01))
    assert np.linalg.eigvalsh(pseudo_inertia(model.body.links)).min() > 0
    poses = random_positions(model.robot.limits, 200)
    assert np.linalg.eigvalsh(model.mass_matrix(poses)).min() > 0


def test_a_new_payload_is_learned_from_one_rollout(tmp_path):
    config = Config.load("friction")
    loaded = with_payload(config, tmp_path, 3)
    memory = [replace(shaken(config, seed), session=1) for seed in range(6)]
    stale, new, unseen = fitted(config, *memory), shaken(loaded, 7), shaken(loaded, 8)
    assert LearnedDynamics(stale, 0.02).refuted_by(new.motion)
    assert not LearnedDynamics(stale, 0.02).refuted_by(shaken(config, 7).motion)
    assert velocity_error(fitted(config, *memory, new), unseen) < velocity_error(stale, unseen) / 8


def test_the_uncertainty_covers_a_new_motion():
    config = Config.load("noisy")
    dynamics = LearnedDynamics(fitted(config, shaken(config, 0, size=0.1)), 0.02)
    unseen = shaken(Config.load("friction"), 1, size=0.3).motion
    signals = dynamics.signals(unseen)
    errors = signals.u - dynamics.model.required(signals)
    assert 0.3 < np.std(errors / np.sqrt(dynamics.model.variance(signals))) < 3
    assert not dynamics.refuted_by(unseen)


def test_a_long_record_is_thinned():
    robot = Problem.from_config(Config.load("puma6")).robot
    long = Record(Motion(np.zeros((30_001, 12)), np.zeros((30_000, 6))), 0.02)
    steps = Observations.of(robot, DataSet((long,))).steps
    assert len(steps) <= most_rows(6) < 30_000 and steps[-1] == 29_999


@pytest.mark.parametrize("steps", [1, 3, 30])
@pytest.mark.parametrize("kind", ["still", "blocked", "coasting", "reversed", "wild"])
def test_any_data_give_a_finite_model_that_can_exist(kind, steps):
    config = Config.load("paper", {"task.steps": 30})
    motion, random = shaken(config, 0).motion, np.random.default_rng(steps)
    x, u = motion.x[: steps + 1], motion.u[:steps]
    x, u = {
        "still": (0 * x, 0 * u),
        "blocked": (0 * x, u),
        "coasting": (x, 0 * u),
        "reversed": (x, -u),
        "wild": (1e3 * random.normal(size=x.shape), 1e3 * random.normal(size=u.shape)),
    }[kind]
    model = fitted(config, *[Record(Motion(x, u), 0.02)] * 2)
    linear = LearnedDynamics(model, 0.02, Motion(x, u)).linearize(Motion(x, u))
    assert np.isfinite(linear.defects).all() and np.isfinite(linear.by_state).all()
    assert np.linalg.eigvalsh(model.mass_matrix(motion.x[:, :3])).min() > 0


def test_a_weak_motor_is_found_and_the_inertia_stays_symmetric():
    config, gain = Config.load("puma6"), np.array([1, 0.8, 1, 1, 1, 1])
    motion = shaken(config, 0).motion
    model = fitted(config, Record(Motion(motion.x, motion.u / gain), 0.02))
    np.testing.assert_allclose(
        model.actuators.gain[:3] / model.actuators.gain[0], gain[:3], atol=0.02
    )
    inertia = LearnedDynamics(model, 0.02).linearize(motion).inertia
    np.testing.assert_allclose(inertia, inertia.swapaxes(1, 2), atol=1e-12)


def test_the_correction_mends_one_motion_and_leaves_the_model_alone():
    check = shaken(Config.load("friction"), 3, "hysteresis").motion
    plain, corrected = (LearnedDynamics(lagging(), 0.02, each) for each in (None, [check] * 3))
    before, after = (each.linearize(check).defects.std() for each in (plain, corrected))
    assert after < before / 10
    assert np.array_equal(
        plain.step(check.x[:3], check.u[:3]), corrected.step(check.x[:3], check.u[:3])
    )


def test_the_manuals_feature_is_found_where_it_acts(monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "model.md").read_text()
    module = {"__name__": f"{features.__name__}.drag", "__package__": features.__name__}
    exec(page.split("```python\n")[2].split("```")[0], module)
    monkeypatch.setattr(design, "FEATURES", (*features.FEATURES, module["Drag"]))
    config = Config.load("friction")
    model = fitted(config, *(shaken(config, seed, "drag", size=0.4) for seed in range(2)))
    (drag,) = (term for term in model.terms if term.feature.name == "drag")
    np.testing.assert_allclose(drag.weights[:, 0], 0.06 * model.robot.limits.effort, rtol=0.2)
