# Universal Robots UR5e. NOT RUN ON HARDWARE; `pi2-ddp init` reads the same from yours, with the
# kinematics of its own calibration.
#   The driver:   ros2 launch ur_robot_driver ur_control.launch.py ur_type:=ur5e robot_ip:=ADDRESS
#                 Start its External Control program, and set the speed slider to 100%.
#   A rehearsal:  pi2-ddp learn THIS_FILE --set control.driver=false
# Checked against UniversalRobots/Universal_Robots_ROS2_Driver eca2357 (humble), a16a268 (jazzy),
# 3252ef5 (kilted) and dcf9d0d (lyrical), and Universal_Robots_ROS2_Description 2221ec0.
/**:
  ros__parameters:
    robot:
      urdf: package://ur_description/urdf/ur.urdf.xacro
      xacro_arguments: ["ur_type:=ur5e", "name:=ur"]
      joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint,
               wrist_1_joint, wrist_2_joint, wrist_3_joint]
      tool: tool0
      armature: [0.5, 0.5, 0.5, 0.1, 0.1, 0.1]  # ASSUMED
      acceleration_limit: 5.0  # as in ur_moveit_config; the arm itself has none
    task:
      start: [0.0, -1.57, 1.57, -1.57, -1.57, 0.0]
      goal: [0.3, -1.45, 1.3, -1.4, -1.45, 0.3]
      tolerance: 0.001
      duration: 1.5
    control:
      driver: true
      interface: position
      gravity: driver
      # From Lyrical on, /joint_trajectory_controller.
      trajectory_controller: /scaled_joint_trajectory_controller
      joint_states: /joint_states  # 500 Hz
