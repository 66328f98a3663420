"""The loop: counting, spoiled rollouts, endings, and the files that it leaves."""

import json
import os
import signal
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from pi2_ddp_ros import Config, ConfigError, Journal, Output, SessionError, learn, load_policy
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.plants import Simulator, make_simulator
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.results.history import History
from pi2_ddp_ros.session import Session, Stop, run
from pi2_ddp_ros.session.restoring import restore

SAMPLING = {"learner.algorithm": "pi2_ddp", "learner.samples": 4, "learner.max_rollouts": 16}
QUICK = [word for item in SAMPLING.items() for word in ("--set", "{}={}".format(*item))]


def sampling(**settings):
    return Config.load("paper", SAMPLING | {f"learner.{k}": v for k, v in settings.items()})


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def simulated(session):
    return partial(execute, session.problem, make_simulator(session.problem.arm, session.config))


class Arm:
    """A user's plant, which calls `trouble` in the middle of rollout number `at`."""

    def __init__(self, config, at=0, trouble=None):
        self.simulator = Simulator(Problem.from_config(config).robot, config)
        self.resets, self.at, self.trouble = 0, at, trouble

    def reset(self, state):
        self.resets += 1
        return self.simulator.reset(state[None], 0)[0]

    def step(self, torque):
        if self.resets == self.at:
            self.trouble()
        return self.simulator.step(torque[None])[0]


def raising(error):
    def trouble(*_):
        raise error

    return trouble


@pytest.mark.parametrize("budget", [2, 3, 6, 7, 8, 17])
def test_every_reset_counts_and_the_cost_is_the_policys_own(budget):
    config = sampling(max_rollouts=budget)
    arm = Arm(config)
    result = learn(config, plant=arm)
    assert result.rollouts == arm.resets <= budget
    policy, x, states, torques = result.policy, arm.reset(Session(config).problem.start), [], []
    for x_ref, u_ff, gains in zip(policy.x_ref, policy.u_ff, policy.gains, strict=False):
        states.append(x)
        torques.append(u_ff + gains @ (x - x_ref))
        x = arm.step(torques[-1])
    cost = Session(config).problem.cost.step_costs(np.array([*states, x]), np.array(torques))
    assert result.cost == pytest.approx(cost.sum())


def test_a_policy_that_has_been_checked_is_not_run_again_to_close():
    assert learn(sampling(max_rollouts=8)).rollouts == 6


def test_the_files_hold_the_result(tmp_path):
    result = learn(sampling(), out=tmp_path)
    with np.load(tmp_path / "policy.npz", allow_pickle=False) as file:
        assert np.array_equal(file["gains"], result.policy.gains)
        assert file["x_ref"].shape == (26, 6)
        assert (file["dt"], list(file["joint_names"])) == (0.02, ["joint1", "joint2", "joint3"])
    expected = {"format_version": 1, "algorithm": "pi2_ddp", "seed": 0, "limit_violations": 0}
    expected |= {"rollouts": 16, "cost": result.cost, "stop_reason": "max_rollouts"}
    assert expected.items() <= summary(tmp_path).items()
    assert History(tmp_path).read().summary() == summary(tmp_path)
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("number", [0, 1, 3, 5])
def test_a_spoiled_rollout_counts_and_never_teaches(number, tmp_path):
    session, told = Session(sampling(), simulated=True), []
    teach, execute_all = session.learner.tell, simulated(session)
    session.learner.tell = lambda trials, rollouts: (told.append(rollouts), teach(trials, rollouts))

    def executor(trials, first):
        rollouts = execute_all(trials, first)
        if first <= number < first + len(trials):
            rollouts = rollouts[: number - first + 1]
            rollouts.spoiled[-1], rollouts.x[-1], rollouts.step_costs[-1] = True, np.nan, 0
        return rollouts

    result = run(session, executor, tmp_path)
    assert {len(rollouts) for rollouts in told} == {1, 4}
    assert all(np.isfinite(rollouts.x).all() for rollouts in told)
    assert result.rollouts == sum(len(batch.rollouts) for batch in Journal(tmp_path).batches())
    assert result.cost > 0
    assert summary(tmp_path)["spoiled_rollouts"] == 1
    assert restore(Session(sampling(), simulated=True), Journal(tmp_path)) == ""


