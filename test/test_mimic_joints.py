"""Mimic joints inside the arm follow their leaders, in kinematics, dynamics and the verdict."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from task_helpers import INERTIAL, LIMIT, ROD, config_on, differences, problem_on, segment, urdf

from pi2_ddp_ros import Session, learn, load_model
from pi2_ddp_ros.identification.urdf_export import write_urdf
from pi2_ddp_ros.model.rigid_body import RigidBody, regressor, urdf_links
from pi2_ddp_ros.model.signals import Signals
from pi2_ddp_ros.plants.forward_dynamics import forward_dynamics
from pi2_ddp_ros.safety.response_model import Bodies

SOLID = INERTIAL + ROD


def mimic(leader, multiplier, offset=0.0, limit=LIMIT):
    return f'{limit}<mimic joint="{leader}" multiplier="{multiplier}" offset="{offset}"/>'


# A mimic lies between two joints that learn, and a slide mimics that mimic.
PALLETISER = urdf(
    segment("a", "base", axis="0 0 1", link=SOLID),
    segment("b", "a_link", link=SOLID),
    segment("level", "b_link", joint=mimic("b", -1, 0.2), link=SOLID),
    segment("c", "level_link", axis="0 1 1", link=SOLID),
    segment("ram", "c_link", "prismatic", "1 0 0", joint=mimic("level", 0.1), link=SOLID),
)
G, OFFSET = (
    np.array([[1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, -0.1, 0]]),
    [0, 0, 0.2, 0, 0.02],
)
TREE = pin.buildModelFromXML(PALLETISER)
Q, DQ, DDQ = np.random.default_rng(0).normal(size=(3, 4, 3))


def true_tool(q):
    data = TREE.createData()
    pin.framesForwardKinematics(TREE, data, G @ q + OFFSET)
    return data.oMf[TREE.getFrameId("ram_link")].translation.copy()


def true_torque(q, dq, ddq):
    return G.T @ pin.rnea(TREE, TREE.createData(), G @ q + OFFSET, G @ dq, G @ ddq)


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_kinematics_and_dynamics_are_those_of_the_coupled_tree(tmp_path, order):
    names = np.array(["a", "b", "c"])[order].tolist()
    problem = problem_on(tmp_path, PALLETISER, {"robot.joints": names})
    robot, kinematics = problem.robot, problem.kinematics
    q, dq, ddq = Q[:, order], DQ[:, order], DDQ[:, order]
    assert_allclose(kinematics.position(q), [true_tool(row) for row in Q], atol=1e-12)
    assert_allclose(kinematics.jacobian(q)[0][0], differences(kinematics.position, q[0]), atol=1e-7)
    (links,) = problem.arm.clearances
    assert_allclose(links.linearize(q[0])[1], differences(links.distances, q[0]), atol=1e-4)

    whole = np.array(list(map(true_torque, Q, DQ, DDQ)))[:, order]
    torque = robot.inverse_dynamics(q, dq, ddq)
    assert_allclose(torque + robot.gravity(q), whole, atol=1e-10)
    assert_allclose(robot.gravity_jacobian(q[0]), differences(robot.gravity, q[0]), atol=1e-6)
    assert_allclose(forward_dynamics(robot)(q.T, dq.T, torque.T).T, ddq, atol=1e-9)

    body = RigidBody(robot, urdf_links(robot), urdf_links(robot)[:, :4], np.zeros(3))
    signals = Signals.of_instants(q, dq, ddq)
    assert_allclose(body.torque(signals), whole, atol=1e-9)
    assert_allclose(regressor(robot, signals) @ body.parameters, whole, atol=1e-9)
    assert_allclose(Bodies(problem.arm).inertias[..., :3].sum(axis=-1), urdf_links(robot))


def test_the_tool_truly_ends_at_its_goal_and_the_model_can_be_kept(tmp_path):
    goal = true_tool(np.array([0.4, -0.3, 0.5]))
    task = {"task.goal": None, "task.tool_goal": goal, "task.steps": 60, "robot.armature": 0.05}
    result = learn(config_on(tmp_path, PALLETISER, task), out=tmp_path / "out")
    assert all(miss.met for miss in result.misses)
    assert np.linalg.norm(true_tool(result.policy.x_ref[-1, :3]) - goal) < 1e-3
    write_urdf(load_model(tmp_path / "out"), tmp_path / "fitted.urdf")
    assert pin.buildModelFromUrdf(str(tmp_path / "fitted.urdf")).nq == 5
    again = config_on(tmp_path, PALLETISER, task | {"learner.memory": ["out"]})
    assert Session(again, simulated=True).data.records


def test_a_mimics_limits_bind_its_leader_unless_they_make_no_sense(tmp_path):
    def limits(limit):
        xml = urdf(segment("a", "base"), segment("b", "a_link", joint=mimic("a", -2, 0, limit)))
        found = problem_on(tmp_path, xml).robot.limits
        return [*found.lower, *found.upper, *found.velocity]

    assert limits('<limit lower="-2" upper="1" velocity="5"/>') == [-0.5, 1, 2.5]
    assert limits('<limit lower="0" upper="0" velocity="0"/>') == [-3, 3, 4]


def test_a_mimic_that_the_config_holds_stays_still(tmp_path):
    held = {"robot.held_joints": ["level"], "robot.held_positions": 0.5}
    arm = problem_on(tmp_path, PALLETISER, held).arm
    assert arm.held == {"level": 0.5, "ram": 0.05} and arm.robot.body_count == 3
