"""What is asked of a recording."""

from dataclasses import dataclass
from typing import Literal

Quantity = Literal["position", "velocity", "effort"]  # as the fields of a JointState
PREFIXES = {"position": "", "velocity": "dq.", "effort": "effort."}  # in messages


@dataclass(frozen=True)
class Column:
    joint: str
    quantity: Quantity
    unit: str
    required: bool = True

    def __str__(self) -> str:
        return PREFIXES[self.quantity] + self.joint


@dataclass(frozen=True)
class Size:
    samples: int
    csv_bytes: int
