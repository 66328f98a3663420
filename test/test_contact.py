"""Tasks that touch, on the flawed arm and judged by its true force."""

import numpy as np
import pytest
from task_helpers import needs_robots

pytest.importorskip("mujoco")

from pi2_ddp_ros import SessionError
from testbed.proving import contact
from testbed.proving.arm import Make
from testbed.proving.jobs import Bench, pose_task
from testbed.proving.touchable import Drawer, Hole, Opener

pytestmark = needs_robots

LOCKED = Drawer(spring=1e5)
UR_JOINTS = "shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"
UR3 = Make(  # its friction hides a light touch
    "ur_description/urdf/ur3_robot.urdf",
    tuple(f"{name}_joint" for name in UR_JOINTS),
    "tool0",
    ready=(0, -1.4, 1.5, -1.7, -1.57, 0),
    armature=(0.4,) * 3 + (0.06,) * 3,
    friction=(3.0,) * 3 + (0.8,) * 3,
    stiffness=(350, 450, 350, 90, 80, 60),
    damping=(22, 28, 18, 4, 3, 3),
)


def test_the_peg_goes_in_gently_though_nothing_senses_its_force():
    figures = contact.peg(Bench(), noise=None, replays=2)
    assert figures.met
    assert figures.said


def test_a_jam_does_not_fling_the_peg_and_a_pace_that_could_graze_is_refused():
    hole = Hole(offset=(0, -0.0012, 0), play=0.0008, friction=0.58, softness=0.007)
    figures = contact.peg(Bench(UR3), hole, noise=None, duration=0.8)
    assert figures.safe
    assert figures.advised_duration > 1.5


def test_a_hole_that_was_passed_untouched_is_felt_before_the_tool_speeds_up():
    figures = contact.peg(Bench(), Hole(offset=(0, 0, 0), play=0.001), duration=0.6)
    assert figures.safe
    assert figures.advised_duration


def opening(slide, noise=0.2, goal=-0.06, sensor=lambda force: force, **sections):
    """A short pull on a drawer. Returns the arm, and the session or why it failed."""
    bench = Bench().flawed(payload=0, start_error=0.001)
    arm = bench.arm("impedance", Opener, noise=noise, **slide.mjcf())
    if noise is not None:
        true = arm.force
        arm.force = lambda: sensor(true())
    task = pose_task(bench, bench.posture(0, 0, 0), bench.place(goal, 0, 0), 0.002, 0.8)
    try:
        return arm, bench.learn(arm, task, robot={"force_limit": 45}, **sections)
    except SessionError as error:
        return arm, str(error)


def peak(arm):
    return max(map(arm.peak_force, range(len(arm.logs))))


def test_a_skewed_drawer_opens_and_the_verdict_says_where_it_ends():
    arm, session = opening(Drawer(turn=8, friction=12), learner={"max_rollouts": 4})
    assert arm.opening == pytest.approx(0.06, abs=0.002)
    assert peak(arm) < 45
    assert not session.result.goal_reached
    assert "to one side of its path" in session.result.cause
    # The drawer's 12 N would be 4 N·m of friction at the shoulder, which has 1.1.
    q = arm.truth()[0][0]
    pull = np.linalg.pinv(arm.nominal.jacobian(q)) @ [-0.1, 0, 0, 0, 0, 0]
    for result in session.result, type(session.result).load(session.folder):
        moving, standing = (result.model.torque(q, dq, 0 * q) for dq in (pull, 0 * pull))
        assert abs(moving - standing)[1] < 2


@pytest.mark.parametrize("noise", [0.2, None])
def test_a_locked_drawer_is_given_up_within_the_force_limit(noise):
    arm, why = opening(LOCKED, noise)
    assert "cannot get past" in why
    assert peak(arm) < 45


@pytest.mark.parametrize("gain", [-1, 0])
def test_a_reversed_or_dead_sensor_is_named_and_the_limit_holds(gain):
    arm, why = opening(LOCKED, sensor=lambda force: gain * force)
    assert "the force sensor does not show" in why
    assert peak(arm) < 45


def test_nothing_runs_at_full_speed_before_it_has_been_felt():
    arm, why = opening(Drawer(), learner={"max_rollouts": 1})
    assert "still feeling its way" in why
    assert not arm.logs


def test_a_force_that_is_no_vector_is_named():
    _, why = opening(Drawer(), sensor=lambda force: np.r_[force, 0, 0, 0])
    assert "force() must return 3 finite numbers" in why
