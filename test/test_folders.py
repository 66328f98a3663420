"""Playing and resuming a folder: nothing is lost, left stale or run unasked."""

import re
import resource
import shlex
import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from test_resume import resume
from test_session import QUICK, SAMPLING, Arm, raising, sampling, summary

from pi2_ddp_ros import Config, ConfigError, Output, Policy, Session, SessionError, learn, play
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.results.records import RecordWriter, read_records

PUMA = (Path(__file__).parents[1] / "urdf" / "puma560.urdf").read_text()
COST = """from pathlib import Path
Path(__file__).with_name("ran").touch()
def cost(motion):
    return (abs(motion.dq[..., 0]) - {limit}).clip(0) ** 2
"""
TERM = {"terms.mine.type": "python", "terms.mine.function": "mine.py:cost"}


@pytest.fixture
def project(tmp_path):
    """A folder with a config and its URDF."""
    folder = tmp_path / "my project"
    folder.mkdir()
    text = Config.load().path.read_text().replace("urdf: puma560", "urdf: arm.urdf")
    (folder / "task.yaml").write_text(text)
    (folder / "arm.urdf").write_text(PUMA)
    (folder / "mine.py").write_text(COST.format(limit=1))
    return folder


def learn_in(project, settings=None, **options):
    config = Config.load(project / "task.yaml", SAMPLING | (settings or {}))
    return learn(config, out=Output(project / "out", **options))


def play_command(*words):
    return main(["play", "--no-ros", *map(str, words)])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@contextmanager
