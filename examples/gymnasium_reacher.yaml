# The task that gymnasium_reacher.py learns in Gymnasium's Reacher.
/**:
  ros__parameters:
    robot:
      urdf: reacher.urdf
      armature: 0.7
      tool_offset: [0.11, 0.0, 0.0]
    task:
      start: [0.0, 0.3]
      tool_goal: [0.0, 0.15, 0.01]
      duration: 1.0
