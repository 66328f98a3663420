# The poster's task: learn constant gains that balance a pole and centre its cart, from a reward.
# The poster gives the policies and the reward. The sizes, start and horizon are ours.
/**:
  ros__parameters:
    robot:
      urdf: cartpole
      joints: [slider, hinge]
      passive: [hinge]
      # Failure ends an episode here, so the limits are set where the guard stays out of it.
      lower_limit: [-1000.0, -100.0]
      upper_limit: [1000.0, 100.0]
      velocity_limit: [1000.0, 1000.0]
    task:
      start: [0.3, 0.1]
      goal: [0.0, 0.0]
      dt: 0.02
      steps: 200
    cost:
      only_terms: true
    terms:
      balance:
        target: [0.05, 0.05]
        failure: [2.4, 0.7]
    sim:
      substeps: 1
    learner:
      algorithm: importance_pg
      policy: linear
      first_gains: [0.0, 15.0, 0.0, 1.0] # the pole stays up while the cart drifts
      noise: 1.0
      samples: 10
      max_rollouts: 661
