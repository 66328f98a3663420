"""The real-time controller on the stand-in's arm, with a simulated clock."""

from dataclasses import replace

import numpy as np
import pytest
import yaml

from pi2_ddp_ros import Config, ConfigError, Policy, learn
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.control.realtime.homing import way_back, way_home
from pi2_ddp_ros.control.realtime.interlock import Fault
from pi2_ddp_ros.control.realtime.whole_arm import WholeArm, whole_arm
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.policy import Trials
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.session import Session, run
from pi2_ddp_ros.share import share_folder
from pi2_ddp_ros.task.paths import least_distance
from testbed.standin.rig import Rig, driver_config, reaching
from testbed.standin.twin import replayed_cost, simulated_twin

KNOWN = {"control.latency": 0.01}
HOME = (0.0, 0.785398163, -3.141592654, 0.0, 0.0, 0.0)
EXACT = {"position_noise": 0, "velocity_noise": 0}


def test_learns_the_friction_task_despite_latency_and_noise():
    config = driver_config({"learner.max_rollouts": 12})
    rig = Rig(config)
    result = run(Session(config), rig.execute)
    optimum = learn(simulated_twin()).cost
    assert result.cost < 1.05 * optimum
    assert replayed_cost(result.policy) < 1.05 * optimum
    assert not rig.arm.violations and not result.limit_violations
    assert not any(rollout.spoiled[0] for rollout in rig.rollouts)


def test_sends_nothing_until_armed():
    rig = Rig(armed=False)
    rig.submit(reaching(rig.problem))
    rig.run(0.5)
    assert not len(rig.commands)


@pytest.mark.parametrize(
    "options",
    [
        {"mass": 0.4, "friction": 0, "latency": 0.004},
        {"mass": 1.6, "latency": 0.025, "rate": 250},
        {"velocities": False, "split": True},
        {"rate": 1000, "least_period": 0.0015},
        {"sticks": True, "encoder": 5e-5},
        {"sticks": True, "encoder": 2e-4, "mass": 1.6, "rate": 250},
    ],
)
def test_homes_from_afar_and_measures_the_latency(options):
    rig = Rig(q=(-0.6, 1.3, -2.6, 0.5, -0.4, 0.7), **options)
    rig.submit(reaching(rig.problem))
    rig.reach("executing")
    assert rig.arm.q[:3] == pytest.approx(HOME[:3], abs=0.006)
    assert rig.arm.q[3:] == pytest.approx(0, abs=0.02)
    assert np.abs(np.diff(rig.path, axis=0)).max() / rig.arm.period < 1.2
    assert rig.controller.sensors.period == pytest.approx(max(rig.arm.period, 0.002))
    assert rig.controller.positioner.calibration.delay == pytest.approx(
        rig.arm.options.latency, abs=0.003
    )


@pytest.mark.parametrize(("stalls", "error"), [(0, 2e-3), (0.01, 0.01)])
def test_each_recorded_torque_acted_between_its_two_states(stalls, error):
    config = driver_config(KNOWN | {"control.gravity": "driver"})
    rig = Rig(config, compensates=True, q=HOME, stalls=stalls, **EXACT)
    rollout = rig.execute(reaching(rig.problem))
    x, u = rollout.x[0], rollout.u[0]
    assert Simulator(rig.problem.robot, config).advance(x[:-1], u) == pytest.approx(
        x[1:], abs=error
    )
    assert rollout.latency[0] == 0.01
    assert np.abs(np.array(rig.path)[:, 3:]).max() < 0.02  # the wrist was held


def test_braking_that_acts_early_does_not_show_in_the_final_state():
    late = {"control.latency": 0.012, "control.gravity": "driver", "control.torque_rate": 1000}
    rig = Rig(config := driver_config(late), compensates=True, q=HOME, **EXACT)
    trial = reaching(rig.problem)
    rollout = rig.execute(replace(trial, u_ff=0 * trial.u_ff + [32, -14, 8], gains=0 * trial.gains))
    expected = Simulator(rig.problem.robot, config).advance(rollout.x[:, -2], rollout.u[:, -1])
    assert rollout.x[:, -1] == pytest.approx(expected, abs=1e-3)


