"""Descriptions as makers and CAD exporters write them: what is read, guessed and doubted."""

from pathlib import Path

import numpy as np
import pytest
from task_helpers import INERTIAL, LIMIT, ROD, chain, config_on, problem_on, refusal, segment, urdf

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.share import bundled

FINGER = INERTIAL.replace("0.15 0 0", "0.02 0 0").replace('"1.5"', '"0.3"')
MIMIC = '<mimic joint="d"/>'


def frame(name, parent, x=0.1):
    return f"""<link name="{name}"/><joint name="to_{name}" type="fixed">
      <parent link="{parent}"/><child link="{name}"/><origin xyz="{x} 0 0"/></joint>"""


def arm_with(*parts):
    return chain().replace("</robot>", "".join(parts) + "</robot>")


def finger(name, parent="c_link", joint=LIMIT):
    return segment(name, parent, joint=joint, link=FINGER).replace("0.3 0 0", "0.05 0 0")


def initialized(folder, xml):
    """The config that `init` writes, and its text."""
    (folder / "arm.urdf").write_text(xml)
    assert main(["init", str(folder / "arm.urdf"), "--out", str(folder / "arm.yaml")]) == 0
    return Config.load(folder / "arm.yaml"), (folder / "arm.yaml").read_text()


def cautions(folder, xml, settings=None):
    return " ".join(problem_on(folder, xml, settings).cautions)


def write_bar(path, length=0.3):
    """A thin tetrahedron along x, as STL."""
    corners = length * np.array([[0, 0, 0], [1, 0, 0], [0, 0.1, 0], [0, 0, 0.1]])
    faces = (np.delete(corners, left_out, axis=0) for left_out in range(4))
    loops = ("".join(f"vertex {x} {y} {z}\n" for x, y, z in face) for face in faces)
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"solid bar\n{facets}endsolid bar\n")


def meshed(name, more=""):
    mesh = f'<collision><geometry><mesh filename="{name}" {more}/></geometry></collision>'
    return chain(INERTIAL + mesh)


def package(folder, name):
    (folder / "urdf").mkdir(parents=True)
    (folder / "package.xml").write_text(f"<package><name>{name}</name></package>")
    return folder / "urdf"


@pytest.mark.parametrize("name", bundled("config", ".yaml"))
def test_no_bundled_robot_is_doubted(name):
    if name not in ("panda", "ur5"):  # their URDFs may not be installed
        assert Problem.from_config(Config.load(name)).arm.cautions == ()


def test_joints_named_like_links_learn(tmp_path):
    config, _ = initialized(tmp_path, chain().replace("_link", ""))
    assert config.robot.joints == ("a", "b", "c") and learn(config).misses[0].met


@pytest.mark.parametrize(
    ("hand", "tool"),
    [
        ([frame("link_tcp", "c_link"), finger("d")], "link_tcp"),
        ([finger("d"), finger("e", joint=LIMIT + MIMIC)], "c_link"),
        (
            [
                frame("palm", "c_link"),
                finger("d", "palm"),
                finger("e", "palm"),
                finger("f", "e_link"),
            ],
            "palm",
        ),
        ([finger("thumb")], "c_link"),
    ],
    ids=["after the tool", "mimicked", "a fork", "by name"],
)
def test_init_leaves_a_gripper_out_of_the_arm(tmp_path, hand, tool):
    config, text = initialized(tmp_path, arm_with(*hand))
    assert (config.robot.joints, config.robot.tool) == (("a", "b", "c"), tool)
    assert "ASSUMED: a gripper's" in text
    assert "set it to [a, b, c]" in cautions(tmp_path, arm_with(*hand))


def test_init_keeps_a_short_wrist(tmp_path):
    beside = finger("rod", joint=LIMIT + MIMIC)
    config, text = initialized(tmp_path, arm_with(finger("d"), frame("tool0", "d_link"), beside))
    assert config.robot.joints == ("a", "b", "c", "d") and text.count("ASSUMED:") == 1


@pytest.mark.parametrize(
    "decoy",
    [
        frame("camera", "c_link") + frame("lens", "camera", 0.2),
        finger("gripper") + frame("tip", "gripper_link", 0.2),
    ],
    ids=["camera", "finger"],
)
def test_init_takes_no_camera_or_finger_for_the_tool_and_marks_its_guess(tmp_path, decoy):
    xml = arm_with(frame("nozzle", "c_link"), decoy)
    config, text = initialized(tmp_path, xml)
    assert config.robot.tool == "nozzle" and "ASSUMED: no link is named like a tool" in text
    assert "You may mean nozzle" in cautions(tmp_path, xml)


def test_links_without_mass_are_told_by_init_and_by_learn(tmp_path, caplog):
    config, text = initialized(tmp_path, chain(link=""))
    learn(config)
    for told in (text, caplog.text):
        assert "no mass in a_link, b_link, c_link" in told and "made up" in told
    hollow = urdf(segment("a", "base", link=""), segment("b", "a_link"))
    assert "no mass in a_link, so" in cautions(tmp_path, hollow)


