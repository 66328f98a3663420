"""Nothing lost: kills, a full disk, damage, other sessions, and files of other releases."""

import json
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from test_session import QUICK, Arm, sampling, summary

from pi2_ddp_ros import Config, ConfigError, Journal, Output, SessionError, learn, load_policy, play
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.learners import LEARNERS, learner_settings
from pi2_ddp_ros.results.history import History
from pi2_ddp_ros.results.records import read_records
from pi2_ddp_ros.results.stored_config import stored_config
from pi2_ddp_ros.session import Session
from pi2_ddp_ros.session.restoring import restore

SAMPLE = Path(__file__).parent / "samples" / "format1"


def same(first, second):
    return all(np.array_equal(vars(first)[name], array) for name, array in vars(second).items())


def resume(folder, *words):
    return main(["learn", "--no-ros", "--resume", str(folder), *words])


@pytest.fixture
def finished(tmp_path):
    learn(sampling(), out=tmp_path / "session")
    return tmp_path / "session"


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_journal_cut_anywhere_resumes_to_the_same_policy(algorithm, tmp_path, caplog):
    size = (
        {"max_rollouts": 4}
        if learner_settings(algorithm).plans
        else {"samples": 4, "max_rollouts": 24}
    )
    settings = {"algorithm": algorithm} | size
    config = Config.load("paper", {"learner": settings, "sim.position_noise": 1e-4})
    unbroken = learn(config, out=tmp_path)
    whole, setup = (tmp_path / "journal.bin").read_bytes(), Journal(tmp_path).end
    random = np.random.default_rng(list(LEARNERS).index(algorithm))
    # A crash leaves the file short, or ending in zeros.
    for cut, zeros in zip(random.integers(setup, len(whole), 2), (0, 50_000), strict=True):
        (tmp_path / "journal.bin").write_bytes(whole[:cut] + bytes(zeros))
        resumed = learn(config, out=Output(tmp_path, resume=True))
        assert same(resumed.policy, unbroken.policy)
        assert (resumed.cost, resumed.rollouts) == (unbroken.cost, unbroken.rollouts)
    assert not caplog.records


def test_every_prefix_of_a_journal_reads_as_its_whole_records(finished):
    path = finished / "journal.bin"
    whole, ends = path.read_bytes(), [record.end for record in read_records(path)]
    for cut in [*range(60), *(end + shift for end in ends[:-1] for shift in range(-2, 20))]:
        path.write_bytes(whole[:cut])
        assert [record.end for record in read_records(path)] == [e for e in ends if e <= cut]


def test_any_flipped_bit_is_noticed(finished):
    path = finished / "journal.bin"
    whole = path.read_bytes()
    places = np.random.default_rng(0).integers(len(whole), size=40)
    for place in [*range(45), *places, len(whole) - 1]:
        damaged = bytearray(whole)
        damaged[place] ^= 4
        path.write_bytes(damaged)
        with pytest.raises(ConfigError, match=r"damaged|format version"):
            list(read_records(path))


def test_a_killed_process_resumes_from_the_folder_alone(finished, tmp_path):
    script = (
        "import os, sys, test_session as t\n"
        "die = lambda session, *_: session.rollouts > 6 and os.kill(os.getpid(), 9)\n"
        "t.learn(t.sampling(), out=sys.argv[1], on_batch=die)"
    )
    folder = tmp_path / "killed"
    done = subprocess.run([sys.executable, "-c", script, folder], cwd=Path(__file__).parent)
    assert done.returncode == -signal.SIGKILL
    assert summary(folder)["stop_reason"] == "unfinished"
    assert resume(folder) == 0
    assert same(load_policy(folder).policy, load_policy(finished).policy)