def test_torque_is_held_for_a_step_and_changes_within_the_rate_limit():
    config = driver_config(KNOWN | {"control.gravity": "driver", "control.torque_rate": 4})
    rig = Rig(config, compensates=True, q=HOME)
    trial = reaching(rig.problem)
    rig.submit(
        replace(trial, u_ff=trial.u_ff + 30 * (-1) ** np.arange(40)[:, None], gains=0 * trial.gains)
    )
    rig.reach("executing")
    first = len(rig.commands) - 1
    rig.reach("retreating")
    commands = np.array(rig.commands)[first:, :3]
    assert np.ptp(commands[:400].reshape(40, 10, 3), axis=1).max() < 1e-9
    changes = np.abs(commands[10:] - commands[:-10]) / (4 * 0.02 * rig.problem.robot.limits.effort)
    assert changes[:390].max() == pytest.approx(1)
    assert changes[390:].max() < 1.3  # braking adds feedback to the fading torque


def test_the_rate_limit_holds_in_lockstep_too():
    config = driver_config({"control.driver": False, "control.torque_rate": 1})
    problem = Problem.from_config(config)
    u = execute(problem, Simulator(problem.robot, config), reaching(problem), 0).u[0]
    changes = np.abs(np.diff(u, axis=0, prepend=0)) / (0.02 * problem.robot.limits.effort)
    assert changes.max() == pytest.approx(1)


@pytest.mark.parametrize("mass", [0.4, 1.6])
@pytest.mark.parametrize("from_step", [0, 28])
def test_full_torque_stops_inside_tighter_limits_also_after_the_last_step(mass, from_step):
    limits = {"robot.upper_limit": [0.8, 1.3, -2.3], "robot.velocity_limit": 3}
    rig = Rig(driver_config(KNOWN | limits), mass=mass, q=HOME)
    calm = reaching(rig.problem).policy(0)
    calm.u_ff[from_step:], calm.gains[from_step:] = 1e3, 0
    rollout = rig.execute(Trials.checking(Policy(**vars(calm)), rig.problem.start))
    path = np.array(rig.path)[:, :3]
    assert rollout.guarded.any() and not rollout.violated[0]
    assert (path <= limits["robot.upper_limit"]).all()
    assert np.abs(np.diff(path, axis=0)).max() / rig.arm.period <= 3
    assert np.abs(rig.arm.dq).max() < 0.05 and not rig.arm.violations


@pytest.mark.parametrize(
    "options", [{"mass": 1.6, "latency": 0.025}, {"sticks": True, "encoder": 5e-5, "friction": 1.5}]
)
def test_a_free_arm_retreats_and_returns(options):
    rig = Rig(q=HOME, **options)
    rig.submit(reaching(rig.problem))
    rig.reach("retreating")
    first, rest = len(rig.path), rig.controller.positioner.target
    rig.run(until=lambda: rig.rollouts)
    assert not rig.rollouts[0].spoiled[0]
    assert np.ptp(rig.path[first:], axis=0)[:3] == pytest.approx(0.06, abs=0.04)
    assert rig.arm.q == pytest.approx(rest, abs=0.04)  # a joint that sticks stops short


def test_the_retreat_stays_inside_limits_and_clearances():
    problem = Problem.from_config(Config.load("ur5", {"robot.tool_floor": -0.1}))
    limits, random = problem.robot.limits, np.random.default_rng(0)
    poses = np.clip(random.uniform(-4, 4, (300, 6)), limits.lower, limits.upper)
    poses = poses[least_distance(poses[:, None], problem.arm.clearances) > 0.002]
    steps = np.array(
        [way_back(WholeArm(problem.arm, problem.start[:6]), q, 6, 0.04) for q in poses]
    )
    paths = np.linspace(poses, poses + steps, 9, axis=1)
    assert (least_distance(paths, problem.arm.clearances) > 0).all()
    assert ((limits.lower <= paths) & (paths <= limits.upper)).all()
    assert np.isclose(np.abs(steps), 0.04).all(axis=1).mean() > 0.95


