"""What a controller can be doing, and what may follow what."""

from enum import Enum


class Phase(str, Enum):
    """The values are those on the controller's status topic."""

    WAITING = "waiting"  # not armed, and silent
    BRAKING = "braking"
    HOLDING = "holding"
    MEASURING = "measuring"
    HOMING = "homing"
    SETTLING = "settling"
    CONFIRMING = "confirming"
    EXECUTING = "executing"
    RETREATING = "retreating"
    BLIND = "blind"  # without a usable state, and silent
    FINISHED = "finished"  # has let go of the arm for good

    def __str__(self) -> str:
        return self.value

    @property
    def moving(self) -> bool:
        """Whether the arm is being sent somewhere, which the interlock must allow."""
        return self in _MOVING

    @property
    def at_rest(self) -> bool:
        return self in (Phase.HOLDING, Phase.CONFIRMING)

    @property
    def commanding(self) -> bool:
        """Whether every joint state is answered with a torque."""
        return self not in (Phase.WAITING, Phase.BLIND, Phase.FINISHED)


_MOVING = {Phase.HOMING, Phase.MEASURING, Phase.SETTLING, Phase.EXECUTING, Phase.RETREATING}
_INTERRUPTIONS = {Phase.BRAKING, Phase.BLIND, Phase.FINISHED}

TRANSITIONS: dict[Phase, set[Phase]] = {
    Phase.WAITING: {Phase.BRAKING, Phase.FINISHED},
    Phase.BRAKING: {Phase.HOLDING} | _INTERRUPTIONS,
    Phase.HOLDING: {Phase.MEASURING, Phase.HOMING} | _INTERRUPTIONS,
    Phase.MEASURING: {Phase.HOMING} | _INTERRUPTIONS,
    Phase.HOMING: {Phase.SETTLING} | _INTERRUPTIONS,
    Phase.SETTLING: {Phase.EXECUTING, Phase.CONFIRMING} | _INTERRUPTIONS,
    Phase.CONFIRMING: {Phase.SETTLING} | _INTERRUPTIONS,
    Phase.EXECUTING: {Phase.RETREATING, Phase.HOLDING} | _INTERRUPTIONS,
    Phase.RETREATING: {Phase.HOLDING} | _INTERRUPTIONS,
    Phase.BLIND: {Phase.BRAKING, Phase.FINISHED},
    Phase.FINISHED: set(),
}
