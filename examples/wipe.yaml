# A Panda wipes a pad with 10 N. The pad lies 3 mm lower than this says, and slopes.
# Needs mujoco and example-robot-data.
/**:
  ros__parameters:
    robot:
      urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
      tool: panda_hand_tcp
      armature: 0.1
      force_limit: 40.0
    control:
      interface: impedance
      stiffness: [600.0, 600.0, 600.0, 600.0, 250.0, 150.0, 50.0]
      damping: [30.0, 30.0, 30.0, 30.0, 10.0, 10.0, 5.0]
    task:
      start: [-0.1553, 0.1942, -0.1343, -2.3201, 0.0439, 2.5121, 0.4624]  # 5 mm above the line
      tool_goal: [0.5, 0.15, 0.15]
      tool_orientation: [3.1416, 0.0, 0.0]  # pointing down
      tolerance: 0.005
      duration: 2.0
    terms:
      press: {type: force, force: [0.0, 0.0, -10.0], begin: 0.5, tolerance: 1.0}
    sim:
      scene: wipe.xml
      force_noise: 0.1
      viscous_friction: 0.2
      coulomb_friction: [1.1, 1.1, 1.1, 1.1, 0.7, 0.4, 0.2]
