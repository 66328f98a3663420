"""Dealing with a ros2_control driver: finding it, checking it and handing the arm over."""
