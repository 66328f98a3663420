"""Controlling an arm that runs on its own clock. None of it needs ROS."""
