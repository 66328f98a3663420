"""The sensors' filter, the integrator's lean and the noise, from states alone."""

import numpy as np
import pytest

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.model import Sensors

DT, STEPS, JOINTS = 0.02, 50, 3


def moved(seed, substeps=200, cutoff=None, explicit=False, noise=(0.0, 0.0)):
    """Measured and true states of masses under held forces, stepped by Euler's method."""
    random, h = np.random.default_rng(seed), DT / substeps
    time = DT * np.arange(STEPS)[:, None, None]
    waves = np.sin(time * random.uniform(3, 30, (JOINTS, 3)) + random.uniform(0, 6, (JOINTS, 3)))
    share = 1 if cutoff is None else -np.expm1(-2 * np.pi * cutoff * h)
    q = dq = filtered = np.zeros(JOINTS)
    states = [np.r_[q, dq, filtered]]
    for ddq in 4 * waves.sum(axis=-1):
        for _ in range(substeps):
            q, dq = q + h * (dq if explicit else dq + h * ddq), dq + h * ddq
            filtered = filtered + share * (dq - filtered)
        states.append(np.r_[q, dq, filtered])
    q, dq, filtered = np.split(np.array(states), 3, axis=1)
    errors = np.repeat(noise, JOINTS) * random.standard_normal((STEPS + 1, 2 * JOINTS))
    return np.hstack([q, filtered]) + errors, np.hstack([q, dq])


@pytest.mark.parametrize("cutoff", [5, 20, 100])
def test_a_filter_is_found_and_undone(cutoff):
    measured, true = moved(cutoff, cutoff=cutoff, noise=(1e-5, 1e-3))
    sensors = Sensors.estimate([measured], DT)
    assert sensors.velocity_lag == pytest.approx(1 / (2 * np.pi * cutoff), rel=0.1)
    errors, raw = sensors.true_states(measured, DT) - true, measured - true
    assert errors.std() < raw.std() / 4
    assert np.abs(errors[-1]).max() < np.abs(raw).max() / 5
    assert np.abs(sensors.measured(true, DT) - measured).max() < 0.01


@pytest.mark.parametrize(
    ("substeps", "explicit", "lean"), [(1, True, 0), (1, False, 1), (4, False, 0.625)]
)
def test_an_integrators_lean_is_no_filter(substeps, explicit, lean):
    measured, _ = moved(0, substeps, explicit=explicit)
    sensors = Sensors.estimate([measured], DT)
    assert (sensors.lean, sensors.velocity_lag) == (pytest.approx(lean, abs=1e-6), 0)
    assert sensors.noise.max() < 1e-8
    assert sensors.true_states(measured, DT) is measured


def test_white_noise_is_measured():
    sensors = Sensors.estimate([moved(seed, noise=(1e-4, 5e-3))[0] for seed in range(4)], DT)
    np.testing.assert_allclose(sensors.noise, np.repeat([1e-4, 5e-3], JOINTS), rtol=0.4)
    assert sensors.velocity_lag == 0


@pytest.mark.parametrize("steps", [1, 2, 6, 40])
def test_a_short_or_still_rollout_shows_nothing(steps):
    sensors = Sensors.estimate([np.zeros((steps + 1, 4))], DT)
    assert (sensors.lean, sensors.velocity_lag, sensors.noise.max()) == (0.5, 0, 0)


def test_a_joint_that_gravity_swings_is_no_sign_of_a_filter():
    records = learn(Config.load("cartpole_reach", {"learner.max_rollouts": 2})).data.records
    sensors = Sensors.estimate([record.motion.x for record in records], DT)
    assert (sensors.lean, sensors.velocity_lag) == (pytest.approx(0.625, abs=0.01), 0)


@pytest.mark.parametrize("seed", range(5))
def test_noise_does_not_turn_half_a_steps_lean_into_a_filter(seed):
    """The final velocity would then be misjudged by half a step's acceleration."""
    measured, _ = moved(seed, substeps=1, noise=(3e-4, 0.01))
    assert Sensors.estimate([measured], DT).velocity_lag == 0
    measured, _ = moved(seed, cutoff=1 / (np.pi * DT), noise=(1e-5, 1e-3))
    assert Sensors.estimate([measured], DT).velocity_lag == pytest.approx(DT / 2, rel=0.05)