@pytest.mark.parametrize("on_arm", [False, True])
def test_a_full_disk_loses_no_rollout(on_arm, tmp_path):
    """A limit on the size of files makes writes fail part way, as a full disk does."""
    config = sampling(max_rollouts=61)
    arm, limits = Arm(config) if on_arm else None, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, limits[1]))
    try:
        with pytest.raises(SessionError, match=r"cannot write to .*resume"):
            learn(config, arm, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    kept = sum(len(batch.rollouts) for batch in Journal(tmp_path).batches())
    assert 0 < kept < 61
    assert not arm or arm.resets == kept
    resumed = learn(config, arm, Output(tmp_path, resume=True))
    assert same(resumed.policy, learn(config, Arm(config) if on_arm else None).policy)


def test_a_higher_budget_goes_on_and_is_remembered(finished, caplog):
    assert resume(finished, "--set", "learner.max_rollouts=28") == 0
    assert resume(finished, "--set", "learner.max_rollouts=40") == 0
    rollouts = summary(finished)["rollouts"]
    assert 35 < rollouts <= 40
    assert resume(finished) == 0
    assert summary(finished)["rollouts"] == rollouts
    assert summary(finished)["settings"]["learner.max_rollouts"] == 40
    assert not caplog.records


def test_a_changed_task_is_refused(tmp_path, capsys):
    config, urdf, folder = tmp_path / "task.yaml", tmp_path / "arm.urdf", tmp_path / "out"
    text = Config.load().path.read_text().replace("urdf: puma560", "urdf: arm.urdf")
    config.write_text(text)
    urdf.write_text(Session(sampling()).problem.robot.urdf)
    assert main(["learn", str(config), "--no-ros", "--out", str(folder), *QUICK]) == 0
    before = (folder / "journal.bin").read_bytes()

    def refusal(*words):
        assert resume(folder, *words) == 2
        assert (folder / "journal.bin").read_bytes() == before
        return capsys.readouterr().err

    assert "learner.seed: was 0 and is now 1" in refusal("--set", "learner.seed=1")
    config.write_text(text.replace("steps: 25", "steps: 30"))
    assert "task.steps: was 25 and is now 30" in refusal()
    # Playing may use the session's own settings, but never silently on an arm.
    assert stored_config(folder).task.steps == 25
    with pytest.raises(ConfigError, match="has changed"):
        stored_config(folder, {"control.driver": True})
    config.write_text(text + "# a comment changes nothing\n")
    urdf.write_text(urdf.read_text().replace('effort="97.6"', 'effort="90"'))
    assert "robot.urdf: the file has changed" in refusal()


def test_a_changed_cost_function_is_refused(tmp_path):
    source, out = tmp_path / "mine.py", Output(tmp_path / "out", resume=True)
    config = sampling().override({"terms.mine": {"type": "python", "function": f"{source}:cost"}})
    source.write_text("def cost(motion):\n    return 1e5 * motion.q[..., 1] ** 2\n")
    learn(config, out=out)
    source.write_text("def cost(motion):\n    return 2.5e5 * motion.q[..., 1] ** 2\n")
    with pytest.raises(ConfigError, match="the cost has changed"):
        learn(config, out=out)


def test_a_session_goes_on_only_on_its_own_kind_of_plant(finished):
    with pytest.raises(ConfigError, match="ran on the built-in simulator"):
        learn(sampling(), Arm(sampling()), Output(finished, resume=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.replace(b"journal 1\n", b"journal 2\n", 1), "format version 2"),
        (lambda data: data[:-5000] + b"x" + data[-4999:], "fails its checksum"),
        (lambda data: b"something else", "not the journal"),
        (lambda data: b"", "no session"),
    ],
)
def test_an_unusable_journal_is_named_and_left_alone(change, message, finished, capsys):
    path = finished / "journal.bin"
    path.write_bytes(content := change(path.read_bytes()))
    for command in (["learn", "--no-ros", "--resume"], ["report"]):
        assert main([*command, str(finished)]) == 2
        assert message in capsys.readouterr().err
    assert path.read_bytes() == content


@pytest.mark.parametrize("options", [{}, {"resume": True}, {"overwrite": True}])
def test_a_second_session_in_the_folder_is_refused(options, tmp_path):
    def intrude(session, *_):
        with pytest.raises(ConfigError, match="another session is running"):
            learn(sampling(), out=Output(tmp_path, **options))

    result = learn(sampling(), out=tmp_path, on_batch=intrude)
    assert History(tmp_path).read().statistics.rollouts == result.rollouts


