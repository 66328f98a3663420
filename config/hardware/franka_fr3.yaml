# Franka Research 3 with its hand. NOT RUN ON HARDWARE; `pi2-ddp init` reads the same from yours.
#   The driver:   ros2 launch franka_fr3_moveit_config moveit.launch.py robot_ip:=ADDRESS
#   A rehearsal:  pi2-ddp learn THIS_FILE --set control.driver=false
# Checked against frankarobotics/franka_ros2 43357d1 (humble) and 29cb85a (jazzy), libfranka
# 6474466 and franka_description 566ba44.
/**:
  ros__parameters:
    robot:
      urdf: package://franka_description/robots/fr3/fr3.urdf.xacro
      joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
      tool: fr3_hand_tcp
      armature: [0.2, 0.2, 0.2, 0.2, 0.07, 0.07, 0.07]  # ASSUMED; learning corrects it
      # libfranka's. Newer URDFs have the last two themselves.
      acceleration_limit: 10.0
      torque_rate_limit: 1000.0
      deceleration_limit: [6.0, 2.585, 3.5, 4.0, 17.0, 5.5, 17.0]
      velocity_offset: [0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35]
    task:
      start: [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785]
      goal: [0.3, -0.6, 0.1, -2.1, 0.1, 1.7, 1.0]
      tolerance: 0.002
      duration: 1.5
    control:
      driver: true
      interface: impedance
      gravity: driver
      trajectory_controller: /fr3_arm_controller
      joint_states: /franka/joint_states  # 1 kHz; /joint_states repeats it at 30 Hz
      stiffness: [600.0, 600.0, 600.0, 600.0, 250.0, 150.0, 50.0]
      damping: [30.0, 30.0, 30.0, 30.0, 10.0, 10.0, 5.0]
