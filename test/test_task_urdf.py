"""URDFs as they come: odd joints, missing parts, xacro, and files that are no URDF."""

from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from task_helpers import INERTIAL, LIMIT, ROD, chain, config_on, problem_on, refusal, segment, urdf

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.robot import load_robot

XACRO = """<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="effort" default="40"/>
  <xacro:macro name="arm" params="name"><link name="base"/>{}</xacro:macro>{}</robot>"""
MACRO = segment("${name}", "base", joint=LIMIT.replace("40", "$(arg effort)"))


def test_the_puma_has_its_published_dynamics():
    robot = load_robot(Config.load("puma6").robot, Path())
    q, zero, one = np.pi * np.array([0, 0.25, 1, 0, 0.25, 0]), np.zeros(6), np.ones(6)
    gravity, mass = robot.gravity(q), robot.mass_matrix(q)
    assert_allclose(gravity, [0, 31.6399, 6.0351, 0, 0.0283, 0], atol=1e-4)
    accelerating = [3.35311, 36.0025, 7.42596, 0.190043, 0.203441, 0.194133]
    assert_allclose(robot.inverse_dynamics(q, zero, one) + gravity, accelerating, atol=1e-4)
    moving = [-1.39107, 33.4228, 5.28311, 0.00122, 0.03063, 0.00015]
    assert_allclose(robot.inverse_dynamics(q, one, zero) + gravity, moving, atol=1e-4)
    assert_allclose(np.diag(mass), [3.6594, 4.4137, 0.9378, 0.1925, 0.1713, 0.1941], atol=1e-4)
    assert_allclose(mass[[0, 0, 1], [1, 2, 2]], [-0.4044, 0.1006, 0.3509], atol=1e-4)


def test_continuous_and_prismatic_joints_learn_with_one_coordinate_each(tmp_path):
    xml = urdf(segment("a", "base", "continuous", "0 0 1"), segment("b", "a_link", "prismatic"))
    settings = {"task.start": [3.0, 0.0], "task.goal": [3.5, 0.2], "task.steps": 30}
    problem = problem_on(tmp_path, xml, settings)
    assert problem.robot.model.nq == 2
    assert problem.robot.limits.upper.tolist() == [np.inf, 3]
    assert problem.kinematics.units == ("rad", "m")
    result = learn(config_on(tmp_path, xml, settings))
    assert [miss.met for miss in result.misses] == [True, True]


def test_kinematics_agree_with_pinocchio_on_a_branched_arm_in_any_order(tmp_path):
    xml = urdf(
        segment("a", "base", "continuous", "0 0 -2"),
        segment("b", "a_link", "prismatic", "1 2 0"),
        segment("c", "b_link", axis="1 1 1"),
        segment("d", "a_link"),
    )
    problem = problem_on(tmp_path, xml, {"robot.joints": ["d", "c", "a", "b"]})
    robot, kinematics = problem.robot, problem.kinematics
    q = np.random.default_rng(0).normal(size=(2, 3, 4))
    for link in ("c_link", "d_link"):
        frame, index, row = kinematics.frame(link), robot.model.getFrameId(link), q[1, 2]
        arguments = robot.model, robot.data, row[robot.to_model]
        jacobian = pin.computeFrameJacobian(*arguments, index, pin.LOCAL_WORLD_ALIGNED)
        pin.framesForwardKinematics(*arguments)
        assert_allclose(
            kinematics.pose(q, frame)[1, 2], robot.data.oMf[index].homogeneous, atol=1e-12
        )
        ours = np.concatenate(kinematics.jacobian(q, frame), axis=-2)[1, 2]
        assert_allclose(ours, jacobian[:, robot.from_model], atol=1e-12)


def test_every_list_follows_the_order_of_the_joints(tmp_path):
    lists = {"robot.armature": [1, 2, 3], "task.start": [0.1, 0.2, 0.3], "task.goal": [0.5, 0, 1]}
    turned = {name: np.array(values)[[2, 0, 1]] for name, values in lists.items()}
    plain = learn(config_on(tmp_path, chain(), lists | {"learner.algorithm": "ddp"}))
    turned |= {"robot.joints": ["c", "a", "b"], "learner.algorithm": "ddp"}
    other = learn(config_on(tmp_path, chain(), turned))
    assert_allclose(other.policy.u_ff, plain.policy.u_ff[:, [2, 0, 1]], atol=1e-3)


def test_grippers_mimics_and_a_second_arm_are_held(tmp_path):
    xml = urdf(
        segment("a", "base"),
        segment("gripper", "a_link", joint=LIMIT.replace("-3", "0.2")),
        segment("twin", "a_link", joint=LIMIT + '<mimic joint="gripper" multiplier="-2"/>'),
        segment("other", "base"),
    ).replace("gripper_link", "gripper")  # a link may be named like its joint
    assert problem_on(tmp_path, xml).robot.joint_names == ("a", "other")
    settings = {"robot.joints": ["a"], "robot.held_joints": ["other"], "robot.held_positions": 1.0}
    problem = problem_on(tmp_path, xml, settings)
    assert problem.arm.held == {"gripper": 0.2, "twin": -0.4, "other": 1.0}
    assert problem.kinematics.links["other_link"].placement[0, 0] == pytest.approx(np.cos(1))
    assert "twin mimics gripper" in refusal(problem_on, tmp_path, xml, {"robot.joints": ["twin"]})


