"""A small arm that presses on a soft table, for tests that must be quick."""

import numpy as np
from task_helpers import chain, config_on

from pi2_ddp_ros.problem import Problem

ARM = {
    "robot.tool_offset": [0.3, 0, 0],
    "robot.armature": 0.05,
    "task.start": [-0.5, 0.9, 0.6],
    "control.interface": "impedance",
    "control.stiffness": 200.0,
    "control.damping": 8.0,
}
PROBE = '<body name="tool"><geom size="0.01" pos="0 0 0" mass="0"/></body>'
SOFT = '<default><geom friction="0.2" solimp="0 0.9 0.01"/></default><option cone="elliptic"/>'


def start_of_tool(folder):
    problem = Problem.from_config(config_on(folder, chain(), ARM))
    return problem.kinematics.position(problem.start[:3])


def pressing(folder, settings=None):
    """It slides 20 mm with 8 N. The table is 3 mm lower than the task has it."""
    start = start_of_tool(folder)
    table = f'<geom type="plane" size="1 1 1" pos="0 0 {start[2] - 0.013}"/>'
    scene = f"<mujoco>{SOFT}<worldbody>{table}{PROBE}</worldbody></mujoco>"
    (folder / "scene.xml").write_text(scene)
    task = {
        "task.goal": None,
        "task.steps": None,
        "robot.force_limit": 60.0,
        "task.tool_goal": (start + np.array([-0.02, 0, 0])).tolist(),
        "task.duration": 0.8,
        "terms.press.type": "force",
        "terms.press.force": [0.0, 0.0, -8.0],
        "sim.scene": "scene.xml",
        "sim.force_noise": 0.05,
        "sim.viscous_friction": 0.3,
    }
    return config_on(folder, chain(), ARM | task | (settings or {}))
