"""Taking the arm from a holding controller, and giving it to one or to a brake.

Nothing here blocks, since the arm must be held meanwhile.
"""

import shutil
import subprocess

from rclpy.client import Client
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from ...config.control import ControlSettings

RETRY = 1.0  # s
PATIENCE = 15.0  # s for an answer


class Program:
    """A command from the config, run without a shell."""

    def __init__(self, setting: str, words: tuple[str, ...]) -> None:
        self.setting, self.words = setting, words
        self.process: subprocess.Popen[bytes] | None = None
        self.started = 0.0

    def objection(self) -> str:
        missing = self.words and not shutil.which(self.words[0])
        return f"there is no program {self.words[0]} ({self.setting})" if missing else ""

    def poll(self, now: float) -> str | None:
        """Run it unless it runs. None until it has ended; then why it failed, or nothing."""
        if not self.process:
            try:
                # In a session of its own, so that a second Ctrl-C does not reach it.
                self.process = subprocess.Popen(
                    self.words, stdin=subprocess.DEVNULL, start_new_session=True
                )
                self.started = now
            except OSError as error:
                return f"{self.setting}: {error}"
        if now - self.started > PATIENCE:
            self.process.kill()
        if (code := self.process.poll()) is None:
            return None
        self.process = None
        return f"{self.setting} exited with {code}" if code else ""


class Handover:
    def __init__(self, node: Node, control: ControlSettings) -> None:
        self.engage = Program("control.engage_command", control.engage_command)
        self.hold = Program("control.hold_command", control.hold_command)
        service = control.brake_service
        self.brake: Client | None = node.create_client(Trigger, service) if service else None
        self.configured = bool(self.hold.words or self.brake)
        self.call: Future | None = None
        self.called = self.failed = -float("inf")
        self.taker = self.setback = ""

    def objection(self) -> str:
        """What can be seen to be amiss without trying."""
        if self.brake and not self.brake.service_is_ready():
            return f"nothing offers {self.brake.srv_name} (control.brake_service)"
        return self.engage.objection() or self.hold.objection()

    def poll(self, now: float) -> bool:
        """Keep asking; return whether the arm has been taken over."""
        if self.brake:
            self._ask_brake(now)
        # A switch that is under way could undo ours.
        switching = self.engage.process and self.engage.poll(now) is None
        if self.hold.words and not switching and now - self.failed > RETRY:
            if failure := self.hold.poll(now):
                self.setback, self.failed = failure, now
            elif failure is not None:
                self.taker = "the holding controller"
        return bool(self.taker)

    def _ask_brake(self, now: float) -> None:
        assert self.brake
        if self.call and (self.call.done() or now - self.called > PATIENCE):
            answer, self.call = self.call.result() if self.call.done() else None, None
            if answer and answer.success:
                self.taker = "the brake"
            else:
                self.setback = f"the brake refused: {answer.message!r}" if answer else "no answer"
        elif not self.call and now - self.called > RETRY:
            self.called = now
            if self.brake.service_is_ready():
                self.call = self.brake.call_async(Trigger.Request())
            else:
                self.setback = self.objection()
