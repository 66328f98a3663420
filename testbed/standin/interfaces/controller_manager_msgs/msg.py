from typing import NamedTuple


class ControllerState(NamedTuple):
    name: str
    state: str