def test_a_link_without_inertia_is_named_only_if_the_mass_matrix_is_singular(tmp_path):
    inner = urdf(segment("a", "base", link=""), segment("b", "a_link"))
    assert problem_on(tmp_path, inner).kinematics.tool.name == "b_link"
    outer = urdf(segment("a", "base"), segment("b", "a_link", link=""))
    assert "robot.armature: link b_link has no inertia" in refusal(problem_on, tmp_path, outer)
    assert problem_on(tmp_path, outer, {"robot.armature": 0.1}).robot.n == 2


@pytest.mark.parametrize("limit", ["", '<limit lower="0" upper="0" effort="0" velocity="0"/>'])
def test_missing_limits_name_the_joint_and_the_setting(tmp_path, limit):
    xml = urdf(segment("a", "base"), segment("elbow", "a_link", joint=limit))
    lines = refusal(problem_on, tmp_path, xml).splitlines()[1:]
    settings = {"lower_limit": -1, "velocity_limit": 2, "effort_limit": 9}
    for setting, line in zip(settings, lines, strict=True):
        assert f"robot.{setting}" in line and "elbow" in line
    problem = problem_on(tmp_path, xml, {"robot": settings | {"upper_limit": 1}})
    assert problem.robot.limits.effort.tolist() == [9, 9]


@pytest.mark.parametrize("mesh", ["package://gone/link.stl", "gone.dae", "empty.stl", "junk.dae"])
def test_meshes_that_cannot_be_found_or_read_leave_learning_unaffected(tmp_path, mesh):
    (tmp_path / "empty.stl").touch()
    (tmp_path / "junk.dae").write_text("version https://git-lfs.github.com/spec/v1")
    shape = f'<geometry><mesh filename="{mesh}"/></geometry>'
    xml = chain(f"{INERTIAL}<visual>{shape}</visual><collision>{shape}</collision>")
    assert problem_on(tmp_path, xml).arm.clearances == ()
    if mesh.startswith("package"):
        assert learn(config_on(tmp_path, xml)).cost == learn(config_on(tmp_path, chain())).cost
    ball = {"terms.sphere": {"center": [0.45, 0, 0.5], "radius": 0.1}}
    assert (
        problem_on(tmp_path, xml, ball).arm.clearances[0].distances(np.array([-1.5, 0, 0])).min()
        < 0.1
    )


def test_xacro_is_expanded_with_its_arguments(tmp_path):
    xml, settings = XACRO.format(MACRO, '<xacro:arm name="a"/>'), {"xacro_arguments": ["effort:=7"]}
    robot = problem_on(tmp_path, xml, {"robot": settings}, "arm.urdf.xacro").robot
    assert (robot.joint_names, robot.limits.effort.tolist()) == (("a",), [7])
    assert "only defines macros" in refusal(problem_on, tmp_path, XACRO.format(MACRO, ""))
    assert "unknown macro" in refusal(problem_on, tmp_path, XACRO.format(MACRO, "<xacro:leg/>"))


def test_packages_are_found_through_the_ament_index(tmp_path, monkeypatch):
    share = tmp_path / "install" / "share" / "my_arm"
    share.mkdir(parents=True)
    (share / "arm.urdf").write_text(chain())
    settings = {"robot.urdf": "package://my_arm/arm.urdf"}
    assert "workspace sourced" in refusal(problem_on, tmp_path, "", settings)
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path}:{tmp_path / 'install'}")
    assert problem_on(tmp_path, "", settings).robot.n == 3


@pytest.mark.parametrize(
    "saved",
    [
        lambda xml: xml.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda xml: xml.encode("utf-16"),
        lambda xml: "\n" + xml.replace('"0.3 0 0"', '" +3E-1\t0.\n0 "').replace('"1.5"', '"1.5 "'),
    ],
)
def test_a_urdf_saved_otherwise_is_the_same_robot(tmp_path, saved):
    xml, q = chain(INERTIAL + ROD), np.ones(3)
    clean, other = (problem_on(tmp_path, text) for text in (xml, saved(xml)))
    assert (clean.robot.mass_matrix(q) == other.robot.mass_matrix(q)).all()
    assert (clean.arm.clearances[0].distances(q) == other.arm.clearances[0].distances(q)).all()


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("", "not well-formed"),
        (chain()[:-3], "not well-formed"),
        ("<sdf/>", "found <sdf>"),
        ('<!DOCTYPE r [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><robot name="&b;"/>', "entity a"),
        ("<a>" * 100_000, "nested deeper"),
        (chain() + " " * 5_000_000, "limit of 5 MB"),
        (chain().replace('"1.5"', '"1,5"'), "link a_link: <mass value>: expected a number"),
        (chain().replace('"1.5"', '"-1"'), "mass of at least 0"),
        (chain().replace('"0.3 0 0"', '"inf 0 0"'), "finite"),
        (chain().replace('"0 1 0"', '"0 0 0"'), "axis is zero"),
        (chain().replace('parent link="base"', 'parent link="c_link"'), "loop"),
        (chain().replace('parent link="base"', 'parent link="bse"'), "'bse' is not defined"),
        (chain().replace('joint name="b"', 'joint name="a"'), "2 joints are named a"),
        (chain().replace("revolute", "fixed"), "no joint that turns or slides"),
        (chain(INERTIAL + ROD.replace('"0.02"', '"0,02"')), "<geometry/cylinder radius>"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_urdf_is_refused_with_its_cause(tmp_path, xml, cause):
    message = refusal(problem_on, tmp_path, xml)
    assert "robot.urdf: " in message and cause in message
