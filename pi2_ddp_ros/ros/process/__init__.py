"""Process plumbing: the network, the ROS context, parameters, signals and exits."""
