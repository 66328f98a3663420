"""The two services of ros2_control's manager that the package calls, for where it is not installed.

A new ROS type needs compiling, so both travel over DDS as `GetParameters`, with their fields in its
strings. The fields are those of upstream's .srv files.
"""
