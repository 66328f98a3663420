"""Switching controllers through ros2_control's controller manager.

The `ros2 control switch_controllers` command takes seconds to start, in which an arm can reach its
stops. So where the config gives that command, the manager's service is called in its place.
"""

import math
from argparse import ArgumentError, ArgumentParser
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from .actions import Action, Attempt, Reply, awaited

ACTIVE, INACTIVE = "active", "inactive"  # a controller in any other state cannot be switched
LISTING_PERIOD = 0.25  # s; the manager's answer is long, and takes the control loop's time
LISTING_PATIENCE = 2.0  # s, after which a request is taken for lost


class Manager(Protocol):
    """The controller manager's services."""

    name: str

    def reachable(self) -> bool: ...

    def list_controllers(self) -> Reply[dict[str, str]]:
        """The state of each controller that is loaded."""

    def switch(self, activate: Sequence[str], deactivate: Sequence[str]) -> Reply[str]:
        """All or nothing, within one cycle of the control loop. The answer is why it failed."""


class SwitchCommand(NamedTuple):
    activate: Sequence[str]
    deactivate: Sequence[str]
    manager: str | None


def parse_switch(words: Sequence[str]) -> SwitchCommand | None:
    """What a `ros2 control switch_controllers` command asks for; None for any other command."""
    if tuple(words[:3]) != ("ros2", "control", "switch_controllers"):
        return None
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--activate", nargs="*", default=[])
    parser.add_argument("--deactivate", nargs="*", default=[])
    parser.add_argument("-c", "--controller-manager")
    parser.add_argument("--switch-timeout")
    for flag in ("--strict", "--best-effort", "--activate-asap"):
        parser.add_argument(flag, action="store_true")
    try:
        given, unknown = parser.parse_known_args(words[3:])
    except ArgumentError:
        return None
    if unknown:
        return None
    return SwitchCommand(given.activate, given.deactivate, given.controller_manager)


class Controllers:
    """The states of a manager's controllers, kept up to date."""

    def __init__(self, manager: Manager) -> None:
        self.manager = manager
        self.states: dict[str, str] | None = None  # None unless the manager has told
        self.listing: Reply[dict[str, str]] | None = None
        self.asked = -math.inf

    def poll(self, now: float) -> None:
        if self.listing and self.listing.done():
            self.update(self.listing.result())
        if now - self.asked > (LISTING_PATIENCE if self.listing else LISTING_PERIOD):
            self.asked = now
            if self.manager.reachable():
                self.listing = self.manager.list_controllers()
            else:
                self.update(None)

    def update(self, states: dict[str, str] | None) -> None:
        """An answer that is still on its way would be older than this."""
        self.states, self.listing = states, None

    def is_active(self, name: str) -> bool | None:
        """None if the manager has not told of this controller."""
        state = (self.states or {}).get(name)
        return None if state is None else state == ACTIVE


class Switch(Action):
    """Brings controllers into the states that a command asks for, whatever theirs are now."""

    def __init__(self, setting: str, command: SwitchCommand, controllers: Controllers) -> None:
        super().__init__(setting)
        self.command, self.controllers, self.manager = command, controllers, controllers.manager

    def objection(self) -> str:
        if (states := self.controllers.states) is None:
            return self._unreachable()
        for name in self.command.activate:
            if (state := states.get(name, "not loaded")) not in (ACTIVE, INACTIVE):
                return (
                    f"{self.manager.name} cannot activate {name}, which is {state} "
                    f"({self.setting}); spawn it first"
                )
        return ""

    def run(self) -> Attempt:
        if not self.manager.reachable():
            return self._unreachable()
        states = yield from awaited(self.manager.list_controllers())
        self.controllers.update(states)
        if objection := self.objection():
            return objection
        # A strict switch refuses a controller that is as wanted already. Any other kind of switch
        # could drop the arm, by deactivating one controller although the next cannot start.
        activate = [name for name in self.command.activate if states[name] != ACTIVE]
        deactivate = [name for name in self.command.deactivate if states.get(name) == ACTIVE]
        if not activate and not deactivate:
            return ""
        if refusal := (yield from awaited(self.manager.switch(activate, deactivate))):
            return f"{self.manager.name} refused to switch ({self.setting}): {refusal}"
        changes = dict.fromkeys(activate, ACTIVE) | dict.fromkeys(deactivate, INACTIVE)
        self.controllers.update(states | changes)
        return ""

    def _unreachable(self) -> str:
        return f"{self.manager.name} does not answer ({self.setting})"
