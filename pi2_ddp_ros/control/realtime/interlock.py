"""What the operator, and what has happened so far, allow the controller to do."""

from dataclasses import dataclass

POLL = 0.01  # s between the controller's looks at its timeouts


class Fault(Exception):
    """Something that ends the session. The text is for the operator."""


@dataclass
class Interlock:
    asks_first: bool = False  # each rollout needs a confirmation
    armed: bool = False
    engaging: bool = False  # armed, but the effort controller is not active yet
    confirmed: bool = False
    paused: str = ""  # why
    ended: str = ""  # why; the first reason stands
    failed: bool = False

    @property
    def may_move(self) -> bool:
        return self.armed and not (self.engaging or self.paused or self.ended)

    def take_rollout(self) -> bool:
        """Whether a rollout may begin now. It uses up the confirmation."""
        if not self.may_move or (self.asks_first and not self.confirmed):
            return False
        self.confirmed = False
        return True

    def pause(self, reason: str) -> None:
        self.paused, self.confirmed = self.paused or reason, False

    def end(self, reason: str, *, failed: bool = True) -> None:
        if not self.ended:
            self.ended, self.failed = reason, failed


class Silence:
    """The time since something was last heard, not counting stalls of this process.

    After a stall, the messages that would end the silence are still in the queue.
    """

    def __init__(self, poll_period: float) -> None:
        self.longest_step = 2 * poll_period
        self.seconds = 0.0
        self.ever_heard = False
        self._polled: float | None = None

    def hear(self) -> None:
        self.seconds, self.ever_heard = 0.0, True

    def poll(self, now: float) -> float:
        if self._polled is not None:
            self.seconds += min(now - self._polled, self.longest_step)
        self._polled = now
        return self.seconds
