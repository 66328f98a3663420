"""Skills over ROS: a sequence in lockstep, and the server node on a driver's stand-in."""

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from skill_helpers import IMPEDANCE, SEQUENCE, Gripper, puma
from std_srvs.srv import Trigger

from pi2_ddp_ros import learn
from pi2_ddp_ros.ros import local
from testbed.standin.cell import Cell
from testbed.standin.jtc_rig import servo_config
from testbed.standin.processes import Bench, wait_for

pytestmark = pytest.mark.nodes

PATIENT = {"control.node_timeout": 30, "control.startup_timeout": 60}


def test_ros_learns_a_sequence_as_a_run_without():
    config = puma(SEQUENCE, IMPEDANCE, PATIENT, {"learner.max_rollouts": 4})
    over_ros, without = local.learn(config), learn(config)
    assert over_ros.cost == without.cost
    for load, records in without.experience.records.items():
        for ours, theirs in zip(over_ros.experience.records[load], records, strict=True):
            np.testing.assert_array_equal(ours.motion.x, theirs.motion.x)


def test_the_server_is_armed_serves_calls_the_gripper_and_cancels(tmp_path):
    sequence = {"task.goal": None, "task.sequence": ["out"], "task.dt": 0.02, "task.steps": 75}
    sequence |= {"moves.out": {"goal": [0.3, 0.6, -2.9], "call": "grip"}, "task.tolerance": 0.05}
    sequence |= dict.fromkeys(["cost.terminal", "cost.effort", "cost.state"])
    config = servo_config("position", PATIENT | sequence | {"control.state_timeout": 1.0})
    config = config.override({"control.driver": False, "learner.max_rollouts": 2})
    plant, cell = Gripper(config), Cell()
    plant.grip = lambda: None
    with Bench(tmp_path) as bench:
        result = learn(config, plant=plant, out=bench.out)
        bench.write(config.override({"control.driver": True}))
        driver, operator = bench.driver(interface="position"), bench.operator(cell.join)
        server, controller = (
            bench.node(name, result=bench.out) for name in ("server", "controller")
        )
        wait_for(lambda: "ready" in operator.status.get("text", ""), "the controller")
        joints = list(result.problem.robot.joint_names)
        near = JointState(name=joints, position=[0.2, 0.6, -2.9])
        assert "the controller is not armed" in cell.outcome(near).message
        operator.arm()
        operator.reach("holding")

        pose = PoseStamped()
        pose.header.frame_id = "camera"
        assert "expected the base" in cell.outcome(pose).message
        outcome = cell.outcome(near)
        assert (outcome.name, cell.grips) == ("succeeded", 1), outcome.message
        assert np.allclose(driver.order()["q"][:3], near.position, atol=0.05)
        assert [marker.ns for marker in cell.plans[-1].markers] == ["goal", "plan"]

        cell.send(JointState(name=joints, position=[-0.4, 0.6, -2.9]))
        operator.reach("executing")
        cell.cancel.call_async(Trigger.Request())
        assert (cell.outcome().name, cell.grips) == ("cancelled", 1)
        assert driver.order()["q"][0] > -0.35
        operator.call("stop")
        assert (server.ends(), controller.ends()) == (0, 0)
    assert (bench.out / "served.npz").exists()