@pytest.mark.parametrize("algorithm", ["pi2_ddp", "pi2_ddp_memory"])
def test_a_journal_that_this_release_cannot_replay_is_built_on(
    algorithm, tmp_path, monkeypatch, caplog
):
    budget = 16 if algorithm == "pi2_ddp" else 2
    config = sampling(algorithm=algorithm, max_rollouts=budget)
    before = learn(config, out=tmp_path)
    # Another release draws other noise.
    generator = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed: generator([7, *np.ravel(seed)]))
    config = config.override({"learner.max_rollouts": 2 * budget})
    after = learn(config, out=Output(tmp_path, resume=True))
    assert "starts anew from the best policy" in caplog.text
    assert after.rollouts > before.rollouts
    assert after.cost <= before.cost
    assert restore(Session(config, simulated=True), Journal(tmp_path)) == ""


@pytest.mark.parametrize("name", ["format1_default", "format1_pi2_ddp"])
@pytest.mark.parametrize("faithful", [True, False])
def test_noisy_sessions_of_the_first_release_open_play_and_resume(
    name, faithful, tmp_path, monkeypatch, caplog
):
    folder = shutil.copytree(SAMPLE.with_name(name), tmp_path / name)
    saved, policy = summary(folder), load_policy(folder).policy
    opened = History(folder).read()
    assert same(policy, opened.statistics.best.policy)
    assert all(opened.summary()[key] == saved[key] for key in ("cost", "misses", "rollouts"))
    assert play(folder).cost == pytest.approx(saved["cost"], rel=0.1)

    if not faithful:
        monkeypatch.setattr("pi2_ddp_ros.session.restoring.begins_with", lambda *_: False)
    assert resume(folder, "--set", f"learner.max_rollouts={saved['rollouts']}") == 0
    assert same(load_policy(folder).policy, policy)
    if name == "format1_pi2_ddp":
        assert ("starts anew" not in caplog.text) == faithful
    assert resume(folder, "--set", f"learner.max_rollouts={saved['rollouts'] + 6}") == 0
    assert summary(folder)["rollouts"] > saved["rollouts"]
    assert summary(folder)["cost"] < 1.1 * saved["cost"]
    assert summary(folder)["goal_reached"] == saved["goal_reached"]


def test_files_of_format_1_open(tmp_path):
    """The sample is never regenerated: it stands for what users have saved."""
    folder = shutil.copytree(SAMPLE, tmp_path / "sample")
    saved = json.loads((folder / "summary.json").read_text())
    history = History(folder).read()
    assert saved.items() <= history.summary().items()
    assert same(load_policy(folder).policy, history.statistics.best.policy)
    assert main(["report", str(folder)]) == main(["export", str(folder), "trajectory"]) == 0
    assert resume(folder, "--set", f"learner.max_rollouts={saved['rollouts'] + 3}") == 0
    assert summary(folder)["rollouts"] > saved["rollouts"]
    assert summary(folder)["cost"] <= saved["cost"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "format version 3"),
        ({"u_ff": np.zeros((3, 3))}, "expected x_ref of shape"),
        ({"gains": np.full((25, 3, 6), np.nan)}, "not finite"),
        ({"dt": 0}, "dt above 0"),
        ({"joint_names": np.array([{}, {}, {}])}, "not a policy"),
        ({"x_ref": None}, "no array 'x_ref'"),
    ],
)
def test_an_unsound_policy_is_refused(change, message, finished):
    with np.load(finished / "policy.npz") as file:
        arrays = {name: value for name, value in (dict(file) | change).items() if value is not None}
    np.savez(finished / "policy.npz", **arrays)
    with pytest.raises(ConfigError, match=message):
        load_policy(finished)


def test_a_policy_fits_only_its_own_joints_and_timing(finished):
    saved = load_policy(finished)
    assert saved.fitting(("joint1", "joint2", "joint3"), 0.02, 25) is saved.policy
    with pytest.raises(ConfigError, match="3 problems"):
        saved.fitting(("joint1", "joint3", "joint2"), 0.01, 50)
    (finished / "policy.npz").write_bytes((finished / "policy.npz").read_bytes()[:-30])
    with pytest.raises(ConfigError, match="damaged"):
        load_policy(finished)
