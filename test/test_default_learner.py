"""A quick subset of benchmarks.rollouts, and what the default learner promises besides."""

from dataclasses import replace

import numpy as np
import pytest
from task_helpers import problem_on, segment, urdf

from pi2_ddp_ros import Config, ConfigError, SessionError, learn
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.model.data_set import MOST_TRANSITIONS
from pi2_ddp_ros.planning import solver
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.session import Session
from testbed.cases import Case, table
from testbed.plants import Arm, with_payload, with_scaled_links, with_wrong_inertias

# From a DDP that was written apart from this package.
OPTIMA = {
    "paper": 505269.94,
    "friction": 364767.32,
    "noisy": 364767.32,
    "worn": 612215.63,
    "puma6": 389634.52,
    "ur5": 24779.26,
    "panda": 6360.30,
}
CASES = {case.name: case for case in table()}
NEW_GOAL = {"task.goal": [-0.5, 1.2, -2.6]}


def known(name):
    case = replace(CASES[name])
    if name in OPTIMA:
        case.optimum = OPTIMA[name]
    return case


@pytest.mark.parametrize("name", ["paper", "friction", "noisy", "puma6", "ur5", "panda"])
def test_ddp_reproduces_the_reference_optimum(name):
    config = Config.load(name, {"learner.algorithm": "ddp"})
    cost = Arm(config, noisy=False).cost(learn(config).policy)
    assert cost == pytest.approx(OPTIMA[name], rel=1e-4)


def test_ddp_is_refused_on_another_plant():
    config = Config.load("paper", {"learner.algorithm": "ddp"})
    with pytest.raises(ConfigError, match="ddp"):
        learn(config, plant=Arm(config))


@pytest.mark.parametrize("seed", range(10))
def test_the_papers_task_stops_by_itself_near_the_optimum(seed):
    result = learn(Config.load("paper", {"learner.seed": seed}))
    assert (result.stop_reason, result.limit_violations) == ("converged", 0)
    assert result.rollouts <= 3 and result.cost < 1.01 * OPTIMA["paper"]


@pytest.mark.parametrize(
    "name",
    [*OPTIMA, "saturating", "near three stops", "panda near a stop", "panda at top speed", "lag"],
)
def test_meets_its_target_with_wrong_inertias(name):
    case = known(name)
    outcome = case.run(seed=1)
    assert outcome.score <= case.score
    assert (outcome.violations, outcome.guarded) == (0, 0)


@pytest.mark.parametrize("factor", [0.3, 3])
def test_learns_with_inertias_that_are_far_off(tmp_path, factor):
    config = Config.load("paper")
    arm = Arm(config)
    result = learn(with_scaled_links(config, tmp_path, lambda: factor), plant=arm)
    assert result.cost < 1.01 * OPTIMA["paper"] and result.rollouts == len(arm.passed) <= 5


def test_the_size_of_the_weights_changes_nothing():
    config = Config.load("friction", {"task.steps": 20})
    weights = {name: v for name, v in config.settings().items() if name.startswith("cost.") and v}
    small = learn(config.override({name: 1e-6 * np.array(v) for name, v in weights.items()}))
    large = learn(config)
    assert small.rollouts == large.rollouts
    assert small.cost == pytest.approx(1e-6 * large.cost, rel=1e-4)
    np.testing.assert_allclose(small.policy.u_ff, large.policy.u_ff, atol=0.05)


def test_more_rollouts_never_make_the_policy_worse():
    scores = [known("worn").run(0, {"learner.max_rollouts": n}).score for n in (2, 3, 4, 6)]
    assert scores == sorted(scores, reverse=True)


def test_sensor_noise_moves_the_torque_little():
    config = Config.load("noisy")
    policy = learn(config).policy
    noise = np.linalg.norm(policy.gains * np.repeat([1e-4, 0.005], 3), axis=2)
    assert np.max(noise / Arm(config).limits.effort) < 0.02


def test_very_noisy_velocities_do_not_shrink_the_inertia():
    case = Case("noisier", Config.load("noisy", {"sim.velocity_noise": 0.015}), rollouts=5)
    case.optimum = OPTIMA["noisy"]
    assert case.run(0).score < 1.05


def test_a_goal_out_of_reach_is_said_to_be_so():
    config = Config.load("paper", {"task.steps": 12})
    result, best = learn(config), learn(config.override({"learner.algorithm": "ddp"}))
    assert (result.stop_reason, result.limit_violations) == ("goal_not_reached", 0)
    assert result.cost < 1.05 * best.cost


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier") / "results"
    learn(Config.load("friction"), out=folder)
    return {"learner.memory": [str(folder)]}


