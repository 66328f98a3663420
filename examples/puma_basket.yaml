# A PUMA 560 throws a ball into a basket. It is told where each throw lands, and nothing of how a
# ball flies. Needs MuJoCo. Without sim.scene, you are asked to type where the ball landed.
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
      tool_velocity: [1.2, 0.0, 1.5]  # a first guess
      duration: 0.7
    terms:
      landing:
        type: outcome
        target: [1.45, 0.0]
        tolerance: 0.01
        adjust: [task.tool_velocity]
    sim:
      scene: puma_basket.xml
      outcome_noise: 0.001
      viscous_friction: [5.8, 9.5, 4.0]
      coulomb_friction: [26.0, 10.6, 6.4]
