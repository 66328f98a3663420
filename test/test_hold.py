"""`task.hold`: staying at the goal, as part of the rollout."""

import numpy as np
import pytest
from task_helpers import problem_of, refusal

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.planning.guess import first_guess

BY_TOLERANCES = {"cost.terminal": None, "cost.state": None, "cost.effort": None}
TIMING = {"task.duration": 0.8, "task.hold": 0.3}


def test_the_arm_arrives_on_time_and_stays():
    result = learn(Config.load("paper", BY_TOLERANCES | TIMING | {"task.dt": 0.02}))
    assert result.goal_reached and len(result.policy.u_ff) == 55
    errors = np.abs(result.policy.x_ref[40:] - result.problem.goal)
    assert errors[:, :3].max() < 0.01 and errors[:, 3:].max() < 0.1


def test_leaving_the_goal_during_the_hold_is_a_miss():
    problem = problem_of("paper", TIMING)
    x = first_guess(problem.task).x
    assert all(miss.met for miss in problem.misses(x))
    x[-5, 0] += 0.02
    assert [miss.name for miss in problem.misses(x) if not miss.met] == ["held position"]


def test_the_first_path_keeps_to_the_duration():
    via = {"terms.on_the_way": {"type": "via_point", "time": 0.4, "joints": [0.2, 0.6, -2.8]}}
    plain, holding = (problem_of("paper", via | TIMING | {"task.hold": hold}) for hold in (0, 0.3))
    assert np.array_equal(holding.task.first_path[: plain.steps + 1], plain.task.first_path)
    assert np.allclose(holding.task.first_path[plain.steps :], plain.goal[:3])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"task.goal_velocity": 0.5}, "task.hold: expected a goal at rest"),
        ({"task.hold": 1e300}, "task.hold: expected at most"),
        ({"terms.late": {"type": "via_point", "time": 1, "joints": 0}}, "the task's 0.8 s"),
    ],
)
def test_what_cannot_be_held_is_refused(settings, words):
    assert words in refusal(problem_of, "paper", TIMING | settings)
