"""Controlling an arm that runs on its own clock. Nothing here needs ROS, or reads a clock.

`lifecycle` arms the `controller`, and at the end hands the arm over. The controller goes through
the `phase`s, with one of the `manoeuvres` for each.
"""
