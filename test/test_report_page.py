"""report.html, opened in headless Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import skill_helpers
import test_hazards as hazards
from report_helpers import ODD, odd_session, tampered
from test_session import sampling, simulated

from pi2_ddp_ros import Config, Journal, SessionError, learn
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.session import Session, run

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(offline=True, viewport=PHONE)
        page.set_default_timeout(120_000)
        yield page
        browser.close()


@pytest.fixture
def visit(page):
    """Open a page offline. It must fit a phone, raise nothing and ask for nothing."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda asked: asked.url.startswith("http") and faults.append(asked.url),
    }

    def open_page(path):
        page.goto(path.as_uri())
        page.wait_for_selector("#marks path", state="attached")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        return page

    for event, listener in listeners.items():
        page.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not faults


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    return odd_session(tmp_path_factory.mktemp("odd"))


def test_names_stay_text_and_the_config_can_be_saved(odd, visit):
    page = visit(odd[0] / "report.html")
    assert page.inner_text("h1") == "<i>out; $HOME, learned on the built-in simulator"
    assert ODD in page.text_content("#peaks")
    assert ODD in page.text_content("#joints")
    assert page.locator("img, b, i").count() == 0
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename in page.inner_text("#commands")
    assert Config.load(download.value.path()).robot.joints == odd[1].robot.joints


def test_the_replay_shows_a_far_goal_and_its_slider_moves_the_cursors(odd, visit):
    folder, config = odd
    page = visit(folder / "report.html")
    assert "Goal NOT reached after 16 rollouts" in page.inner_text("#outcome")
    names = page.locator("#marks text").all_text_contents()
    assert names[0].endswith(" m off")
    assert names[1:] == ["start", "<i>ball", "over, 0.2 s"]
    goal, view = (page.locator(name).bounding_box() for name in ("#goal", "#view"))
    assert 0 < goal["x"] - view["x"] < view["width"]
    assert 0 < goal["y"] - view["y"] < view["height"]
    assert page.evaluate("DATA.sessions[0].setup.scene.meshes.map((m) => m.faces.length)") == [4]

    page.select_option("#rollout", index=2)
    x = list(Journal(folder).batches())[1].rollouts.x[1]
    path = page.evaluate("replay.paths().at(-1).points")
    assert path == pytest.approx(
        Problem.from_config(config).kinematics.position(x[:, :3]), abs=1e-4
    )

    def moment():
        cursor = page.locator("#joints .cursor").last.get_attribute("transform")
        return cursor, page.evaluate("byId('solids').toDataURL()")

    at_the_end = moment()
    page.fill("#time", "10")
    assert page.inner_text("#clock") == "0.20 s"
    assert page.locator("#joints output").first.inner_text() == f"{x[10, 0]:.3g} rad"
    assert all(now != then for now, then in zip(moment(), at_the_end, strict=True))
    page.fill("#time", "22")
    page.click("#play")
    page.wait_for_selector("#clock:text('0.50 s')")
    assert moment() == at_the_end


def test_a_passed_limit_is_red_and_leads_to_its_moment(visit, tmp_path):
    tampered(sampling(), tmp_path, column=4, value=12)
    page = visit(tmp_path / "report.html")
    assert page.get_attribute("#outcome", "class") == "danger"
    assert "speed of joint2" in page.locator("#outcome h2").first.inner_text()
    assert page.inner_text("#peaks .danger strong") == "120%"
    page.select_option("#rollout", index=0)
    page.click("#peaks .danger a")
    assert page.inner_text("#clock") == "0.20 s"
    assert "12 rad/s" in page.locator("#joints output").all_inner_texts()
    page.select_option("#scope", index=1)
    assert page.locator("#peaks .danger").count() == 0


def test_sessions_are_compared_also_one_that_failed_and_an_old_one(odd, visit, tmp_path):
    session = Session(sampling(seed=4), simulated=True)

    def executor(trials, first):
        rollouts = simulated(session)(trials, first)
        rollouts.guarded[0, 3:5], rollouts.x[0, 9:] = True, np.nan
        return replace(rollouts, spoiled=np.ones(1, bool))

    with pytest.raises(SessionError):
        run(session, executor, tmp_path / "failed")
    folders = tmp_path / "failed", odd[0], Path(__file__).parent / "samples/format1_default"
    assert main(["report", *map(str, folders), "--out", str(tmp_path / "all.html")]) == 0
    page = visit(tmp_path / "all.html")
    assert "<i>out" in page.inner_text("#sessions")
    assert "Costs are not compared" in page.inner_text("#comparison")
    assert "terms.over.time" in page.inner_text("#differences")
    assert "No policy" in page.inner_text("#outcome")
    assert "2 of the steps from 0.06 s to 0.1 s" in page.inner_text("#events")
    page.select_option("#session", index=2)
    assert "format1_default-again.yaml" in page.inner_text("#commands")


def test_the_page_of_an_arm_shows_its_commissioning_and_an_abort(visit, tmp_path):
    learn(hazards.config(), plant=hazards.Flawed(), out=tmp_path / "sound")
    page = visit(tmp_path / "sound/report.html")
    assert "commissioning" in page.locator("#rollout option").first.inner_text()
    assert "delay of the commands" in page.inner_text("#response")
    assert "plant=your_plant" in page.inner_text("#commands")
    assert page.locator("#model tr").count() == 4

    with pytest.raises(SessionError):
        learn(hazards.config(), plant=hazards.Flawed(gain=[1, -1, 1]), out=tmp_path / "reversed")
    page = visit(tmp_path / "reversed/report.html")
    assert page.inner_text("#rollout") == "rollout 1: commissioning, aborted"
    assert "reversed, at joint2" in page.inner_text("#events")
    assert page.is_hidden("#learning")


def test_outcomes_and_the_scatter_of_replays_are_plotted(visit, tmp_path):
    pytest.importorskip("mujoco")
    result = learn(Config.load("puma_basket"), out=tmp_path)
    page = visit(tmp_path / "report.html")
    first_number = page.locator("#goals figure", has_text="landing[0] (m), and")
    assert first_number.locator(".dots").get_attribute("d").count("M") == result.rollouts
    scatter = page.locator("#learning figure", has_text="Scatter")
    assert scatter.locator(".dots").get_attribute("d").count("M") == 1 + result.replays


def test_the_page_of_a_region_has_a_dot_for_each_goal(visit, tmp_path):
    learn(skill_helpers.puma(skill_helpers.REGION), out=tmp_path)
    page = visit(tmp_path / "report.html")
    tried = page.evaluate("DATA.sessions[0].summary.moves[0].tries.length")
    dots = (each.get_attribute("d") for each in page.locator("#goals .dots").all())
    assert sum(path.count("M") for path in dots) == tried > 0
    assert "region" in page.text_content("#marks")