def full_disk(room):
    """A limit on the size of files makes writes fail part way, as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_play_runs_one_rollout_of_a_result_or_a_folder(tmp_path):
    config = sampling()
    result, arm = learn(config, out=tmp_path), Arm(config)
    for source, plant in (result, None), (result, arm), (tmp_path, arm), (str(tmp_path), None):
        playback = play(source, plant=plant)
        assert playback.cost == pytest.approx(result.cost)
        assert playback.misses[0].error == pytest.approx(result.misses[0].error)
        assert playback.completed and not playback.limit_passed
    assert arm.resets == 2


def test_play_guards_another_policy_and_refuses_a_misfit():
    result = learn(sampling(max_rollouts=1))
    own, arm = result.policy, Arm(sampling())
    reckless = Policy(own.x_ref, own.u_ff + result.problem.robot.limits.effort, own.gains)
    playback = play(result, policy=reckless)
    assert playback.guarded_steps and not (playback.limit_passed or playback.within_tolerances)
    for arguments, cause in [
        ((result, arm, Policy(own.x_ref, own.u_ff[1:], own.gains)), "expected u_ff of shape"),
        ((result, arm, Policy(own.x_ref + 0.5, own.u_ff, own.gains)), "to start at rest"),
        ((result, arm, "policy.npz"), "policy: expected a Policy"),
        ((own, arm), "result: expected"),
        ((result, Arm), "plant: expected"),
    ]:
        with pytest.raises(ConfigError, match=cause):
            play(*arguments)
    assert arm.resets == 0


@pytest.mark.parametrize("room", [0, 40_000])
def test_overwriting_on_a_full_disk_keeps_the_old_results(room, project):
    learn_in(project)
    before = contents(project / "out")
    with pytest.raises(SessionError, match="old results are kept"), full_disk(room):
        learn_in(project, {"learner.seed": 1}, overwrite=True)
    assert contents(project / "out") == before


def test_overwritten_results_last_until_there_is_a_new_policy(tmp_path):
    config = sampling()
    learn(config, out=tmp_path)
    before = contents(tmp_path)
    for _ in range(2):
        with pytest.raises(OSError):
            learn(config, Arm(config, 1, raising(OSError())), Output(tmp_path, overwrite=True))
        assert contents(tmp_path / "overwritten") == before
    learn(config, Arm(config), Output(tmp_path, resume=True))
    assert {path.name for path in tmp_path.iterdir()} == before.keys()


@pytest.mark.parametrize("option", ["overwrite", "resume"])
def test_no_stale_export_stays_beside_a_new_policy(option, project):
    learn_in(project)
    out = project / "out"
    assert main(["export", str(out), "trajectory"]) == 0
    learn_in(project, resume=True)  # which has nothing to add
    exported = (out / "trajectory.yaml").read_bytes()
    learn_in(project, {"learner.max_rollouts": 26}, **{option: True})
    assert not (out / "trajectory.yaml").exists()
    assert (out / "outdated" / "trajectory.yaml").read_bytes() == exported


def test_the_advice_for_a_damaged_journal_mends_it_and_loses_nothing(project, capsys):
    learn_in(project)
    out, healthy = project / "out", project / "healthy"
    shutil.copytree(out, healthy)
    whole = (out / "journal.bin").read_bytes()
    (out / "journal.bin").write_bytes(whole[:-5000] + b"x" + whole[-4999:])
    damaged = contents(out)
    assert resume(out) == 2
    (command,) = re.findall("`(.*)`", capsys.readouterr().err)
    assert subprocess.run(command, shell=True, cwd=healthy).returncode == 0
    assert resume(out) == 0
    assert subprocess.run(command, shell=True, cwd=healthy, capture_output=True).returncode
    assert summary(out)["cost"] == summary(healthy)["cost"]
    assert (healthy / "journal.bin").read_bytes() == whole
    assert contents(project / "out.damaged") == damaged


@pytest.mark.parametrize(
    "settings", [TERM, {"robot.urdf": "arm.xacro"}, {"control.hold_command": ["true"]}]
)
def test_code_runs_only_from_a_config_that_is_named(settings, project, capsys):
    (project / "arm.xacro").write_text(PUMA)
    out, config = project / "out", project / "task.yaml"
    options = [word for item in settings.items() for word in ("--set", "{}={}".format(*item))]
    assert main(["learn", str(config), "--no-ros", "--out", str(out), *QUICK, *options]) == 0
    advice = capsys.readouterr().out.partition("To go on: pi2-ddp ")[2]
    (project / "ran").unlink(missing_ok=True)

    assert play_command(out) == play_command(out / "policy.npz") == resume(out) == 2
    assert capsys.readouterr().err.count("runs code") == 3
    with pytest.raises(ConfigError, match=list(settings)[-1]):
        play(out)
    assert not (project / "ran").exists()

    assert play(out, config=Config.load(config, settings)).completed
    assert play_command(out, config, *options) == 0
    assert main(shlex.split(advice)) == 0
    assert summary(out)["rollouts"] > 16


def test_the_nodes_and_the_launch_file_run_no_code_of_a_folder(project):
    parameters = pytest.importorskip("pi2_ddp_ros.ros.process.parameters")
    learn_in(project)
    with (project / "task.yaml").open("a") as file:
        file.write("    control:\n      hold_command: ['true']\n")
    given = {"resume": str(project / "out")}
    with pytest.raises(ConfigError, match=r"runs code \(control.hold_command\)"):
        parameters.load_config(given)
    named = parameters.load_config(given | {"config": str(project / "task.yaml")})
    assert named.control.hold_command == ("true",)


def test_resuming_with_another_config_runs_none_of_the_folders_code(project):
    learn_in(project, TERM)
    (project / "ran").unlink()
    path = project / "out" / "journal.bin"
    setup = next(read_records(path))
    setup["settings"]["task.unknown"] = 1  # a bad setting has the others tried out
    path.unlink()
    with closing(RecordWriter(path)) as writer:
        writer.append(setup)
    with pytest.raises(ConfigError, match="cannot resume"):
        learn_in(project, resume=True)
    assert not (project / "ran").exists()


@pytest.mark.parametrize("limits", [(1, 1.01), (1.9, 2.0)])
def test_a_changed_cost_is_refused_however_small_its_share(limits, project):
    """No recorded rollout is fast enough to feel the second change."""
    (project / "mine.py").write_text(COST.format(limit=limits[0]))
    settings = TERM | {"learner.max_rollouts": 1}
    learn_in(project, settings)
    (project / "mine.py").write_text("# A comment.\n" + COST.format(limit=limits[0]))
    learn_in(project, settings, resume=True)
    (project / "mine.py").write_text(COST.format(limit=limits[1]))
    with pytest.raises(ConfigError, match=r"the cost has changed \(mine\)"):
        learn_in(project, settings, resume=True)


def test_a_urdf_is_the_same_however_a_release_spelled_its_numbers(project):
    (project / "arm.urdf").write_text(PUMA.replace("<limit ", '<dynamics damping="1"/><limit '))
    learn_in(project)
    journal = project / "out/journal.bin"
    records = list(read_records(journal))
    records[0].fields["urdf"] = (project / "arm.urdf").read_text()
    with closing(RecordWriter(journal)) as writer:
        writer.cut(0)
        for record in records:
            writer.append(record)
    assert play_command(project / "out") == 0


def test_play_refuses_a_changed_urdf_but_not_new_looks(project, capsys):
    learn_in(project)
    out, urdf = project / "out", project / "arm.urdf"
    urdf.write_text(re.sub(r"<visual>.*?</visual>", "", PUMA, flags=re.DOTALL))
    assert urdf.read_text() != PUMA and play_command(out) == 0
    urdf.write_text(re.sub(r'<mass value="', '<mass value="1', PUMA))
    assert play_command(out) == play_command(out, project / "task.yaml") == 2
    assert capsys.readouterr().err.count("links or joints have changed") == 2


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_project_plays_resumes_and_is_remembered(move, project, tmp_path):
    learn_in(project, {"robot.urdf": str(project / "arm.urdf")})
    moved = move(project, tmp_path / "elsewhere" / "renamed")
    if project.exists():
        (project / "arm.urdf").write_text("no longer this session's")
    assert play_command(moved / "out") == 0
    assert resume(moved / "out", "--set", "learner.max_rollouts=26") == 0
    assert summary(moved / "out")["rollouts"] == 26
    assert Session(Config.load(moved / "task.yaml", {"learner.memory": ["out"]})).has_memory


def test_results_moved_out_of_their_project_still_find_it(project, tmp_path):
    result = learn_in(project)
    assert play(shutil.move(project / "out", tmp_path)).cost == pytest.approx(result.cost)


def test_memory_is_of_one_arm_whatever_it_carries(project, monkeypatch):
    learn_in(project)
    learn(sampling(max_rollouts=6), out=project / "other")
    config, sessions = Config.load(project / "task.yaml", {"learner.memory": ["out", "other"]}), []
    kind = type(Session(Config.load(), simulated=True).learner)
    monkeypatch.setattr(kind, "remember", lambda _, x, u, dt: sessions.append(np.shape(x)[0]))
    (project / "arm.urdf").write_text(re.sub(r'<mass value="', '<mass value="1', PUMA))
    Session(config, simulated=True)
    assert sessions == [16, 6]
    (project / "arm.urdf").write_text(PUMA.replace("0.4318", "0.35"))
    with pytest.raises(ConfigError, match=r"learner.memory: .*other kinematics.*joint3"):
        Session(config, simulated=True)


def test_play_says_which_tolerance_a_rollout_misses(tmp_path, capsys):
    learn(Config.load("paper"), out=tmp_path)
    assert play_command(tmp_path) == 0
    assert "MORE" not in capsys.readouterr().out
    assert play_command(tmp_path, "--set", "task.tolerance=1e-6") == 0
    line = capsys.readouterr().out
    assert re.search(r"final position: \S+ rad \(MORE than the 1e-06 rad allowed\)", line)
    assert line.count("MORE") == 1
