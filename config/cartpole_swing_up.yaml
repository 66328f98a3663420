# Swing the hanging pole up within 2.4 s, and balance it over the rail's middle for 1.6 s more.
/**:
  ros__parameters:
    robot:
      urdf: cartpole
      joints: [slider, hinge]
      passive: [hinge]
    task:
      start: [0.0, 3.1416]
      goal: [0.0, 0.0]
      dt: 0.04
      duration: 2.4
      hold: 1.6
      tolerance: 0.05
      speed_tolerance: 0.5
