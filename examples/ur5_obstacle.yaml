# A UR5 on a table lifts its tool over a wall and past a ball. Needs example-robot-data.
/**:
  ros__parameters:
    robot:
      urdf: package://example-robot-data/robots/ur_description/urdf/ur5_robot.urdf
      armature: 0.1
    task:
      start: [-0.9, -1.2, 1.9, -2.27, -1.57, 0.0]
      tool_goal: [0.4, 0.4, 0.17]
      tool_orientation: [3.1416, 0.0, -0.9]  # pointing down
      tolerance: 0.001
      duration: 1.4
    terms:
      wall: {type: box, center: [0.6, 0.0, 0.14], size: [0.5, 0.06, 0.28]}
      lamp: {type: sphere, center: [0.45, 0.1, 0.85], radius: 0.1}
      table: {type: plane, point: [0.0, 0.0, 0.0]}
    sim:
      viscous_friction: [2.0, 2.0, 2.0, 0.5, 0.5, 0.5]