def test_a_placeholder_effort_is_doubted_and_gives_no_armature(tmp_path):
    light = INERTIAL.replace('"1.5"', '"0.1"').replace("0.0", "0.000")
    xml = chain(light, LIMIT.replace("40", "1000"))
    assert "1000 for a, b, c is implausible" in cautions(tmp_path, xml)
    assert cautions(tmp_path, xml, {"robot.armature": 3}) == ""
    config, text = initialized(tmp_path, xml)
    inertia = problem_on(tmp_path, xml).robot.mass_matrix(np.zeros(3)).diagonal()
    assert "implausible" in text and max(config.robot.effort_limit) < 10
    assert (config.robot.armature <= inertia).all() and learn(config).misses[0].met


def test_an_impossible_inertia_is_blamed_on_its_own_link(tmp_path):
    def with_last(inertial):
        return urdf(segment("a", "base", axis="0 0 1"), segment("b", "a_link", link=inertial))

    indefinite = with_last(INERTIAL.replace('ixz="0"', 'ixz="5"'))
    assert "link b_link is not physical" in refusal(problem_on, tmp_path, indefinite)
    assert "sum of the other two" in cautions(
        tmp_path, with_last(INERTIAL.replace('iyy="0.02"', 'iyy="9"'))
    )
    assert "far outside the arm" in cautions(tmp_path, with_last(INERTIAL.replace('"0.0', '"100')))


def test_an_arm_that_cannot_hold_itself_up_is_refused_where_its_motors_would_have_to(tmp_path):
    weak, level = {"robot.effort_limit": [40, 5, 40]}, {"task.start": 0.0}
    sentence = "b needs an effort of 8.83 to hold the arm up at the start, and its limit is 5"
    assert sentence in cautions(tmp_path, chain(), weak | level)
    carried = {"control.gravity": "controller"}
    assert sentence in refusal(problem_on, tmp_path, chain(), weak | level | carried)
    assert cautions(tmp_path, chain(), level | carried) == ""


@pytest.mark.parametrize(
    ("soft", "expected"),
    [
        ('soft_lower_limit="-2" soft_upper_limit="2.5"', (-2, 2.5)),
        ('soft_upper_limit="2.5"', (-3, 2.5)),
        ('soft_lower_limit="-9" soft_upper_limit="9"', (-3, 3)),
        ('soft_lower_limit="0" soft_upper_limit="0"', (-3, 3)),
    ],
)
def test_the_soft_range_is_the_range_in_force(tmp_path, soft, expected):
    xml = chain(joint=f'{LIMIT}<safety_controller k_velocity="10" {soft}/>')
    limits = problem_on(tmp_path, xml).robot.limits
    assert (limits.lower[0], limits.upper[0]) == expected


@pytest.mark.parametrize(("damping", "copied"), [(6, True), (500, False)])
def test_init_gives_the_simulator_the_urdfs_friction(tmp_path, damping, copied):
    xml = chain(joint=f'{LIMIT}<dynamics damping="{damping}" friction="5"/>')
    config, text = initialized(tmp_path, xml)
    friction = config.sim.viscous_friction, config.sim.coulomb_friction
    assert (friction == ((damping,) * 3, (5,) * 3)) == copied == ("all but lock" not in text)
    assert learn(config).misses[0].met


def test_meshes_in_millimetres_are_refused_with_the_scale_that_they_need(tmp_path):
    write_bar(tmp_path / "bar.stl", 300)
    message = refusal(problem_on, tmp_path, meshed("bar.stl"))
    assert "300 m long" in message and 'scale="0.001 0.001 0.001"' in message
    ball = {"robot.self_collision": False, "terms.sphere": {"center": [0, 2, 0], "radius": 0.1}}
    assert "300 m long" in cautions(tmp_path, meshed("bar.stl"), ball)
    assert problem_on(tmp_path, meshed("bar.stl", 'scale="0.001 0.001 0.001"')).arm.clearances


def test_shapes_that_all_overlap_are_told(tmp_path):
    xml = chain(INERTIAL + ROD.replace('"0.02"', '"2"'))
    assert "no links are kept apart" in cautions(tmp_path, xml)


