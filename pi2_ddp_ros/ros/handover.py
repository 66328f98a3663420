"""Asking a brake or a holding controller to take the arm over."""

import shutil
import subprocess

from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from ..config.control import ControlSettings

RETRY = 1.0  # s
PATIENCE = 15.0  # s for an answer


class Handover:
    """Tries until one of them has; it never blocks, since the arm must be held meanwhile."""

    def __init__(self, node: Node, control: ControlSettings) -> None:
        self.command = control.hold_command
        service = control.brake_service
        self.brake = node.create_client(Trigger, service) if service else None
        self.configured = bool(self.command or self.brake)
        self.call: Future | None = None
        self.process: subprocess.Popen[bytes] | None = None
        self.tried = -float("inf")
        self.taker = self.setback = ""

    def objection(self) -> str:
        """What can be seen to be amiss without trying."""
        if self.brake and not self.brake.service_is_ready():
            return f"nothing offers {self.brake.srv_name} (control.brake_service)"
        if self.command and not shutil.which(self.command[0]):
            return f"there is no program {self.command[0]} (control.hold_command)"
        return ""

    def poll(self, now: float) -> bool:
        """Whether the arm has been taken over."""
        overdue = now - self.tried > PATIENCE
        if self.call and (self.call.done() or overdue):
            self._note_answer(self.call)
        if self.process and overdue:
            self.process.kill()
        if self.process and (code := self.process.poll()) is not None:
            self.process = None
            if code:
                self.setback = f"control.hold_command exited with {code}"
            else:
                self.taker = "the holding controller"
        if not (self.taker or self.call or self.process) and now - self.tried > RETRY:
            self.tried = now
            self._ask()
        return bool(self.taker)

    def _note_answer(self, call: Future) -> None:
        self.call, answer = None, call.result() if call.done() else None
        if answer and answer.success:
            self.taker = "the brake"
        else:
            self.setback = f"the brake answered {answer.message!r}" if answer else "no answer"

    def _ask(self) -> None:
        self.setback = self.objection() or self.setback
        if self.brake and self.brake.service_is_ready():
            self.call = self.brake.call_async(Trigger.Request())
        if self.command:
            try:
                # In a session of its own, so that a second Ctrl-C does not reach it.
                self.process = subprocess.Popen(
                    self.command, stdin=subprocess.DEVNULL, start_new_session=True
                )
            except OSError as error:
                self.setback = f"control.hold_command: {error}"
