# A reach on a real PUMA 560 that takes torques, through a driver set up by ros2_control.yaml.
/**:
  ros__parameters:
    robot:
      urdf: puma560
      joints: [joint1, joint2, joint3]
      armature: [0.78403, 2.32481, 0.57687]
      velocity_limit: 3.0
    task:
      start: [0.0, 0.785398163, -3.141592654]
      goal: [0.7, 0.2, -2.4]
      dt: 0.02
      steps: 40
    cost:
      terminal: [1.0e+9, 1.0e+9, 1.0e+9, 1.0e+7, 1.0e+7, 1.0e+7]
      state: 10.0
      effort: 10.0
    control:
      driver: true
      gravity: controller  # or `driver`, if zero torque already holds the arm up
      watchdog: false  # set to true once you have seen the arm stop when commands cease
      held_armature: [0.19079, 0.17071, 0.19406]  # of joint4 to joint6, which do not learn
      confirm: true
      # These two are not run as programs, but sent straight to the controller manager.
      engage_command: [ros2, control, switch_controllers, --strict,
                       --activate, effort_controller, --deactivate, hold_controller]
      hold_command: [ros2, control, switch_controllers, --strict,
                     --activate, hold_controller, --deactivate, effort_controller]