def test_memory_carries_over_to_a_new_goal(earlier):
    case = Case("new goal", Config.load("friction", NEW_GOAL), rollouts=2)
    assert case.run(0, earlier).score < 1.02


def test_stale_memory_is_dropped(earlier, tmp_path):
    config = Config.load("friction", NEW_GOAL)
    loaded = Case("loaded", with_payload(config, tmp_path, 2))
    arm = Arm(loaded.config)
    result = learn(config.override(earlier | {"learner.max_rollouts": 5}), plant=arm)
    assert loaded.judge(result.policy) < 1.01 and not arm.violations


def test_memory_of_an_arm_that_has_changed_costs_no_rollouts(earlier, tmp_path):
    config = Config.load("friction", NEW_GOAL)
    worn_in = config.override({"sim.coulomb_friction": 3.0})
    lighter = with_scaled_links(worn_in, tmp_path, lambda: 0.4)
    fresh, reminded = (learn(c, plant=Arm(lighter)) for c in (config, config.override(earlier)))
    assert (reminded.rollouts, reminded.cost) == (fresh.rollouts, fresh.cost)


def test_no_unsound_plan_runs(monkeypatch):
    monkeypatch.setattr(solver, "VELOCITY_DEFECT", -1.0)  # which no plan can meet
    asked = []
    with pytest.raises(SessionError, match="is no motion that the model can make"):
        learn(Config.load("paper"), on_batch=lambda _, trials, __: asked.append(trials))
    # All that ran was a dither round the start.
    assert [bool(trials.exploring[0]) for trials in asked] == [True] * 3
    assert all(np.ptp(trials.x_ref[0, :, :3], axis=0).max() < 0.05 for trials in asked)


@pytest.mark.parametrize("job", ["reach", "new_payload"])
def test_reaches_a_millimetre_on_an_arm_with_a_real_ones_flaws(job, monkeypatch):
    jobs = pytest.importorskip("testbed.proving.jobs")
    monkeypatch.setattr(jobs, "REPLAYS", 6)
    met, figures = jobs.attempt(job, jobs.Bench(seed=20))
    assert met and "6 of 6 replays" in figures, figures


def test_a_plan_too_large_for_memory_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="at most 488 to plan for 32 joints"):
        joints = (segment(f"j{i}", f"j{i - 1}_link" if i else "base") for i in range(32))
        problem_on(tmp_path, urdf(*joints), {"task.steps": 10_000})


def test_a_prior_from_the_urdf_is_used_and_mended(tmp_path):
    result = learn(Config.load("paper", {"learner.urdf_prior": True}))
    assert result.rollouts <= 2 and result.cost < 1.01 * OPTIMA["paper"]
    config = Config.load("friction", {"learner.urdf_prior": True, "learner.max_rollouts": 4})
    arm = Arm(config)
    result = learn(with_wrong_inertias(config, tmp_path, 0), plant=arm)
    assert result.cost < 1.01 * OPTIMA["friction"] and not arm.violations


class CartPole:
    """The textbook equations, with other masses and a shorter pole than the URDF's."""

    cart, pole, half = 1.3, 0.2, 0.4

    def reset(self, state):
        self.x = state
        return state

    def step(self, torque):
        for _ in range(10):
            (_, angle), speed = self.x[:2], self.x[2:]
            lever = self.pole * self.half
            coupling = lever * np.cos(angle)
            inertia = [[self.cart + self.pole, coupling], [coupling, 4 / 3 * lever * self.half]]
            forces = lever * np.sin(angle) * np.array([speed[1] ** 2, 9.81]) + [torque[0], 0]
            speed = speed + 0.002 * np.linalg.solve(inertia, forces)
            self.x = np.r_[self.x[:2] + 0.002 * speed, speed]
        return self.x


@pytest.mark.parametrize("start", [[0.0, 0.1], [0.0, 3.1416]], ids=["balance", "swing up"])
def test_learns_a_plant_with_one_motor_for_two_joints(start):
    config = Config.load("cartpole_reach", {"task.start": start})
    result = learn(config, plant=CartPole())
    assert result.policy.gains.shape[1:] == (1, 4)
    assert result.goal_reached and not result.limit_violations


def test_memory_stays_bounded():
    config = Config.load("paper", {"task.steps": 150, "task.dt": 0.005})
    session = Session(config, simulated=True)
    learner, plant = session.learner, Simulator(session.problem.robot, config)
    for number in range(6):
        trials = learner.ask(10)
        learner.tell(trials, execute(session.problem, plant, trials, number))
    assert sum(len(record.motion.u) for record in learner.data.records) <= MOST_TRANSITIONS
    assert not learner.data.records[0].check
