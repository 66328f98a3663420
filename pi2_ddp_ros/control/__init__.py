"""Executing a policy: feedback, guard, homing, braking."""