def test_a_session_in_which_nothing_could_be_checked_says_so(tmp_path):
    session = Session(sampling(), simulated=True)

    def executor(trials, first):
        return replace(simulated(session)(trials[:1], first), spoiled=np.ones(1, bool))

    with pytest.raises(SessionError, match="5 rollouts in a row"):
        run(session, executor, tmp_path)
    assert (summary(tmp_path)["cost"], summary(tmp_path)["rollouts"]) == (None, 5)
    assert not (tmp_path / "policy.npz").exists()
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("trouble", "error", "reason"),
    [
        (raising(OSError("cable out")), OSError, "error"),
        (lambda: os.kill(os.getpid(), signal.SIGINT), KeyboardInterrupt, "interrupted"),
        (lambda: os.kill(os.getpid(), signal.SIGTERM), KeyboardInterrupt, "interrupted"),
    ],
)
def test_what_was_learned_is_saved_however_the_session_ends(trouble, error, reason, tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    config = sampling(max_rollouts=18)
    with pytest.raises(error):
        learn(config, Arm(config, at=8, trouble=trouble), tmp_path)
    assert (summary(tmp_path)["stop_reason"], summary(tmp_path)["rollouts"]) == (reason, 8)
    assert load_policy(tmp_path).policy.u_ff.shape == (25, 3)
    assert (tmp_path / "report.html").exists()
    # The aborted rollout counts, and no finished one runs again.
    arm = Arm(config)
    resumed = learn(config, arm, Output(tmp_path, resume=True))
    assert (arm.resets, resumed.rollouts) == (10, 18)
    assert np.array_equal(
        resumed.policy.u_ff, learn(sampling(max_rollouts=17), Arm(config)).policy.u_ff
    )


def test_each_rollout_on_an_arm_is_on_disk_before_the_next(tmp_path):
    class Watching(Arm):
        def reset(self, state):
            assert sum(len(batch.rollouts) for batch in Journal(tmp_path).batches()) == self.resets
            return super().reset(state)

    config = sampling(max_rollouts=17)
    assert learn(config, Watching(config), tmp_path).rollouts == 17


def test_the_operator_can_stop_a_session():
    session = Session(sampling(), simulated=True)

    def before_batch(session, trials):
        if session.rollouts > 5:
            raise Stop

    result = run(session, simulated(session), before_batch=before_batch)
    assert (result.stop_reason, result.rollouts) == ("stopped", 6)


def test_results_are_never_overwritten_unasked(tmp_path, capsys):
    command = ["learn", "--no-ros", "--out", str(tmp_path), *QUICK]
    assert main(command) == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main([*command, "--set", "learner.seed=1"]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main([*command, "--set", "learner.seed=1", "--overwrite"]) == 0
    assert summary(tmp_path)["seed"] == 1


def test_a_session_that_never_began_leaves_the_folder_as_it_was(tmp_path):
    learn(sampling(), out=tmp_path / "old")
    before = {path: path.read_bytes() for path in (tmp_path / "old").iterdir()}
    for name in ("old", "new"):
        with pytest.raises(SessionError, match="no controller"):
            output = Output(tmp_path / name, overwrite=True)
            run(
                Session(sampling(seed=1), simulated=True),
                raising(SessionError("no controller")),
                output,
            )
    assert before == {path: path.read_bytes() for path in (tmp_path / "old").iterdir()}
    assert not (tmp_path / "new").exists()


def test_the_terminal_says_what_was_missed_and_what_to_change(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["learn", "--no-ros", *QUICK]) == main(["learn", "--no-ros", *QUICK]) == 0
    assert len(list(tmp_path.glob("results/paper-*"))) == 2
    text = capsys.readouterr().out
    for part in ("rollout 6/16: best cost", "Goal NOT reached", " rad", "learner.max_rollouts=32"):
        assert part in text
    assert "\r" not in text


def test_a_goal_out_of_reach_in_the_time_is_said_to_be_so(tmp_path, capsys):
    settings = ["--set", "learner.algorithm=ddp", "--set", "task.steps=4"]
    main(["learn", "--no-ros", "--out", str(tmp_path), *settings])
    assert summary(tmp_path)["stop_reason"] == "goal_not_reached"
    assert "task.steps" in capsys.readouterr().out


def test_learning_over_ros_without_ros_says_what_to_do(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("pi2_ddp_ros.ros.process.network.find_spec", lambda name: None)
    assert main(["learn", "--out", str(tmp_path / "out")]) == 2
    assert "--no-ros" in capsys.readouterr().err


def test_memory_hands_over_earlier_rollouts_of_the_same_joints(tmp_path, monkeypatch):
    learn(sampling(), out=tmp_path / "earlier")
    (tmp_path / "task.yaml").write_text(Config.load().path.read_text())
    config = Config.load(tmp_path / "task.yaml", {"learner.memory": ["earlier"]})
    seen = []
    kind = type(Session(Config.load(), simulated=True).learner)
    monkeypatch.setattr(kind, "remember", lambda _, x, u, dt: seen.append((x.shape, u.shape, dt)))
    Session(config, simulated=True)
    assert seen == [((16, 26, 6), (16, 25, 3), 0.02)]
    reordered = {"robot.joints": ["joint2", "joint1", "joint3"]}
    for changes, cause in [
        (reordered, "expected a session on the joints"),
        ({"learner.algorithm": "pi2"}, "pi2 cannot reuse"),
        ({"learner.memory": ["absent"]}, "absent"),
    ]:
        with pytest.raises(ConfigError, match=f"learner.memory: .*{cause}"):
            Session(config.override(changes), simulated=True)


@pytest.mark.parametrize("plant", [object(), Arm])
def test_what_is_not_a_plant_is_refused(plant):
    with pytest.raises(ConfigError, match="plant: expected an object with reset"):
        learn(sampling(), plant=plant)


@pytest.mark.parametrize("out", ["file", "file/below"])
def test_a_file_in_place_of_the_folder_is_refused_before_the_session_is_announced(
    out, tmp_path, capsys
):
    (tmp_path / "file").write_text("mine")
    assert main(["learn", "--no-ros", "--out", str(tmp_path / out)]) == 2
    said = capsys.readouterr()
    assert not said.out and "cannot keep results here" in said.err


def test_policies_that_the_learner_withdraws_are_no_result(tmp_path):
    session = Session(sampling(), simulated=True)

    def withdraw(session, trials, rollouts):
        if session.best:
            assert (tmp_path / "policy.npz").exists()
            session.learner.tell = lambda *_: vars(session.learner).update(
                gave_up="too fast", withdraws=True
            )

    with pytest.raises(SessionError, match="too fast"):
        run(session, simulated(session), tmp_path, withdraw)
    assert not (tmp_path / "policy.npz").exists()
    assert History(tmp_path).read().statistics.best is None
