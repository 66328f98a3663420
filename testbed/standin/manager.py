"""Which controller has the stand-in's motors, switched as ros2_control's manager does it."""

import numpy as np

EFFORT, HOLD = "effort_controller", "hold_controller"
# The holding gains of config/hardware/ros2_control.yaml; the integral gain equals the stiffness.
STIFFNESS = np.array([3000.0, 4000, 1500, 200, 200, 200])
DAMPING = np.array([150.0, 200, 60, 10, 10, 10])
SWITCH_GAP = 0.018  # s in which neither controller runs, unless the switch is asked for "asap"


class Manager:
    def __init__(self, q, hold_state="active"):
        """`hold_state` is None for a holding controller that has not been loaded."""
        self.states = {EFFORT: "inactive"} | ({HOLD: hold_state} if hold_state else {})
        self.target, self.integral = q.copy(), np.zeros(6)
        self.forwarded = np.zeros(6)
        self.gap = 0.0
        self.switches = 0

    def switch(self, activate, deactivate, q, *, asap):
        """Strictly. Return why not, or nothing."""
        for names, needed in ((activate, "inactive"), (deactivate, "active")):
            for name in names:
                if (state := self.states.get(name, "not loaded")) != needed:
                    return f"{name} is {state}"
        self.states |= dict.fromkeys(activate, "active") | dict.fromkeys(deactivate, "inactive")
        self.target, self.integral, self.forwarded = q.copy(), np.zeros(6), np.zeros(6)
        self.gap = 0.0 if asap else SWITCH_GAP
        self.switches += 1
        return ""

    def receive(self, torque):
        """The effort controller listens while it is inactive too, but activation clears it."""
        self.forwarded = torque

    def torque(self, q, dq, step):
        self.gap -= step
        if self.gap > 0:
            return np.zeros(6)
        if self.states.get(HOLD) == "active":
            self.integral = self.integral + step * STIFFNESS * (self.target - q)
            return self.integral + STIFFNESS * (self.target - q) - DAMPING * dq
        return self.forwarded if self.states[EFFORT] == "active" else np.zeros(6)