def test_each_rollout_waits_for_its_confirmation():
    rig = Rig(driver_config(KNOWN | {"control.confirm": True}), q=HOME)
    for count in (1, 2):
        rig.submit(reaching(rig.problem))
        rig.reach("confirming")
        rig.run(0.3)
        assert rig.phase == "confirming"
        rig.interlock.confirmed = True
        rig.run(until=lambda count=count: len(rig.rollouts) == count)


def test_homing_goes_round_an_obstacle():
    plain = Problem.from_config(driver_config())
    far, middle = np.array([[-1.6, 0.785, -3.14], [-0.8, 0.785, -3.14]])
    ball = {"type": "sphere", "center": plain.kinematics.position(middle).tolist(), "radius": 0.08}
    rig = Rig(driver_config(KNOWN | {"terms.ball": ball}), q=(*far, 0, 0, 0))
    rig.submit(reaching(rig.problem))
    rig.reach("executing")
    (gaps,) = rig.problem.arm.clearances
    assert gaps.distances(middle).min() < 0 < gaps.distances(np.array(rig.path)[::5, :3]).min()


def test_homing_keeps_the_links_apart_and_the_tool_above_its_floor():
    config = Config.load("ur5", {"robot.tool_floor": -0.1})
    problem = Problem.from_config(config)
    home, (floor, links) = problem.start[:6], problem.arm.clearances
    starts = np.random.default_rng(0).uniform(-3, 3, (400, 6))
    lines = np.linspace(starts, home, 15, axis=1)
    clear = least_distance(starts[:, None], problem.arm.clearances) > 0.01
    for clearance in (floor, links):
        q = starts[clear & (least_distance(lines, [clearance]) < 0)][0]
        way = way_home(WholeArm(problem.arm, problem.start[: problem.robot.n]), q, 0.25)
        assert least_distance(way.path, problem.arm.clearances) > 0


def test_homing_says_when_there_is_no_way():
    plain = Problem.from_config(driver_config())
    far, middle = np.array([[-1.6, 0.785, -3.14], [-0.8, 0.785, -3.14]])
    ball = {"type": "sphere", "center": plain.kinematics.position(middle).tolist(), "radius": 0.08}
    narrow = {
        "robot.lower_limit": [-2, 0.78, -3.15],
        "robot.upper_limit": [2, 0.79, -3.13],
        "task.goal": [0.5, 0.785, -3.14],
    }
    problem = Problem.from_config(driver_config(narrow | {"terms.ball": ball}))
    with pytest.raises(Fault, match=r"no way .* keeps .*ball"):
        way_home(WholeArm(problem.arm, problem.start[: problem.robot.n]), far, 0.25)


def test_homing_brings_an_arm_in_from_outside_tighter_limits():
    limits = {"robot.lower_limit": [-0.1, 0, -3.3]}
    rig = Rig(driver_config(KNOWN | limits), q=(-0.4, 0.8, -3.5, 0, 0, 0))
    rollout = rig.execute(reaching(rig.problem))
    assert not rollout.spoiled[0] and not rollout.violated[0]


def test_the_guides_two_files_fit_each_other():
    folder = share_folder() / "config" / "hardware"
    nodes = yaml.safe_load((folder / "ros2_control.yaml").read_text())
    config = Config.load(folder / "task.yaml")
    joints = nodes[config.control.effort_controller]["ros__parameters"]["joints"]
    assert whole_arm(Problem.from_config(config), config, joints).robot.n == 6
    switched = {word for word in config.control.hold_command if word.endswith("_controller")}
    assert switched < set(nodes["controller_manager"]["ros__parameters"])
    assert len(config.control.missing_for_driver()) == 1  # the watchdog is the user's to confirm


@pytest.mark.parametrize(
    ("joints", "settings", "words"),
    [
        (["joint1", "joint2"], {}, "but not \\['joint3'\\]"),
        (["joint1", "joint2", "joint3", "slide"], {}, "'slide'.*the URDF lacks"),
        (["joint1", "joint2", "joint3", "joint6"], {}, "control.held_armature: expected 1"),
        (["joint3", "joint2", "joint1", "joint6"], {"control.held_armature": None}, "too light"),
    ],
)
def test_a_driver_with_unfit_joints_is_refused(joints, settings, words):
    config = driver_config(settings)
    with pytest.raises(ConfigError, match=words):
        whole_arm(Problem.from_config(config), config, joints)
