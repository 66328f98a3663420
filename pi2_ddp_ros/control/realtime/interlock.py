"""What the operator, and what has happened so far, allow the controller to do."""

from dataclasses import dataclass

from ...policy import Cause


class Fault(Exception):
    """Something that ends the session. The text is for the operator."""


class Blocked(Exception):
    """The arm is pushed, or does not go where it is sent. An operator may clear that."""


class Abort(Exception):
    """The arm does not answer as expected, at this joint."""

    def __init__(self, cause: Cause, joint: int, *, uncontrollable: bool = False) -> None:
        self.cause, self.joint = cause, joint
        self.uncontrollable = uncontrollable  # feedback makes it worse


@dataclass
class Interlock:
    needs_confirmation: bool = False  # of each rollout
    armed: bool = False
    engaged: bool = True  # the torques reach the motors, as far as can be known
    confirmed: bool = False
    paused: str = ""  # why
    withdrawn: bool = False  # the learner no longer wants the trial that is under way
    ended: str = ""  # why; the first reason stands
    failed: bool = False

    @property
    def hindrance(self) -> str:
        """Why an armed arm may not move, if it may not."""
        return self.ended or self.paused or ("a cancelled goal" if self.withdrawn else "")

    @property
    def may_move(self) -> bool:
        return self.armed and self.engaged and not self.hindrance

    @property
    def may_begin_rollout(self) -> bool:
        return self.may_move and (self.confirmed or not self.needs_confirmation)

    def take_rollout(self) -> bool:
        """Whether a rollout may begin now. It uses up the confirmation."""
        if not self.may_begin_rollout:
            return False
        self.confirmed = False
        return True

    def pause(self, reason: str) -> None:
        self.paused, self.confirmed = self.paused or reason, False

    def end(self, reason: str, *, failed: bool = True) -> None:
        if not self.ended:
            self.ended, self.failed = reason, failed
