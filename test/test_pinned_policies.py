"""The bundled tasks' policies, which moving and splitting code must leave as they are."""

import json
from pathlib import Path

import numpy as np
import pytest

from pi2_ddp_ros import Config, learn

PINS = json.loads(Path(__file__).with_name("samples").joinpath("pins.json").read_text())


def fingerprint(name):
    result = learn(Config.load(name))
    return [result.rollouts, result.cost, *map(np.linalg.norm, vars(result.policy).values())]


@pytest.mark.parametrize("name", PINS)
def test_the_policy_is_unchanged(name):
    assert fingerprint(name) == pytest.approx(PINS[name], rel=1e-6)
