# The task that mujoco_plant.py learns on MuJoCo's physics. Needs example-robot-data.
/**:
  ros__parameters:
    robot:
      urdf: package://example-robot-data/robots/ur_description/urdf/ur5_robot.urdf
      armature: 0.1
    task:
      start: [0.0, -1.2, 1.4, -1.6, -1.5, 0.0]
      tool_goal: [0.2, 0.6, 0.55]
      tolerance: 0.001
      duration: 1.0
