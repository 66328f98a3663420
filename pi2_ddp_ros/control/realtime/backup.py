"""Handing the arm over in the place of a controller that has fallen silent."""

from .handover import Handover
from .phase import Phase
from .silence import BEAT, POLL, Silence

# s more for a holding controller: it may be checking a long trial, and its last torque is harmless.
AT_REST = 0.4
EMERGENCY = "the arm is left with its last torque, so stop it by other means"


class Backup:
    """Runs in the learner's process, since an effort controller repeats its last command for ever.

    It need not know whether the controller is dead or stalled: the arm is in danger either way.
    """

    def __init__(self, handover: Handover, state_timeout: float) -> None:
        self.handover, self.state_timeout = handover, state_timeout
        self.patience = state_timeout
        self.silence = Silence(POLL)
        self.has_arm = False  # the controller, by its last heartbeat
        self.triggered = False

    def hear(self, phase: str) -> None:
        self.silence.hear()
        at_rest = phase in (Phase.HOLDING, Phase.CONFIRMING)
        if not self.triggered:
            self.patience = self.state_timeout + (AT_REST if at_rest else BEAT)
        self.has_arm = phase not in ("", Phase.WAITING, Phase.FINISHED)

    def poll(self, now: float) -> None:
        """Call every POLL seconds."""
        overdue = self.silence.poll(now) > self.patience
        if overdue and self.has_arm and self.handover.takers:
            self.triggered = True
        if self.triggered:
            self.handover.take_over(now)

    @property
    def busy(self) -> bool:
        """Whether a takeover has been set off, and has neither succeeded nor failed."""
        return self.triggered and not self.outcome()

    def outcome(self) -> str:
        """What became of the arm, once a takeover has succeeded or all have failed."""
        handover = self.handover
        if handover.taker:
            return f"{handover.taker} has taken over"
        if handover.setback and not handover.under_way:
            return f"the takeover failed ({handover.setback}); {EMERGENCY}"
        return ""
