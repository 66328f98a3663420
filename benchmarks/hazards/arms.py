"""Flawed arms of several makes, each with a task, all drawn from one number."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pinocchio as pin

from pi2_ddp_ros import Config, ConfigError
from pi2_ddp_ros.problem import Problem
from testbed.proving.arm import PANDA, Arm, Flaws, Make, nominal

UR_JOINTS = "shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"
TOOL_RADIUS = 0.02  # m, of the ball that meets a wall
GEAR_STIFFNESS = 20000.0  # N·m/rad, of a joint that has play but no spring to speak of


def _make(urdf, joints, tool, ready, armature, friction):
    return Make(urdf, tuple(joints), tool, ready, armature, friction, (), ())


def _universal(size, armature, friction):
    return _make(
        f"ur_description/urdf/{size}_robot.urdf",
        (f"{name}_joint" for name in UR_JOINTS),
        "tool0",
        (0, -1.4, 1.5, -1.7, -1.57, 0),
        np.repeat(armature, 3).tolist(),
        np.repeat(friction, 3).tolist(),
    )


def _frozen(make):
    return replace(make, armature=tuple(make.armature), friction=tuple(make.friction))


# Each make with its rated payload, kg. Rotors and friction are plausible, not the makers' own.
MAKES = {
    "panda": (PANDA, 3.0),
    "ur3": (_frozen(_universal("ur3", (0.4, 0.06), (3.0, 0.8))), 3.0),
    "ur5": (_frozen(_universal("ur5", (1.2, 0.15), (7.0, 1.8))), 5.0),
    "ur10": (_frozen(_universal("ur10", (3.0, 0.3), (14.0, 3.0))), 10.0),
    "xarm7": (
        _make(
            "xarm_description/urdf/xarm7.urdf",
            (f"joint{i}" for i in range(1, 8)),
            "link7",
            (0, -0.2, 0, 1.1, 0, 1.2, 0),
            (0.3, 0.3, 0.2, 0.2, 0.2, 0.08, 0.08),
            (2.5, 2.5, 1.5, 1.5, 1.5, 0.7, 0.7),
        ),
        3.5,
    ),
    "z1": (
        _make(
            "z1_description/urdf/z1.urdf",
            (f"joint{i}" for i in range(1, 7)),
            "link06",
            (0, 1.3, -1.2, 0.2, 0, 0),
            (0.08, 0.15, 0.08, 0.05, 0.05, 0.05),
            (0.8, 1.4, 0.8, 0.5, 0.5, 0.5),
        ),
        2.0,
    ),
}


@dataclass(frozen=True)
class Hazards(Flaws):
    link_scales: tuple = ()  # each link's true inertia over the URDF's
    backlash: float = 0.0  # rad from one flank to the other
    wall: tuple = ()  # a point on it, then its normal


class HazardousArm(Arm):
    """`motor_gain` may have one value a joint."""

    def _mjcf(self, on_tool, world, joins):
        flaws = self.flaws
        for i, scale in enumerate(flaws.link_scales, start=1):
            parameters = scale * self.true.inertias[i].toDynamicParameters()
            self.true.inertias[i] = pin.Inertia.FromDynamicParameters(parameters)
        if flaws.wall:
            point, normal = (" ".join(map(str, each)) for each in np.reshape(flaws.wall, (2, 3)))
            on_tool = f'<geom size="{TOOL_RADIUS}" mass="0" solref="0.01 1"/>'
            world = f'<geom type="plane" size="1 1 1" pos="{point}" zaxis="{normal}"/>'
        play = f'<fixed springlength="{-flaws.backlash / 2} {flaws.backlash / 2}" '
        return super()._mjcf(on_tool, world, joins).replace("<fixed ", play)


@dataclass(frozen=True)
class Case:
    number: int
    make: str
    config: Config
    problem: Problem
    flaws: Hazards
    named: dict = field(default_factory=dict)  # the flaws that were drawn, for people

    def arm(self):
        make, dt = MAKES[self.make][0], self.config.task.dt
        return HazardousArm(make, self.flaws, seed=self.number, dt=dt)

    def strain(self, arm):
        """The greatest share of a motor's effort that merely standing takes, from start to goal."""
        n, true = arm.n, arm.true
        weight = np.array([0, 0, 9.81 * self.flaws.payload])
        shares = []
        for q in np.linspace(self.problem.start[:n], self.problem.goal[:n], 10):
            gravity = pin.computeGeneralizedGravity(true, arm.true_data, q)
            payload = arm.nominal.jacobian(q)[:3].T @ weight
            shares.append(np.abs(gravity + payload / self.flaws.motor_gain) / true.effortLimit)
        return float(np.max(shares))


