# A Panda opens a drawer by 150 mm. It slides at 5° to the line that this asks for.
# Needs mujoco and example-robot-data.
/**:
  ros__parameters:
    robot:
      urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
      tool: panda_hand_tcp
      armature: 0.1
      force_limit: 60.0
    control:
      interface: impedance
      stiffness: [600.0, 600.0, 600.0, 600.0, 250.0, 150.0, 50.0]
      damping: [30.0, 30.0, 30.0, 30.0, 10.0, 10.0, 5.0]
    task:
      start: [0.0, 0.0269, 0.0, -2.3695, 0.0, 2.3964, 0.785]  # holding the handle
      tool_goal: [0.35, 0.0, 0.21]
      tolerance: 0.02  # the handle ends 13 mm to one side
      duration: 1.5
    sim:
      scene: drawer.xml
      force_noise: 0.1
      viscous_friction: 0.2
      coulomb_friction: [1.1, 1.1, 1.1, 1.1, 0.7, 0.4, 0.2]
