# One motor for two joints: move the cart half a metre, and end with the pole upright and still.
/**:
  ros__parameters:
    robot:
      urdf: cartpole
      joints: [slider, hinge]
      passive: [hinge]
    task:
      start: [0.0, 0.1]
      goal: [0.5, 0.0]
      dt: 0.02
      steps: 100
    cost:
      terminal: [1.0e+6, 1.0e+6, 1.0e+4, 1.0e+4]
      state: 0.1
      effort: 1.0
