"""Driving an arm through ros2_control's joint_trajectory_controller (JTC), without ROS.

The JTC finishes the last trajectory that it was sent, and holds its last point. Every trajectory
from here ends at rest inside the limits, so this process may stall or die at any moment.

`lifecycle` arms the arm and strings the `manoeuvres` together. They read the `state_log`, and the
`sender` turns their set-points into the `points` of a message.
"""
