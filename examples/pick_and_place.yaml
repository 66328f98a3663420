# A Panda takes parts from anywhere in a tray to anywhere on a shelf. Needs example-robot-data.
# The built-in simulator has no gripper, and skips the calls; pick_and_place.py has one.
/**:
  ros__parameters:
    robot:
      urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
      armature: 0.1
    control:
      interface: impedance
      stiffness: [600.0, 600.0, 600.0, 600.0, 250.0, 150.0, 50.0]
      damping: [30.0, 30.0, 30.0, 30.0, 10.0, 10.0, 5.0]
    task:  # what the moves share
      start: [0.0, -0.2, 0.0, -2.0, 0.0, 1.8, 0.785]
      sequence: [pick, place]
      tool_orientation: [3.1416, 0.0, 0.0]  # pointing down
      tolerance: 0.001
      duration: 1.0
    moves:
      pick:
        tool_goal: [0.5, -0.25, 0.12]
        goal_region: [0.08, 0.08, 0.0]
        call: gripper/close
      place:
        tool_goal: [0.5, 0.25, 0.3]
        goal_region: [0.08, 0.08, 0.05]
        hold: 0.1  # s at the goal before it lets go
        call: gripper/open
    sim:
      viscous_friction: 0.5
      coulomb_friction: 0.3