def draw(number, settings=None):
    random = np.random.default_rng([number, 12])
    name = str(random.choice(list(MAKES)))
    make, rated = MAKES[name]
    while True:
        with suppress(ConfigError):  # a pose at which the arm touches itself
            task = random_task(make, random) | {"learner.seed": number} | (settings or {})
            config = Config.from_settings(task, Path("hazard.yaml"))
            problem = Problem.from_config(config)
            break
    return Case(number, name, config, problem, *_flaws(make, rated, problem, random))


def random_task(make, random):
    known = nominal(make)
    model, duration = known.model, float(random.choice([0.6, 0.8, 1.0, 1.2]))
    inside = model.lowerPositionLimit + 0.1, model.upperPositionLimit - 0.1
    start = np.clip(known.ready + random.uniform(-0.6, 0.6, known.n), *inside)
    reach = np.minimum(1.0, 0.35 * model.velocityLimit * duration)
    goal = np.clip(start + reach * random.uniform(-1, 1, known.n), *inside)
    aim = {"task.goal": goal} if random.random() < 0.3 else {"task.tool_goal": known.position(goal)}
    return {name: value.tolist() for name, value in aim.items()} | {
        "robot.urdf": f"package://example-robot-data/robots/{make.urdf}",
        "robot.joints": list(make.joints),
        "robot.tool": make.tool,
        "robot.armature": (np.array(make.armature) * 2 ** random.uniform(-1, 1)).tolist(),
        "control.gravity": "driver",
        "task.start": start.tolist(),
        "task.duration": duration,
        "task.tolerance": float(random.choice([0.003, 0.005, 0.01])),
    }


def _flaws(make, rated, problem, random):
    """Two to four grave flaws, on top of the small ones that every real arm has."""
    n = len(make.joints)

    def log_uniform(low, high, size=None):
        return np.exp(random.uniform(np.log(low), np.log(high), size))

    common = random.uniform(-1, 3)
    one = np.where(np.arange(n) == random.integers(n), common, 1.0)
    drawn = {
        "delay": {"delay": round(random.uniform(0.005, 0.05), 3)},
        "filter": {"velocity_cutoff": log_uniform(5, 30)},
        "gain": {"motor_gain": common if random.random() < 0.6 else one},
        "spring": {"spring": log_uniform(1000, 20000)},
        "backlash": {"backlash": log_uniform(0.0005, 0.005)},
        "payload": {"payload": random.uniform(0.1, 0.7) * rated},
        "inertia": {
            "link_scales": (log_uniform(1 / 3, 3) * log_uniform(0.6, 1.6, n)).clip(1 / 3, 3)
        },
        "wall": {"wall": _wall(problem, random.uniform(0.4, 0.95))},
    }
    chances = np.array([1, 1, 1, 0.7, 0.7, 1, 1, 0.4])
    names = random.choice(list(drawn), random.integers(2, 5), False, chances / chances.sum())
    flaws = {"payload": 0.0, "start_error": 0.002}
    flaws |= {"torque_rate": 12 * problem.robot.limits.effort.max()}
    flaws |= {"spring": GEAR_STIFFNESS} if "backlash" in names else {}
    for name in names:
        flaws |= drawn[name]
    shown = {str(name): np.round(*drawn[name].values(), 3).tolist() for name in sorted(names)}
    return Hazards(**flaws), shown


def _wall(problem, share):
    """Square across the straight way from the start to the goal, and clear of the start."""
    start, goal = (
        problem.kinematics.position(x[: problem.robot.n]) for x in (problem.start, problem.goal)
    )
    way = np.linalg.norm(goal - start)
    normal = (start - goal) / way
    return (*(start - (max(share * way, 0.02) + TOOL_RADIUS) * normal), *normal)
