"""The tasks of the table, random ones, and how one session on a task is scored."""

import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from pi2_ddp_ros import Config, ConfigError, SessionError, learn
from pi2_ddp_ros.config.loading import flatten
from pi2_ddp_ros.learners.ddp import THOROUGHLY, TrueDynamics
from pi2_ddp_ros.planning import Planner
from pi2_ddp_ros.planning.constraints import CONSTRAINTS
from pi2_ddp_ros.planning.constraints.can_stop import CanStop
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.robot import load_robot
from pi2_ddp_ros.robot.margins import Margins
from pi2_ddp_ros.safety.envelope import Envelope

from .plants import EFFECTS, Arm, with_wrong_inertias

ROBOTS = "package://example-robot-data/robots/"
ARMS = {
    "ur3": ("ur_description/urdf/ur3_robot.urdf", None),
    "ur5": ("ur_description/urdf/ur5_robot.urdf", None),
    "ur10": ("ur_description/urdf/ur10_robot.urdf", None),
    "panda": ("panda_description/urdf/panda.urdf", [f"panda_joint{i}" for i in range(1, 8)]),
    "xarm7": ("xarm_description/urdf/xarm7.urdf", [f"joint{i}" for i in range(1, 8)]),
    "z1": ("z1_description/urdf/z1.urdf", [f"joint{i}" for i in range(1, 7)]),
    "kinova": (
        "kinova_description/robots/kinova.urdf",
        [f"j2s6s200_joint_{i}" for i in range(1, 7)],
    ),
}


@dataclass
class Outcome:
    score: float
    rollouts: int
    seconds: float
    violations: int
    guarded: int = 0


@dataclass
class Case:
    name: str
    config: Config
    score: float = 1.01  # the target
    rollouts: int = 4
    effect: str | None = None

    @cached_property
    def optimum(self):
        """The least cost inside the limits themselves, with no margin and no guard."""
        arm = Arm(self.config, self.effect, noisy=False)
        if self.effect:
            return shoot(arm, learn(self.config.override({"learner.seed": 99}), plant=arm).policy)
        true_model = Simulator(arm.problem.robot, self.config).advance
        problem = arm.problem
        dynamics, envelope = TrueDynamics(problem, true_model), Envelope(problem.arm, problem.dt)
        limits = [kind for kind in CONSTRAINTS if kind is not CanStop]
        planner = Planner(problem.arm, dynamics, envelope, Margins(), limits, THOROUGHLY)
        return planner.plan(problem.task).cost

    def judge(self, policy):
        return Arm(self.config, self.effect, noisy=False).cost(policy) / self.optimum

    def run(self, seed, settings=None):
        """Learn with wrong inertias in the URDF, and score the policy on the true plant."""
        settings = {"learner.seed": seed, "learner.max_rollouts": self.rollouts, **(settings or {})}
        config = self.config.override(settings)
        arm = Arm(config, self.effect)
        with tempfile.TemporaryDirectory() as folder:
            config = with_wrong_inertias(config, Path(folder), seed)
            began = time.process_time()
            try:
                result = learn(config, plant=arm)
            except SessionError:  # it ended with no policy
                return Outcome(np.inf, len(arm.passed), 0.0, arm.violations)
            seconds = time.process_time() - began
        score = self.judge(result.policy)
        return Outcome(score, result.rollouts, seconds, arm.violations, result.guarded_rollouts)


def shoot(arm, policy):
    """The least cost on a plant with any effect, by scipy's least squares on its torques."""
    problem, shape = arm.problem, policy.u_ff.shape
    curvature = np.einsum("jzz->jz", problem.cost.quadratic(policy.x_ref, policy.u_ff)[1])
    roots = np.sqrt(curvature[:, : len(problem.start)])

    def residuals(torques):
        x, u = arm.replay(torques.reshape(-1, *shape))
        parts = roots * (x - problem.goal), np.sqrt(problem.cost.effort) * u
        return np.hstack([part.reshape(len(x), -1) for part in parts])

    def jacobian(torques):
        nudged = residuals(torques + np.vstack([0 * torques, 1e-5 * np.eye(len(torques))]))
        return (nudged[1:] - nudged[0]).T / 1e-5

    effort = np.tile(arm.limits.effort, shape[0]) - 1e-4
    torques = np.clip(arm.replay(policy.u_ff[None], policy)[1].ravel(), -effort, effort)
    bounds = -effort, effort
    return least_squares(lambda u: residuals(u)[0], torques, jacobian, bounds, max_nfev=100).cost


def table():
    def case(name, base, settings=None, **target):
        return Case(name, Config.load(base, settings), **target)

    near_stop = {"task.start": [2.04, -0.15, -3.14], "task.goal": [2.7425, -0.7354, -3.877]}
    panda_near_stop = {"task.goal": [0.8, -0.1, 0.3, -3.0218, 0.4, 2.0, 0.2]}
    return [
        *(case(name, name) for name in ("paper", "puma6", "ur5", "panda", "friction")),
        case("saturating", "paper", {"task.steps": 19}),
        case("saturating, friction", "friction", {"task.steps": 20}),
        case("near three stops", "paper", near_stop),
        case("near stops, friction", "friction", near_stop),
        case("panda near a stop", "panda", panda_near_stop),
        case("panda at top speed", "panda", {"task.steps": 24}),
        case("noisy", "noisy", score=1.02, rollouts=5),
        *(case(name, "friction", score=1.02, rollouts=10, effect=name) for name in EFFECTS),
    ]


def random_case(number):
    """An arm, poses, a horizon, weights and friction, all drawn from the number."""
    random = np.random.default_rng([number, 9])
    while True:
        config = _draw(random)
        with suppress(ConfigError):  # a pose at which the arm touches itself
            Problem.from_config(config)
            return Case(f"{Path(config.robot.urdf).stem} {number}", config)


def _draw(random):
    name = str(random.choice(list(ARMS)))
    urdf, joints = ARMS[name]
    settings = {"robot.urdf": ROBOTS + urdf, "robot.armature": 10 ** random.uniform(-1.5, -0.5)}
    settings |= {"robot.joints": joints} if joints else {}
    robot = load_robot(Config.from_settings(settings, Path("random.yaml")).robot, Path())
    limits, n = robot.limits, robot.n
    low, high = np.maximum(limits.lower + 0.05, -3), np.minimum(limits.upper - 0.05, 3)
    dt, steps = float(random.choice([0.01, 0.02, 0.02, 0.025])), int(random.integers(25, 70))
    reach = np.minimum(1.2, 0.55 * limits.velocity * dt * steps)
    start = random.uniform(low, high)
    terminal = 10 ** random.uniform(6, 9)
    # Friction that the simulator's substeps can integrate, as on a real arm of this inertia.
    inertia = 1 / np.diag(np.linalg.inv(robot.mass_matrix(start)))
    friction = random.choice([0, 1]) * np.minimum(0.12 * limits.effort, 15 * inertia)
    settings |= {
        "task.start": start,
        "task.goal": np.clip(start + random.uniform(-1, 1, n) * reach, low, high),
        "task.dt": dt,
        "task.steps": steps,
        "cost.terminal": np.repeat([terminal, terminal * 10 ** random.uniform(-2, 0)], n),
        "cost.state": 10 ** random.uniform(0, 3),
        "cost.effort": 10 ** random.uniform(0, 1.5, n),
        "sim.substeps": 10,
        "sim.coulomb_friction": friction * random.uniform(0.2, 1, n),
        "sim.viscous_friction": friction * random.uniform(0, 0.5, n),
    }
    return Config.from_settings(dict(flatten(settings)), Path("random.yaml"))
