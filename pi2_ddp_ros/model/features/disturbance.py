"""A torque from outside that is the same function of time in every rollout."""

from .joint_curve import JointCurve


class Disturbance(JointCurve):
    name = "disturbance"
    size = 0.01
    nuisance = True  # it is no part of the arm
    signal = "time"
    counts = (14,)
