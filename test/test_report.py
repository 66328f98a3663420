"""report.html, opened in headless Chromium."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import test_hazards as hazards
from test_session import SAMPLING, sampling, simulated

from pi2_ddp_ros import Config, Journal, SessionError, learn
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.results.report import content
from pi2_ddp_ros.session import Session, run
from pi2_ddp_ros.storage import to_json

ODD = "</script><img src=x onerror=alert(1)><b>&amp;$style"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        software_webgl = "--enable-unsafe-swiftshader"
        browser = driver.chromium.launch(executable_path=chromium, args=[*QUIET, software_webgl])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Open a page offline; afterwards, it must have raised nothing and asked for nothing."""
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda asked: asked.url.startswith("http") and faults.append(asked.url))
    yield lambda path: (page.goto(path.as_uri()), page)[1]
    page.close()
    assert not faults


def traces(page, plot, key):
    return page.evaluate(f"document.getElementById('{plot}').data.map((trace) => trace.{key})")


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A session on a sliding, oddly named joint, with a mesh that is missing and an obstacle."""
    folder = tmp_path_factory.mktemp("odd")
    escaped = ODD.replace("&", "&amp;").replace("<", "&lt;")
    urdf = Problem.from_config(sampling()).robot.urdf
    urdf = urdf.replace('name="joint1" type="revolute"', f'name="{escaped}" type="prismatic"')
    urdf = urdf.replace('<box size="0.28 0.23 0.1"', '<mesh filename="absent.stl"')
    (folder / "arm.urdf").write_text(urdf)
    settings = {"robot.urdf": str(folder / "arm.urdf"), "robot.joints": ["joint3", ODD, "joint2"]}
    settings |= {"task.start": [-3, 0, 0.8], "task.goal": [-2.5, 0.1, 0.4]}
    settings |= {
        "terms.ball": {"type": "sphere", "center": [-1, 1, 1], "radius": 0.1},
    }
    config = Config.load("paper", SAMPLING | settings)
    learn(config, out=folder / "<i>out")
    return folder / "<i>out", Problem.from_config(config)


def test_the_page_replays_the_session_and_keeps_names_as_text(odd, visit):
    folder, problem = odd
    page = visit(folder / "report.html")
    batches = list(Journal(folder).batches())
    assert page.inner_text("h1") == "<i>out, learned with pi2_ddp"
    assert "Goal NOT reached after 16 rollouts" in page.inner_text("#outcome")
    assert ODD in page.inner_text("#config")
    assert ODD in page.text_content("#joints")
    assert "pinocchio" in page.inner_text("#versions")
    assert page.locator("img, b, i").count() == 0
    explored, checked, _ = traces(page, "curve", "y")
    assert sorted(explored + checked) == sorted(c for b in batches for c in b.rollouts.costs)
    assert traces(page, "terms", "name") == list(problem.cost.terms)

    page.select_option("#rollout", index=2)
    x, u = batches[1].rollouts.x[1], batches[1].rollouts.u[1]
    path = np.transpose([traces(page, "arm", axis)[3] for axis in "xyz"])
    assert path == pytest.approx(problem.kinematics.position(x[:, :3]), abs=1e-4)
    assert traces(page, "arm", "type").count("mesh3d") == 2
    bounds, torques = traces(page, "joints", "y")[4:6]
    assert max(filter(None, bounds)) == problem.robot.limits.effort[0]
    assert torques[:-1] == pytest.approx(u[:, 0], abs=1e-4)

    at_the_end = traces(page, "arm", "z")[0]
    page.fill("#time", "10")
    assert page.inner_text("#clock") == "0.20 s"
    assert traces(page, "arm", "z")[0] != at_the_end
    page.click("#play")
    page.wait_for_selector("#clock:text('0.50 s')")
    assert traces(page, "arm", "z")[0] == at_the_end
    assert page.locator("#arm canvas").count()


def test_sessions_are_compared_also_one_that_failed(odd, visit, tmp_path):
    session = Session(sampling(seed=4), simulated=True)

    def executor(trials, first):
        rollouts = simulated(session)(trials, first)
        rollouts.guarded[0, 3:5], rollouts.x[0, 9:] = True, np.nan
        return replace(rollouts, spoiled=np.ones(1, bool))

    with pytest.raises(SessionError):
        run(session, executor, tmp_path / "failed")
    out = tmp_path / "both.html"
    assert main(["report", str(tmp_path / "failed"), str(odd[0]), "--out", str(out)]) == 0
    page = visit(out)
    assert page.locator("#sessions tr").count() == 3
    assert "<i>out" in page.text_content("#compared .legend")
    assert "No policy" in page.inner_text("#outcome")
    assert "2 of the steps from 0.06 s to 0.1 s" in page.inner_text("#events")
    page.select_option("#session", index=1)
    assert "16 rollouts" in page.inner_text("#outcome")


def test_a_report_is_rebuilt_from_the_journal_alone(odd, tmp_path):
    (tmp_path / "<i>out").mkdir()
    shutil.copy(odd[0] / "journal.bin", tmp_path / "<i>out")
    assert main(["report", str(tmp_path / "<i>out")]) == 0
    assert (tmp_path / "<i>out/report.html").read_bytes() == (odd[0] / "report.html").read_bytes()


def test_a_long_session_is_thinned_and_keeps_its_best(tmp_path):
    learn(sampling(samples=100, max_rollouts=2300), out=tmp_path)
    shown = json.loads(to_json(content.session_data(tmp_path)))
    numbers = [motion["rollout"] for motion in shown["motions"]]
    assert len(shown["explored"][0]) == content.MAX_POINTS
    assert len(numbers) <= content.MAX_MOTIONS
    assert {1, shown["summary"]["best_rollout"]} <= set(numbers)


def test_torques_are_shown_with_gravity_where_the_motors_carry_it(tmp_path):
    config = sampling(max_rollouts=1).override({"control.gravity": "controller"})
    learn(config, out=tmp_path)
    (motion,), (batch,) = content.session_data(tmp_path)["motions"], Journal(tmp_path).batches()
    gravity = Problem.from_config(config).robot.gravity(batch.rollouts.x[0, :-1, :3])
    assert np.abs(gravity).max() > 10
    assert motion["u"] == pytest.approx(batch.rollouts.u[0] + gravity, abs=1e-3)


def test_the_page_of_an_arm_shows_its_commissioning_and_an_abort(visit, tmp_path):
    learn(hazards.config(), plant=hazards.Flawed(), out=tmp_path / "sound")
    page = visit(tmp_path / "sound/report.html")
    assert "(commissioning)" in page.locator("#rollout option").first.inner_text()
    assert "delay of the commands" in page.inner_text("#response")
    assert page.is_visible("#curve")

    with pytest.raises(SessionError):
        learn(hazards.config(), plant=hazards.Flawed(gain=[1, -1, 1]), out=tmp_path / "reversed")
    page = visit(tmp_path / "reversed/report.html")
    assert page.inner_text("#rollout") == "rollout 1: aborted (commissioning)"
    assert page.is_hidden("#curve")
