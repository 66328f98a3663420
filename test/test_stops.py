"""Postures on a joint's stop, where arms are parked and slides are homed."""

import pytest
from task_helpers import INERTIAL, chain, config_on, problem_on, refusal, segment, urdf

from pi2_ddp_ros import learn


@pytest.mark.parametrize(("start", "goal"), [(0.0, 0.05), (0.1, 0.09)])
@pytest.mark.parametrize("seed", range(3))
def test_a_light_slide_that_starts_on_its_stop_never_passes_it(tmp_path, start, goal, seed):
    limit = '<limit lower="0" upper="0.1" effort="20" velocity="1"/>'
    xml = urdf(segment("s", "base", "prismatic", joint=limit, link=INERTIAL.replace("1.5", "0.1")))
    task = {"task.start": start, "task.goal": goal, "task.steps": 100, "learner.seed": seed}
    seen = []
    result = learn(config_on(tmp_path, xml, task), on_batch=lambda *batch: seen.append(batch[2]))
    assert result.misses[0].met and not any(rollouts.violated.any() for rollouts in seen)


def test_a_start_just_beyond_a_stop_is_clipped(tmp_path):
    assert problem_on(tmp_path, chain(), {"task.start": -3 - 1e-8}).start[0] == -3
    assert "from -3 to 3" in refusal(problem_on, tmp_path, chain(), {"task.start": -3.02})


def shown(folder, *rows):
    lines = [f"{time},{row}" for time, row in enumerate(rows)]
    (folder / "shown.csv").write_text("\n".join(["time,a,b,c", *lines]))
    return {"task": {"demonstration": "shown.csv", "start": None, "goal": None, "tolerance": 0.005}}


def test_the_goal_of_a_demonstration_that_ends_parked_is_moved_inside_the_margin(tmp_path):
    problem = problem_on(tmp_path, chain(), shown(tmp_path, "0,0,2", "0.5,0,2.999"))
    assert problem.goal[:3] == pytest.approx([0.5, 0, 3 - 0.0075])


def test_a_demonstration_that_returns_is_told_to_be_only_a_first_guess(tmp_path):
    task = shown(tmp_path, "0,0,1", "0.5,0,1", "0.002,0,1")
    (caution,) = problem_on(tmp_path, chain(), task).cautions
    assert all(word in caution for word in ("stand still", "task.track", "via_point", "path"))
    via = {"terms.via_point": {"time": 0.4, "joints": [0.5, 0, 1]}}
    assert not problem_on(tmp_path, chain(), task | via).cautions
