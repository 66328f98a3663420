"""Typed numbers, and the searches for settings."""

import numpy as np
import pytest

from pi2_ddp_ros.adjustment import Attained
from pi2_ddp_ros.costs.outcome import Awaited, Outcome
from pi2_ddp_ros.learners.aiming.least_score import LeastScore
from pi2_ddp_ros.learners.aiming.local_model import LocalModel
from pi2_ddp_ros.learners.aiming.search import Wall
from pi2_ddp_ros.learners.aiming.to_target import ToTarget
from pi2_ddp_ros.session.typed import read_typed


def term(size=2, unit="m"):
    return Awaited("landing", Outcome("outcome"), np.zeros(size), 0.01, unit)


@pytest.mark.parametrize(
    "line",
    [
        "0.53 -0.02",
        "  0.53,   -0.02\r",
        "0.53,-0.02",
        "0,53; -0,02",
        "0,53, -0,02",
        "[0.53, -0.02]",
        "(.53\t−.02)",
        "53cm -20 mm",
        "53 CM, -2 cm",
        "x=0.53 y: -0.02 m",
        "+5.3e-1 -2E-2",
        "０.５３ -0.02",
    ],
)
def test_numbers_are_read_as_people_type_them(line):
    assert read_typed(term(), line) == pytest.approx([0.53, -0.02])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "expected numbers"),
        ("0.53", "expected 2 finite numbers"),
        ("1,5", "expected 2 finite numbers"),
        ("0,53,0,02", "space between"),
        ("1,234 0", "may mean 1.234 or 1234"),
        ("1,234.5", "decimal"),
        ("0,53 -0.02", "decimal"),
        ("53 2 cm", "each number its unit"),
        ("53 kg 2 kg", "expected numbers in m"),
        ("y=2 x=1", "in the order"),
        ("0.5-0.6", "expected numbers"),
        ("0.5.3 1", "expected numbers"),
        ("nan 1", "expected numbers"),
        ("1e999 1", "finite"),
        ("1" * 2000, "at most"),
    ],
)
def test_what_could_mean_two_things_is_asked_again(line, words):
    with pytest.raises(ValueError, match=words):
        read_typed(term(), line)


def test_units_are_those_of_the_term_and_a_try_can_be_discarded():
    assert read_typed(term(1, "cm"), "0,5 m") == pytest.approx([50])
    assert read_typed(term(1, "rad"), "90°") == pytest.approx([np.pi / 2])
    assert read_typed(term(3), "1,2,3") == pytest.approx([1, 2, 3])
    assert np.isnan(read_typed(term(), "D")).all()


def at(settings):
    return Attained(np.array(settings, float), np.empty(0))


@pytest.mark.parametrize("seed", range(3))
def test_the_local_model_finds_any_slopes_despite_a_blunder(seed):
    random = np.random.default_rng(seed)
    truth, offsets = 4 * random.standard_normal((2, 4)), random.standard_normal((10, 3))
    errors = np.c_[np.ones(10), offsets] @ truth.T + 0.05 * random.standard_normal((10, 2))
    errors[3, 0] += 100
    model = LocalModel.fit(offsets, np.empty((10, 0)), errors, np.eye(2, 3)[None])
    assert np.c_[model.error, model.slopes] == pytest.approx(truth, abs=0.25)
    assert 0 < model.slope_variance < 0.1


def test_a_wall_is_gone_round_by_a_setting_to_spare():
    search = ToTarget(np.array([12.0]), 1.0, np.empty((0, 1, 2)))
    for settings in [1, 0], [0, 1], [0, 0]:
        search.observe(at(settings), np.array([4.0, 3.0]) @ np.array(settings)[:, None])
    wall = Wall(np.array([1.0, 0]), np.array([1.0, 0]))
    proposed = search.propose(at([0, 0]), [wall], exploring=False)
    assert proposed[0] <= 1 + 1e-6
    assert proposed @ [4, 3] == pytest.approx(12, abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_bowl_is_descended(seed):
    random, best = np.random.default_rng(seed), np.array([3.0, -4.0])
    search, settings = LeastScore(2, random), np.zeros(2)
    for left in reversed(range(20)):
        search.observe(at(settings), np.sum((settings - best) ** 2) + random.normal(0, 0.5, 1))
        settings = search.propose(at(settings), [], exploring=left > 0)
    assert np.linalg.norm(settings - best) < 0.7
