"""The model's parts, against dense solutions, fine simulations and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from pi2_ddp_ros.model import DataSet, Motion, Record
from pi2_ddp_ros.model.actuators import Actuators
from pi2_ddp_ros.model.consistency import consistent_shift, link_parameters, pseudo_inertia
from pi2_ddp_ros.model.correction import repeatable_part
from pi2_ddp_ros.model.data_set import MOST_REMEMBERED
from pi2_ddp_ros.model.features import FEATURES
from pi2_ddp_ros.model.regression import Belief, Group, Moments, Prior, regress
from pi2_ddp_ros.model.signals import Signals, leaky_sum
from pi2_ddp_ros.model.weighting import correlation_time

DT = 0.02


@pytest.mark.parametrize("kind", [kind for kind in FEATURES if not kind.nuisance])
def test_a_features_jacobians_match_finite_differences(kind):
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 8)) * np.geomspace(0.01, 1, 40)[:, None]
    signals = Signals.of_steps(x[:-1], x[1:], random.normal(size=(39, 4)), DT, 0.5)
    for feature in kind.candidates(signals):
        count = feature.columns(signals).shape[-1]
        weights = np.broadcast_to(random.normal(size=(1 if kind.shared else 4, count)), (4, count))
        jacobians = feature.jacobians(signals, weights)
        for name in ("q", "dq", "ddq", "u"):
            nudge = 1e-6 * random.normal(size=(39, 4))
            above, below = (
                feature.columns(replace(signals, **{name: getattr(signals, name) + each}))
                for each in (nudge, -nudge)
            )
            change = np.sum((above - below) * weights, axis=-1) / 2
            jacobian = jacobians.get(name, np.zeros((39, 4, 4)))
            np.testing.assert_allclose(np.einsum("jab,jb->ja", jacobian, nudge), change, atol=1e-10)
        assert kind.reads_torque == ("u" in jacobians)


@pytest.mark.parametrize(("delay", "lag"), [(0, 0), (0.007, 0), (0.047, 0), (0.025, 0.03)])
def test_actuators_deliver_what_a_fine_simulation_does(delay, lag):
    actuators, tick = Actuators(np.array([0.9, 1.1]), delay, lag), 1e-4
    u = np.random.default_rng(0).normal(size=(12, 2))
    held = np.repeat(u, round(DT / tick), axis=0)
    delayed = np.pad(held, ((round(delay / tick), 0), (0, 0)))[: len(held)]
    keep = np.exp(-tick / lag) if lag else 0.0
    fine = actuators.gain * leaky_sum((1 - keep) * delayed, keep).reshape(12, -1, 2).mean(axis=1)
    delivered = actuators.delivered(u, DT)
    np.testing.assert_allclose(delivered, fine, atol=5e-3)

    history, by_history, by_command = actuators.state_space(DT)
    np.testing.assert_allclose(history.along(u) @ by_history.T + u @ by_command.T, delivered)
    np.testing.assert_allclose(history.along(u)[1:, :2], u[:-1])


def regression(random, own, shared, noise, belief, iterations):
    """Three joints' rows for these true weights, and the posterior."""
    columns = random.normal(size=(3, 200, own.shape[1] + len(shared)))
    weights = np.hstack([own, np.tile(shared, (3, 1))])
    target = (columns @ weights[..., None]) + noise * random.normal(size=(3, 200, 1))
    rows = np.concatenate([columns, target], axis=-1)
    moments = Moments(rows.swapaxes(1, 2) @ rows, np.full(3, 200.0), np.ones(3), 0 * rows[:, 0])
    priors = Prior.of_groups([Group(2, belief)] * 2, 3), Prior.of_groups([Group(2, belief)] * 2)
    return columns, target, regress(moments, *priors, np.full(3, noise), iterations)[0]


