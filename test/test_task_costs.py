"""Each cost term: its derivatives, its weights and what it refuses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from task_helpers import differences, problem_of, refusal

from pi2_ddp_ros import Config, SessionError, learn
from pi2_ddp_ros.costs import Stages
from pi2_ddp_ros.problem import Problem

TOOL_GOAL = {"task.tool_goal": [0.5, 0.2, 0.7], "cost.terminal": None}
TERMS = {
    "via_point": {
        "time": 0.04,
        "position": [0.5, 0, 0.7],
        "orientation": [0.3, 1, -2],
        "velocity": [0.1, 0.2, 0],
        "joints": [0, 0, -2, 0, 0, 0],
        "weight": 2,
    },
    "path": {"points": [0.5, 0, 0.7, 0.5, 0.1, 0.8, 0.4, 0.2, 0.8], "link": "link5", "weight": 2},
    "keep_orientation": {"weight": 2},
    "smoothness": {},
    "sphere": {"center": [0, 0, 2], "radius": 0.1, "margin": 1.5},
    "box": {"center": [0, 1.4, 1], "size": [1, 0.2, 0.3], "orientation": [1, 0, 0.1], "margin": 2},
    "plane": {"point": [0, 0, -0.1], "normal": [0.1, 0, 1], "margin": 1},
}
USER_FILE = """
import numpy as np

def bowl(motion, k=1.0):
    return k * (motion.q[..., 0] + 2 * motion.dq[..., 1]) ** 2 + motion.time * motion.u[..., 2] ** 2

def height(motion):
    return np.sin(motion.position()[..., 2]) + motion.rotation("link3")[..., 0, 0]

class Spring:
    def __init__(self, rest):
        self.rest = rest

    def __call__(self, motion):
        return (motion.q[..., 0] - self.rest) ** 2

    def derivatives(self, motion):
        gradient, hessian = np.zeros((len(motion.q), 9)), np.zeros((len(motion.q), 9, 9))
        gradient[:, 0], hessian[:, 0, 0] = 2 * (motion.q[:, 0] - self.rest), 123
        return gradient, hessian

def total(motion):
    return motion.q.sum()

def unbatched(motion):
    return motion.q[:, 0]

def coupled(motion):
    return np.cumsum(motion.q[..., 0], axis=-1)

def late(motion):
    return np.where(motion.q[..., 0] > 0.3, np.nan, 0)
