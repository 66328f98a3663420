# SO-101 follower. NOT RUN ON HARDWARE; `pi2-ddp init` reads the same from yours. Its maker has no
# ROS driver; this is for that of JafarAbdi/ros2_so_arm100, and others name the joints otherwise.
#   The driver:   ros2 launch so_arm101_description controllers_bringup.launch.py hardware_type:=real
#   A rehearsal:  pi2-ddp learn THIS_FILE --set control.driver=false
# Checked against that repository at 5f1af89, and TheRobotStudio/SO-ARM100 fda892c.
/**:
  ros__parameters:
    robot:
      urdf: package://so_arm101_description/urdf/so_arm101.urdf.xacro
      joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_flex_joint,
               wrist_flex_joint, wrist_roll_joint]
      tool: gripper_frame_link
      armature: 0.028  # as in the maker's simulation
      # The URDF has 10 for both, which no such servo reaches.
      effort_limit: 1.6  # the stall torque of the 7.4 V servos at 6 V; the 12 V ones have 2.9
      velocity_limit: 3.0  # ASSUMED
    task:
      start: [0.0, -0.5, 0.5, 0.5, 0.0]
      goal: [0.4, -0.3, 0.2, 0.3, 0.4]
      tolerance: 0.02  # its gears have a play of ±0.009 rad
      duration: 1.5
    control:
      driver: true
      interface: position
      gravity: driver
      trajectory_controller: /joint_trajectory_controller
      joint_states: /joint_states  # 50 Hz
