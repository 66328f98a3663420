"""Taking the arm from a holding controller, and giving it to one or to a brake."""

from posixpath import basename

from .actions import Action
from .switching import Controllers

RETRY = 1.0  # s between attempts at a takeover, which keeps the driver's log readable


class Handover:
    """The actions that the config gives for one arm."""

    def __init__(
        self,
        engage: Action | None = None,
        hold: Action | None = None,
        brake: Action | None = None,
        controllers: Controllers | None = None,
    ) -> None:
        self.engage, self.hold, self.controllers = engage, hold, controllers
        named = {"the brake": brake, "the holding controller": hold}
        self.takers = {name: action for name, action in named.items() if action}
        self.taker = ""  # which of them has the arm
        self.setback = ""  # why the last attempt failed

    @property
    def actions(self) -> list[Action]:
        return [action for action in (*self.takers.values(), self.engage) if action]

    @property
    def under_way(self) -> bool:
        return any(action.attempt for action in self.actions)

    def look(self, now: float) -> None:
        if self.controllers:
            self.controllers.poll(now)

    def is_active(self, controller: str) -> bool | None:
        """None if no controller manager tells."""
        return self.controllers.is_active(basename(controller)) if self.controllers else None

    def objection(self) -> str:
        return next(filter(None, (action.objection() for action in self.actions)), "")

    def take_over(self, now: float) -> bool:
        """Keep asking; return whether the arm has been taken over."""
        engage = self.engage
        engaging = engage and engage.attempt and engage.poll(now) is None
        for name, action in self.takers.items():
            if action is self.hold and engaging:
                continue  # that switch would undo this one
            if self.taker or not (action.attempt or now - action.began > RETRY):
                continue
            if failure := action.poll(now):
                self.setback = failure
            elif failure is not None:
                self.taker = name
        return bool(self.taker)

    def cancel(self) -> None:
        """Leave nothing running that could act on a later session."""
        for action in self.actions:
            action.cancel()
