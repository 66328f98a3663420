"""What is asked of a recording, and what each kind of file answers."""

from dataclasses import dataclass
from typing import Literal

from ...policy import Array

Quantity = Literal["position", "velocity", "effort"]  # as the fields of a JointState
QUANTITIES: tuple[Quantity, ...] = ("position", "velocity", "effort")
PREFIXES = {"position": "", "velocity": "dq.", "effort": "effort."}  # in messages
NAME_A_TOPIC = "name one with task.demonstration_topic or --topic"
NAME_THE_JOINTS = "if the file has other names for the joints, list those in robot.recorded_as"


@dataclass(frozen=True)
class Column:
    joint: str  # as the recording calls it
    quantity: Quantity
    unit: str

    @property
    def required(self) -> bool:
        return self.quantity != "velocity"

    def __str__(self) -> str:
        return PREFIXES[self.quantity] + self.joint


@dataclass(frozen=True)
class Size:
    samples: int
    csv_bytes: int


@dataclass(frozen=True)
class Request:
    columns: tuple[Column, ...]
    from_the_base: tuple[str, ...]  # the joints, for a file that only numbers them in this order
    topic: str | None
    most: Size

    def is_topic(self, name: str) -> bool:
        return not self.topic or name.strip("/").casefold() == self.topic.strip("/").casefold()


@dataclass(frozen=True)
class Samples:
    """For each column that a file has, its own times (T,) and values (T,), which may be NaN."""

    series: dict[Column, tuple[Array, Array]]
    timed: bool = True  # if not, the times only count the samples
    planned: bool = False  # a trajectory, not a measurement