def test_regress_gives_the_dense_posterior():
    random = np.random.default_rng(0)
    own, shared = random.normal(size=(3, 4)), random.normal(size=4)
    columns, target, posterior = regression(random, own, shared, 3.0, Belief.FIXED, 1)
    dense = np.zeros((3, 200, 16))
    for joint in range(3):
        dense[joint][:, [*range(4 * joint, 4 * joint + 4), 12, 13, 14, 15]] = columns[joint]
    dense = dense.reshape(-1, 16) / 3.0
    covariance = np.linalg.inv(np.eye(16) + dense.T @ dense)
    mean = covariance @ dense.T @ target.ravel() / 3.0
    np.testing.assert_allclose(np.r_[posterior.own.ravel(), posterior.shared], mean)
    root, coupling = posterior.shared_root, posterior.coupling[0]
    np.testing.assert_allclose(root @ root.T, covariance[12:, 12:])
    np.testing.assert_allclose(-coupling @ root.T, covariance[:4, 12:])
    own_covariance = posterior.own_covariance[0] + coupling @ coupling.T
    np.testing.assert_allclose(own_covariance, covariance[:4, :4])


def test_regress_finds_the_noise_and_drops_what_is_not_there():
    own, shared = np.tile([0.5, -1, 0, 0], (3, 1)), np.array([0, 0, 2.0, 1])
    posterior = regression(np.random.default_rng(1), own, shared, 0.1, Belief.UNUSUAL, 20)[2]
    np.testing.assert_allclose(posterior.noise, 0.1, rtol=0.15)
    np.testing.assert_allclose(posterior.own, own, atol=0.03)
    assert not posterior.own[:, 2:].any() and not posterior.shared[:2].any()


def test_correlated_rows_count_for_less():
    white = np.random.default_rng(0).normal(size=(20_000, 2))
    np.testing.assert_allclose(correlation_time(white), 1, atol=0.05)
    np.testing.assert_allclose(correlation_time(leaky_sum(white, 0.8)), 9, rtol=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_the_consistent_link_is_the_nearest_that_can_exist(seed):
    random = np.random.default_rng(seed)
    link, by_z = random.normal(size=(1, 10)), random.normal(size=(1, 10, 12))
    z = consistent_shift(link, by_z, np.eye(4)[None], np.ones(1), np.zeros((1, 12)))
    assert np.linalg.eigvalsh(pseudo_inertia(link + by_z @ z)).min() > -1e-3

    def distance(root):
        possible = link_parameters(root.reshape(4, 4) @ root.reshape(4, 4).T)
        return np.sum((np.linalg.pinv(by_z[0]) @ (possible - link[0])) ** 2)

    assert z @ z == pytest.approx(minimize(distance, np.eye(4).ravel()).fun, rel=0.01)


def test_the_correction_keeps_what_repeats_and_not_the_noise():
    random, noise = np.random.default_rng(0), np.array([0.0, 0.01])
    repeating = 0.01 * np.sin(np.linspace(0, 7, 60))[:, None] * [0, 1]
    checks = [repeating + np.diff(noise * random.normal(size=(61, 2)), axis=0) for _ in range(8)]

    def error(count):
        found = repeatable_part(checks[:count], [np.zeros((61, 1))] * count, noise, DT)
        return np.std(found - repeating)

    assert error(8) < error(1) < repeating.std() / 3 < np.std(checks[0] - repeating) / 3
    exact = repeatable_part([repeating], [np.zeros((61, 1))], 0 * noise, DT)
    np.testing.assert_allclose(exact, repeating, atol=1e-12)


def test_memory_is_cut_fairly_and_never_crowds_out_this_session():
    motion = Motion(np.zeros((41, 2)), np.zeros((40, 1)))
    data = DataSet()
    for session, count in ((1, 10), (2, 2), (3, 7), (4, 3), (5, 9), (0, 10)):
        data = data.adding(*[Record(motion, DT, session=session)] * count)
    counts = np.bincount([record.session for record in data.records])
    assert counts.tolist() == [10, *[MOST_REMEMBERED // 40 // 5] * 5]
