"""The services that follow the moves of a sequence, such as a gripper's."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from ...config import Config
from ...errors import SessionError
from ...session.chaining import CallFailed

LONGEST_CALL = 30.0  # s; the arm holds still meanwhile


class Services:
    """A simulation calls none: it has no gripper, and must not be heard by a real one."""

    def __init__(
        self, node: Node, config: Config, wait: Callable[[Callable[[], bool]], None]
    ) -> None:
        """`wait(ready)` returns once `ready()`, and raises if the session ends before."""
        self.wait, self.patience = wait, config.control.startup_timeout
        names = {move.call for move in config.moves.values() if move.call and config.control.driver}
        self.clients: dict[str, Any] = {name: node.create_client(Trigger, name) for name in names}

    def require_all(self) -> None:
        """So that the arm does not set off with a part that it cannot put down."""
        for client in self.clients.values():
            if not self._within(self.patience, client.service_is_ready):
                raise SessionError(
                    f"nothing has offered {client.srv_name} as a std_srvs/srv/Trigger in "
                    f"{self.patience:g} s; a move calls it"
                )

    def call(self, name: str) -> None:
        if (client := self.clients.get(name)) is None:
            return
        answer = client.call_async(Trigger.Request())
        if not self._within(LONGEST_CALL, answer.done):
            client.remove_pending_request(answer)
            raise CallFailed(f"{name} did not answer in {LONGEST_CALL:g} s")
        if not answer.result().success:
            raise CallFailed(f"{name} failed: {answer.result().message!r}")

    def _within(self, seconds: float, ready: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + seconds
        self.wait(lambda: ready() or time.monotonic() > deadline)
        return ready()