"""


def random_motion(problem):
    random, shape = np.random.default_rng(1), (problem.steps + 1, len(problem.start))
    x = problem.start + 0.3 * random.normal(size=shape)
    return x, random.normal(size=(problem.steps, problem.robot.m))


def assert_gradient(term, x, u):
    def total(flat):
        stages = Stages(flat[: x.size].reshape(x.shape), flat[x.size :].reshape(u.shape))
        return term.step_costs(stages).sum()

    gradient, hessian = term.quadratic(Stages(x, u))
    by_x, by_previous, by_u = np.split(gradient, [x.shape[1], -u.shape[1]], axis=1)
    expected = differences(total, np.r_[x.ravel(), u.ravel()])
    scale = np.abs(expected).max()
    assert scale > 0
    assert_allclose(np.append(by_x, by_u[:-1] + by_previous[1:]), expected, atol=1e-5 * scale)
    assert np.linalg.eigvalsh(hessian).min() >= -1e-9 * np.abs(hessian).max()
    batch = term.step_costs(Stages(np.array([[2 * x, x]]), np.array([[u, u]])))
    assert_allclose(batch[0, 1], term.step_costs(Stages(x, u)))


@pytest.mark.parametrize("name", [*TERMS, "terminal", "state", "effort"])
def test_gradients_match_finite_differences(name):
    terms = {f"terms.{name}": TERMS[name]} if name in TERMS else {}
    problem = problem_of("puma6", {"task.steps": 3, "robot.tool_offset": [0.1, 0, 0.1]} | terms)
    assert_gradient(problem.cost.terms[name], *random_motion(problem))


def test_hessians_are_exact_where_the_targets_are_met():
    tool = {"task.tool_orientation": [3, 0.2, 0.1], "task.tool_velocity": [0.3, 0.2, -0.1]}
    problem = problem_of("puma6", TOOL_GOAL | tool | {"task.steps": 2, "terms.smoothness": {}})
    assert all(
        miss.error < 1e-3 * miss.tolerance
        for miss in problem.misses(problem.goal + np.zeros((3, 1)))
    )

    def quadratic(z, stage):
        return [
            part[stage]
            for part in problem.cost.quadratic(np.tile(z[:12], (3, 1)), z[12:].reshape(2, 6))
        ]

    z = np.r_[problem.goal, np.ones(12)]
    for stage, rows in ((1, slice(None)), (2, slice(12))):
        hessian, expected = (
            quadratic(z, stage)[1],
            differences(lambda z, j=stage: quadratic(z, j)[0], z),
        )
        assert_allclose(hessian[rows, rows], expected[rows, rows], atol=1e-4 * hessian.max())


@pytest.mark.parametrize(("duration", "tolerance"), [(0.8, 1e-4), (0.8, 0.02), (4.0, 0.01)])
def test_a_tolerance_is_met_whatever_the_duration_and_the_friction(duration, tolerance):
    task = {"duration": duration, "tolerance": tolerance, "dt": 0.04}
    result = learn(
        Config.load("puma_reach", {"task": task, "learner.algorithm": "ddp", "sim.substeps": 10})
    )
    assert result.misses[0].error < tolerance / 2 and result.misses[1].met


@pytest.mark.parametrize("times", [None, [0, 0.8]])
def test_the_tool_follows_a_straight_path(times):
    ends = np.array([[0.55, -0.35, 0.45], [0.45, 0.35, 0.85]])
    path = {"points": ends.ravel(), "tolerance": 0.002, "times": times}
    config = Config.load("puma_reach", {"terms.path": path, "learner.max_rollouts": 5})
    result = learn(config)
    tool = Problem.from_config(config).kinematics.position(result.policy.x_ref[:, :3]) - ends[0]
    way = ends[1] - ends[0]
    assert np.linalg.norm(np.cross(tool, way), axis=1).max() < 0.002 * np.linalg.norm(way)
    assert [miss.name for miss in result.misses if miss.met][-1] == "path"


def test_smoothness_makes_the_torque_change_less():
    def roughness(terms):
        policy = learn(Config.load("friction", terms | {"learner.algorithm": "ddp"})).policy
        return np.abs(np.diff(policy.u_ff, axis=0, prepend=0, append=0)).max()

    assert roughness({"terms.smoothness.time": 0.1}) < roughness({}) / 2


def test_a_via_point_that_is_hit_does_not_hide_a_goal_that_is_missed():
    problem = problem_of("paper", {"terms.mid": {"type": "via_point", "time": 0.2, "joints": 0.1}})
    x = np.zeros((26, 6))
    x[:, :3] = 0.1
    misses = {miss.name: (round(miss.error, 9), miss.unit, miss.met) for miss in problem.misses(x)}
    assert misses["final position"] == (2.5, "rad", False)
    assert misses["mid joints"] == (0, "rad", True)
    assert problem.cost.by_term(x, np.zeros((25, 3)))["mid"] == 0


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"via_point": {"time": 9, "joints": 0}}, "time: expected at most the task's 0.5 s"),
        ({"via_point": {"time": 0.2}}, "position: expected this"),
        ({"via_point": {"time": 0.2, "position": [3, 0, 0]}}, "out of reach"),
        ({"via_point": {"position": [0, 0, 1], "link": "base_link"}}, "none of robot.joints moves"),
        ({"path": {"points": [1, 2, 3, 4]}}, "found 4 numbers"),
        ({"path": {"points": [0.5, 0, 0.2, 0.5, 0, 0.9]}}, "at the start, the path is"),
        ({"keep_orientation": {}}, "at task.goal, the keep_orientation tilt is"),
        ({"plane": {"point": [0, 0, 3]}}, "obstacle"),
        ({"measured": {}}, "has no derivatives"),
        ({"effort": {"type": "smoothness"}}, "built in"),
    ],
)
def test_a_term_that_cannot_hold_is_refused(terms, cause):
    assert cause in refusal(problem_of, "paper", {"terms": terms})


def test_a_measured_cost_suits_the_learners_that_sample():
    assert problem_of("paper", {"terms.measured": {}, "learner.algorithm": "pi2"}).measured


@pytest.fixture
def user(tmp_path):
    (tmp_path / "mine.py").write_text(USER_FILE)

    def settings(name, **more):
        term = {"type": "python", "function": f"{tmp_path / 'mine.py'}:{name}"}
        return {"task.steps": 4, "terms.mine": term | more}

    return settings


def test_a_users_function_is_differentiated(user):
    problem = problem_of("paper", user("bowl", arguments={"k": 3}, weight=2))
    term, motion = problem.cost.terms["mine"], random_motion(problem)
    assert_gradient(term, *motion)
    expected = np.zeros((12, 12))
    expected[np.ix_([0, 4], [0, 4])], expected[11, 11] = [[12, 24], [24, 48]], 4 * 0.02
    assert_allclose(term.quadratic(Stages(*motion))[1][1], expected, atol=1e-5)
    assert_gradient(problem_of("paper", user("height")).cost.terms["mine"], *motion)


def test_a_users_class_brings_its_own_derivatives(user):
    problem = problem_of("paper", user("Spring", arguments={"rest": 0.2}))
    term, motion = problem.cost.terms["mine"], random_motion(problem)
    assert_gradient(term, *motion)
    assert term.quadratic(Stages(*motion))[1][0, 0, 0] == pytest.approx(123)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "does not define missing"),
        ("Spring", "missing 1 required positional argument: 'rest'"),
        ("total", "must return the shape"),
        ("unbatched", "must return the shape"),
        ("coupled", "depends on other steps"),
    ],
)
def test_a_users_mistake_is_found_before_anything_moves(user, name, cause):
    message = refusal(problem_of, "paper", user(name))
    assert "terms.mine.function: " in message and cause in message


def test_a_users_cost_that_fails_later_ends_the_session_clearly(user):
    with pytest.raises(SessionError, match="mine returned a value that is not finite"):
        learn(Config.load("paper", user("late") | {"task.steps": 25}))
