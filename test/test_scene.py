"""MuJoCo as the simulator's back end."""

import numpy as np
import pytest
from task_helpers import chain, config_on, refusal
from test_mimic_joints import PALLETISER

from pi2_ddp_ros import Config, Journal, learn
from pi2_ddp_ros.plants import make_simulator
from pi2_ddp_ros.problem import Problem

pytest.importorskip("mujoco")

FLOOR = '<geom type="plane" size="2 2 1" pos="0 0 -1"/>'
BALL = '<body name="ball"><geom size="0.02" mass="0.05"/></body>'
PROBE = '<body name="tool"><geom size="0.01" mass="0"/></body>'
ARM = {"robot.tool_offset": [0.3, 0, 0], "robot.armature": 0.05, "task.start": [-0.5, 0.9, 0.6]}


def in_scene(folder, world="", more="", settings=None, urdf=None):
    (folder / "scene.xml").write_text(f"<mujoco><worldbody>{world}</worldbody>{more}</mujoco>")
    own = {} if urdf else ARM
    return config_on(folder, urdf or chain(), own | {"sim.scene": "scene.xml"} | (settings or {}))


def simulated(config):
    problem = Problem.from_config(config, simulated=True)
    plant = make_simulator(problem.arm, config)
    plant.reset(problem.start[None], 0)
    return problem, plant


def tool_place(folder):
    problem = Problem.from_config(config_on(folder, chain(), ARM))
    return problem.kinematics.position(problem.start[:3])


def shaken(config):
    problem, plant = simulated(config)
    robot, states = problem.robot, []
    for step in range(1, 21):
        command = 0.02 * robot.limits.effort * np.cos(0.3 * step)
        if problem.arm.interface.has_servo:
            swing = np.array([1 - np.cos(0.3 * step), 0.3 / problem.dt * np.sin(0.3 * step)])
            command = np.r_[problem.start + 0.05 * swing.repeat(robot.n), command]
        states.append(plant.step(command[None])[0])
    return np.array(states)


@pytest.mark.parametrize("arm", ["torque", "impedance", "position", "passive", "mimic"])
def test_an_empty_scene_moves_the_arm_as_the_plain_simulator_does(tmp_path, arm):
    special = {"passive": {"robot.passive": ["c"]}, "mimic": {"robot.armature": 0.05}}
    settings = special.get(arm, {"control.interface": arm})
    settings |= {"sim.substeps": 40, "sim.viscous_friction": 0.2}
    defaults = '<default><joint damping="9" stiffness="9" frictionloss="9"/></default>'
    config = in_scene(tmp_path, "", defaults, settings, PALLETISER if arm == "mimic" else None)
    plain = shaken(config.override({"sim.scene": None}))
    assert np.abs(shaken(config) - plain).max() < 0.02 * np.ptp(plain, axis=0).max()


def test_the_tool_exerts_the_force_that_the_torques_ask_for(tmp_path):
    height = tool_place(tmp_path)[2] - 0.01
    table = f'<geom type="plane" size="1 1 1" pos="0 0 {height}"/>'
    config = in_scene(tmp_path, table + PROBE, settings={"sim.viscous_friction": 1.0})
    problem, plant = simulated(config)
    for _ in range(30):
        jacobian = problem.kinematics.jacobian(plant.states[0, :3])[0]
        plant.step(np.array([[0, 0, -10.0]]) @ jacobian)
    assert plant.force()[0] == pytest.approx([0, 0, -10], abs=0.1)
    assert simulated(config.override({"sim.force_sensor": False}))[1].force() is None


@pytest.mark.parametrize("grip", ['connect anchor="0 0 0"', "weld"])
def test_a_gripped_drawer_follows_the_tool_along_its_slide(tmp_path, grip):
    drawer = '<body name="drawer" pos="1 0 0"><joint name="slide" type="slide" axis="1 0 0" '
    drawer += 'damping="50"/><geom size="0.05" mass="1"/></body>'
    more = f'<equality><{grip} body1="tool" body2="drawer"/></equality>'
    more += '<sensor><jointpos name="outcome" joint="slide"/></sensor>'
    problem, plant = simulated(in_scene(tmp_path, drawer, more))
    assert np.abs(plant.force()).max() < 0.01
    for _ in range(25):
        jacobian = problem.kinematics.jacobian(plant.states[0, :3])[0]
        plant.step(np.array([[-5.0, 0, -5]]) @ jacobian)
    moved = problem.kinematics.position(plant.states[0, :3]) - tool_place(tmp_path)
    assert moved[0] < -0.02
    assert moved == pytest.approx([plant.outcome()[0], 0, 0], abs=2e-3)
    plant.reset(problem.start[None], 1)
    assert plant.outcome() == pytest.approx([0])


def test_a_ball_lands_where_its_parabola_ends_and_drag_shortens_that(tmp_path):
    state, places = np.array([-0.5, 0.9, 0.6, -1, -1, -2]), []
    for air in "", '<option density="12"/>':
        problem, plant = simulated(in_scene(tmp_path, FLOOR + BALL, air))
        plant.reset(state[None], 0)
        places.append(plant.outcome())
    place = problem.kinematics.position(state[:3])
    velocity = problem.kinematics.jacobian(state[:3])[0] @ state[3:]
    time = np.roots([-9.81 / 2, velocity[2], place[2] + 1 - 0.02]).max()
    assert places[0] == pytest.approx((place + time * velocity)[:2], abs=1e-3)
    assert abs(places[1][0] - place[0]) < abs(places[0][0] - place[0]) - 0.01


def test_the_journal_holds_the_scene_with_the_tool_on_the_arm(tmp_path):
    peg = '<body name="tool"><geom type="capsule" size="0.01 0.03" mass="0"/></body>'
    learn(in_scene(tmp_path, FLOOR + peg, "", {"learner.max_rollouts": 1}), out=tmp_path / "out")
    floor, shaft, *ends = Journal(tmp_path / "out").setup["scene"]["things"]
    assert (floor["kind"], floor["body"], floor["size"][:2]) == ("box", 3, [4, 4])
    assert (shaft["body"], shaft["size"]) == (2, pytest.approx([0.02, 0.02, 0.06]))
    centres = np.array([end["placement"] for end in ends])[:, :3, 3]
    assert centres == pytest.approx(np.array([[0.3, 0, -0.03], [0.3, 0, 0.03]]))


@pytest.mark.parametrize(
    ("world", "more", "words"),
    [
        ('<geom type="cube"/>', "", "MuJoCo says"),
        ("<geom>", "", "not well-formed"),
        ("", '<include file="arm.xml"/>', "expected one file"),
        (BALL, "", "to land on"),
        (f"{FLOOR}<body>{BALL}</body>", "", "right in <worldbody>"),
    ],
)
def test_a_faulty_scene_is_refused_before_anything_moves(tmp_path, world, more, words):
    message = refusal(learn, in_scene(tmp_path, world, more))
    assert "sim.scene: scene.xml: " in message
    assert words in message


def test_a_missing_scene_is_named():
    assert "no such file" in refusal(learn, Config.load("paper", {"sim.scene": "none.xml"}))
