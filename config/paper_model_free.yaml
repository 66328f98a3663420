# The paper's own experiment: PI²-DDP as printed, 300 generations of 15 rollouts and a check.
/**:
  ros__parameters:
    robot:
      urdf: puma560
      joints: [joint1, joint2, joint3]
      armature: [0.78403, 2.32481, 0.57687]
    task:
      start: [0.0, 0.785398163, -3.141592654]
      goal: [0.7, 0.2, -2.4]
      dt: 0.02
      steps: 25
    cost:
      terminal: [1.0e+9, 1.0e+10, 1.0e+9, 1.0e+9, 1.0e+9, 1.0e+9]
      state: [5.0e+4, 10.0, 10.0, 10.0, 10.0, 10.0]
      effort: [10.0, 10.0, 10.0]
    sim:
      integrator: euler
      substeps: 1
    learner:
      algorithm: pi2_ddp
      samples: 15
      beta: 1.0e+6
      exploration: adaptive_v2
      max_rollouts: 4801
