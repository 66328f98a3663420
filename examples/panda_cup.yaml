# A Panda carries a full cup up over a point and down again. Needs example-robot-data.
/**:
  ros__parameters:
    robot:
      urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
      armature: 0.1
    task:
      start: [-0.7, 0.1, 0.0, -2.3, 0.0, 2.4, 0.1]
      tool_goal: [0.4, 0.35, 0.2]
      tolerance: 0.001
      duration: 2.0
    terms:
      cup: {type: keep_orientation, tolerance: 0.02}
      over: {type: via_point, time: 1.0, position: [0.5, 0.0, 0.5], tolerance: 0.005}
      smoothness: {time: 0.1}
    sim:
      viscous_friction: 0.5
      coulomb_friction: 0.3
