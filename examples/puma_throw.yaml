# A PUMA 560 lets go of a ball at 2.5 m/s, forwards and upwards, and has room left to brake.
/**:
  ros__parameters:
    robot:
      urdf: puma560
      joints: [joint1, joint2, joint3]
      armature: [0.78403, 2.32481, 0.57687]
      tool_offset: [0.0, 0.0, 0.056]
    task:
      start: [0.0, 0.0, -3.3]
      tool_goal: [0.65, -0.15, 0.75]
      tool_velocity: [1.5, 0.0, 2.0]
      tolerance: 0.005
      speed_tolerance: 0.02
      duration: 0.7
    sim:
      substeps: 20
      viscous_friction: [5.8, 9.5, 4.0]
      coulomb_friction: [26.0, 10.6, 6.4]
