# For ros2_control_node. Spawn joint_state_broadcaster and hold_controller active, and
# effort_controller with --inactive. Put in your own joints, and tune the holding gains.
controller_manager:
  ros__parameters:
    update_rate: 500
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    effort_controller:
      type: forward_command_controller/ForwardCommandController
    hold_controller:
      type: joint_trajectory_controller/JointTrajectoryController

effort_controller:
  ros__parameters:
    joints: [joint1, joint2, joint3, joint4, joint5, joint6]
    interface_name: effort

# Once active, it holds the position that it finds. If your hardware has a position interface
# and can switch to it, use `command_interfaces: [position]` and no gains.
hold_controller:
  ros__parameters:
    joints: [joint1, joint2, joint3, joint4, joint5, joint6]
    command_interfaces: [effort]
    state_interfaces: [position, velocity]
    gains:
      joint1: {p: 3000.0, i: 3000.0, d: 150.0}
      joint2: {p: 4000.0, i: 4000.0, d: 200.0}
      joint3: {p: 1500.0, i: 1500.0, d: 60.0}
      joint4: {p: 200.0, i: 200.0, d: 10.0}
      joint5: {p: 200.0, i: 200.0, d: 10.0}
      joint6: {p: 200.0, i: 200.0, d: 10.0}
