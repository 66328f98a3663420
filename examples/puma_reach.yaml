# A PUMA 560 moves its tool between two points: within 1 mm, at rest, in 0.8 s, with little effort.
/**:
  ros__parameters:
    robot:
      urdf: puma560
      joints: [joint1, joint2, joint3]
      armature: [0.78403, 2.32481, 0.57687]
      tool_offset: [0.0, 0.0, 0.056]  # from the wrist's centre to the flange
    task:
      start: [0.0, 0.8, -3.1]  # picks the posture: elbow up
      tool_start: [0.55, -0.35, 0.45]
      tool_goal: [0.45, 0.35, 0.85]
      tolerance: 0.001
      duration: 0.8
    sim:  # friction that the learner is not told of
      substeps: 20
      viscous_friction: [5.8, 9.5, 4.0]
      coulomb_friction: [26.0, 10.6, 6.4]
