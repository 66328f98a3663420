# A Panda puts a 20 mm peg 30 mm into a hole, which is 2.5 mm from where this says.
# Needs mujoco and example-robot-data.
/**:
  ros__parameters:
    robot:
      urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
      tool: panda_hand_tcp
      armature: 0.1
      force_limit: 80.0
    control:
      interface: impedance
      stiffness: [600.0, 600.0, 600.0, 600.0, 250.0, 150.0, 50.0]
      damping: [30.0, 30.0, 30.0, 30.0, 10.0, 10.0, 5.0]
    task:
      start: [0.0, 0.0269, 0.0, -2.3695, 0.0, 2.3964, 0.785]  # 60 mm above the hole
      tool_goal: [0.5, 0.0, 0.12]
      tool_orientation: [3.1416, 0.0, 0.0]  # pointing down
      tolerance: 0.005  # the hole's place is known no better
      duration: 1.5
    sim:
      scene: peg.xml
      force_noise: 0.1
      viscous_friction: 0.2
      coulomb_friction: [1.1, 1.1, 1.1, 1.1, 0.7, 0.4, 0.2]
