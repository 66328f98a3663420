# A PUMA 560 reaches under a cost of our own: its tool should not move faster than 0.8 m/s.
/**:
  ros__parameters:
    robot:
      urdf: puma560
      joints: [joint1, joint2, joint3]
      armature: [0.78403, 2.32481, 0.57687]
    task:
      start: [-0.4, 0.5, -3.2]
      tool_goal: [0.45, 0.35, 0.85]
      duration: 1.2
    terms:
      speed_limit:
        type: python
        function: custom_cost.py:speeding
        arguments: {limit: 0.8}
        weight: 50
