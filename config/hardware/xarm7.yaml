# UFACTORY xArm 7. NOT RUN ON HARDWARE; `pi2-ddp init` reads the same from yours.
#   The driver:   ros2 launch xarm_moveit_config xarm7_moveit_realmove.launch.py \
#                   robot_ip:=ADDRESS report_type:=dev
#   A rehearsal:  pi2-ddp learn THIS_FILE --set control.driver=false
# Checked against xArm-Developer/xarm_ros2 5109131 (humble) and 0417b0f (jazzy), both of 2024.
/**:
  ros__parameters:
    robot:
      urdf: package://xarm_description/urdf/xarm_device.urdf.xacro
      xacro_arguments: ["dof:=7", "limited:=true"]
      joints: [joint1, joint2, joint3, joint4, joint5, joint6, joint7]
      tool: link_eef
      armature: 0.1  # ASSUMED
      # As in xarm_moveit_config.
      velocity_limit: 2.14
      acceleration_limit: 10.0
    task:
      start: [0.0, -0.3, 0.0, 0.9, 0.0, 1.2, 0.0]
      goal: [0.3, -0.2, 0.1, 1.15, 0.1, 1.35, 0.3]
      tolerance: 0.001
      duration: 1.5
    control:
      driver: true
      interface: position
      gravity: driver
      trajectory_controller: /xarm7_traj_controller
      # The arm's own reports: 100 Hz with report_type:=dev, and else only 5 Hz. /joint_states
      # repeats them slowly.
      joint_states: /xarm/joint_states
