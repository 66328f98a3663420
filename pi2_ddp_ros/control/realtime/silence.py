"""Timeouts that a stall of this process does not trip."""

POLL = 0.01  # s between the controller's looks at its timeouts; a tenth of the shortest default
BEAT = 0.05  # s between heartbeats; their silence sets off a takeover, so they are frequent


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