def test_links_that_turn_inside_each_other_do_not_hold_the_arm_up(tmp_path):
    ball = '<collision><origin xyz="{} 0 0"/><geometry><sphere radius="{}"/></geometry></collision>'
    socket, spike = ball.format(0.249, 0.03), ball.format(0.25, 0.03)
    wrist = segment("c", "b_link", link=INERTIAL + ball.format(0, 0.02) + spike)
    xml = urdf(
        segment("a", "base", link=INERTIAL + socket + ball.format(0.05, 0.03)),
        segment("b", "a_link", axis="1 0 0"),
        wrist.replace("0.3 0 0", "0 0 0"),
    )
    result = learn(config_on(tmp_path, xml))
    assert result.misses[0].met and not problem_on(tmp_path, xml).arm.clearances


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("package://assets/bar.stl", "main/urdf/assets/bar.stl"),
        ("package://my_arm/meshes/bar.stl", "main/meshes/bar.stl"),
        ("package://never_made/meshes/bar.STL", "main/meshes/bar.stl"),
        ("package://parts/bar.stl", "other-main/bar.stl"),
        ("file:///home/cad/install/parts/share/parts/bar.stl", "other-main/bar.stl"),
        ("package:///bar.stl", "main/urdf/bar.stl"),
        ("file:///C:\\Users\\cad\\meshes\\bar.stl", "main/meshes/bar.stl"),
    ],
)
def test_meshes_are_found_in_a_renamed_checkout(tmp_path, name, place):
    folder = package(tmp_path / "src" / "main", "my_arm")
    package(tmp_path / "src" / "other-main", "parts")
    (tmp_path / "src" / "main" / "meshes").mkdir()
    missing = cautions(folder, meshed(name))
    assert "cannot be found" in missing and "bar." in missing
    write_bar(tmp_path / "src" / place)
    assert cautions(folder, meshed(name)) == ""


def test_xacro_finds_packages_in_a_plain_checkout_and_says_what_it_lacks(tmp_path, monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    folder = package(tmp_path / "src" / "arm-main", "my_arm")
    robot = '<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'
    top = robot.format(
        '<xacro:include filename="$(find parts)/urdf/parts.xacro"/><link name="base"/>'
        "<gazebo>$(find only_for_gazebo)/controllers.yaml</gazebo>"
    )
    assert "needs the package parts" in refusal(problem_on, folder, top, {}, "arm.xacro")
    joint = segment("a", "base", joint=LIMIT.replace("40", "$(arg effort)"))
    (package(tmp_path / "src" / "kit" / "p", "parts") / "parts.xacro").write_text(
        robot.format(joint)
    )
    assert "add effort:=VALUE" in refusal(problem_on, folder, top, {}, "arm.xacro")
    given = {"robot.xacro_arguments": ["effort:=7"]}
    assert problem_on(folder, top, given, "arm.xacro").robot.limits.effort.tolist() == [7]


JOINT_LIMITS = """default_velocity_scaling_factor: 0.1
joint_limits:
  a:
    has_velocity_limits: true
    max_velocity: 1.2
    has_acceleration_limits: true
    max_acceleration: 4
  b: {max_velocity: 99, has_acceleration_limits: false, max_acceleration: 1}
  c: {min_position: !degrees -90, max_position: 9, max_effort: 30, max_velocity: 0}
  finger: {max_velocity: 0.1}
"""


def test_moveits_joint_limits_tighten_the_urdfs(tmp_path):
    path, settings = tmp_path / "joint_limits.yaml", {"robot.joint_limits": "joint_limits.yaml"}
    path.write_text(JOINT_LIMITS)
    limits = problem_on(tmp_path, chain(), settings).robot.limits
    assert limits.velocity.tolist() == [1.2, 4, 4] and limits.effort.tolist() == [40, 40, 30]
    assert limits.acceleration.tolist() == [4, np.inf, np.inf]
    assert (limits.lower[2], limits.upper[2]) == (-np.pi / 2, 3)
    for text, cause in [
        (JOINT_LIMITS.replace("1.2", "fast"), "a.max_velocity: expected a number above 0"),
        ("joint_limits: {left_a: {max_velocity: 1}}", "some of the URDF's joints"),
        (JOINT_LIMITS.replace("max_acceleration: 4", ""), "a.max_acceleration: expected"),
        ("task: {}", "expected `joint_limits:`"),
    ]:
        path.write_text(text)
        assert cause in refusal(problem_on, tmp_path, chain(), settings)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("joint_limits: {a: {max_velocity: 1, max_acceleration: 2}}", "robot.joint_limits"),
        ("joint_names: [a]\npoints: [{positions: [0]}]", "task.track"),
        (
            "/**: {manager: {ros__parameters: {update_rate: 100}}}\n/**: {arm: {type: x}}",
            "ros2_control",
        ),
    ],
)
def test_another_programs_yaml_is_named_in_one_line(tmp_path, text, told):
    (tmp_path / "other.yaml").write_text(text)
    message = refusal(Config.load, tmp_path / "other.yaml")
    assert told in message and "\n" not in message


def test_repeated_blocks_are_merged_and_only_a_repeated_setting_is_refused(tmp_path):
    def load(*blocks):
        text = "".join(f"/**:\n  ros__parameters:\n    task: {{{block}}}\n" for block in blocks)
        Path(tmp_path / "task.yaml").write_text(text)
        return Config.load(tmp_path / "task.yaml").task

    assert (load("dt: 0.01", "steps: 9").dt, load("dt: 0.01", "steps: 9").steps) == (0.01, 9)
    assert "dt stands twice, in lines 3 and 6" in refusal(load, "dt: 0.01", "dt: 0.02")
