"""The tutorial and the pages on results, run as a reader would run them."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from test_session import Arm

from pi2_ddp_ros import Config, Session, learn, learners
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.threads import one_thread

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    text = (ROOT / "docs" / f"{page}.md").read_text()
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


def run_python(page, **names):
    for block in blocks(page, "python"):
        exec(block, names)
    return SimpleNamespace(**names)


def run_commands(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        _, *words = shlex.split(line, comments=True)
        assert main(words + ["--no-ros"] * (words[0] in ("learn", "play"))) == 0, line


def test_the_tutorial_and_what_builds_on_it():
    pytest.importorskip("rosbags")
    shutil.copy(ROOT / "urdf" / "puma560.urdf", "my_arm.urdf")
    Path("reach.yaml").write_text(*blocks("tutorial", "yaml"))
    run_commands("tutorial")
    for name in ("first", "reach", "quick"):
        assert json.loads(Path(name, "summary.json").read_text())["goal_reached"]
    Path("reach", "trajectory.yaml").unlink()
    run_commands("results")
    run_commands("exports")

    config = Config.load("reach.yaml")
    problem = Session(config).problem
    limit = problem.robot.limits.effort
    x = run_python("exports", np=np, arm=Arm(config), start=problem.start, limit=limit).x
    assert problem.kinematics.position(x[:6]) == pytest.approx([0.45, 0.35, 0.85], abs=1e-3)


def test_the_python_api():
    with one_thread():  # as in learn(), or the session driven by hand would round otherwise
        names = run_python("python")
    saved = json.loads(Path("paper-3/summary.json").read_text())
    assert names.session.result().cost == saved["cost"]


def test_the_skills_page():
    assert run_python("skills").served.succeeded and Path("region/served.npz").exists()


def test_the_example_learner_learns(monkeypatch):
    # In place of a file and its line in LEARNERS.
    monkeypatch.setitem(sys.modules, "pi2_ddp_ros.learners.example", run_python("extending"))
    monkeypatch.setitem(learners.LEARNERS, "random", "example:RandomSearch")
    first, later = (
        learn(Config.load("paper", {"learner": {"algorithm": "random", "max_rollouts": budget}}))
        for budget in (1, 61)
    )
    assert later.cost < first.cost

    monkeypatch.setitem(learners.LEARNERS, "shrinking", "example:ShrinkingSearch")
    shrinking = Config.load("paper", {"learner": {"algorithm": "shrinking", "max_rollouts": 61}})
    assert learn(shrinking.override({"learner.shrink": 1})).cost == pytest.approx(later.cost)
    assert learn(shrinking).cost != pytest.approx(later.cost)
