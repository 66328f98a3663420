"""What ROS would carry between the controller and the stand-in, on the stand-in's clock."""

from pi2_ddp_ros.control.realtime.actions import Action, awaited
from pi2_ddp_ros.control.realtime.handover import Handover
from pi2_ddp_ros.control.realtime.switching import Controllers, Switch, parse_switch

ROUND_TRIP = 0.005  # s of a service call


class Call:
    """A service acts when its answer is due."""

    def __init__(self, arm, serve):
        self.arm, self.serve, self.due = arm, serve, arm.time + ROUND_TRIP

    def done(self):
        return self.arm.time >= self.due

    def result(self):
        return self.serve()


class Brake(Action):
    def __init__(self, wiring):
        super().__init__("control.brake_service")
        self.wiring = wiring

    def objection(self):
        return ""

    def run(self):
        return (yield from awaited(Call(self.wiring.arm, self._close)))

    def _close(self):
        if not self.wiring.brake_works:
            return "the brake refused"
        self.wiring.arm.braked = self.wiring.arm.braked or "brake"
        return ""


class ManagerServices:
    name = "/controller_manager"

    def __init__(self, wiring):
        self.wiring, self.arm = wiring, wiring.arm

    def reachable(self):
        return self.wiring.present

    def list_controllers(self):
        return Call(self.arm, lambda: dict(self.arm.manager.states))

    def switch(self, activate, deactivate):
        return Call(self.arm, lambda: self.arm.switch(activate, deactivate, asap=True))


class Wiring:
    """The lifecycle's `Driver`."""

    name, states_topic, discovery_time = "/effort_controller", "/joint_states", 0.0

    def __init__(self, arm):
        self.arm, self.joints, self.rivals = arm, tuple(arm.joints), ""
        self.present = self.was_present = self.brake_works = True
        self.commands, self.enforces_limits = [], False

    def look(self, now):
        gone, self.was_present = self.was_present and not self.present, self.present
        self.joints = tuple(self.arm.joints) if self.present else None
        return gone

    def objection(self):
        return "" if self.present else f"{self.name} does not listen"

    def send(self, torques):
        self.arm.command(torques, self.arm.time)
        self.commands.append(torques)
        return True

    def handover(self, control):
        controllers = Controllers(ManagerServices(self)) if self.arm.manager else None
        engage, hold = (
            Switch(f"control.{name}", parse_switch(words), controllers) if words else None
            for name in ("engage_command", "hold_command")
            for words in [getattr(control, name)]
        )
        return Handover(engage, hold, Brake(self) if control.brake_service else None, controllers)
