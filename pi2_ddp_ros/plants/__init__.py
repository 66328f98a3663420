"""What a policy is executed on."""

from .gymnasium import GymnasiumPlant
from .plant import BatchPlant, Plant, ServoPlant, SinglePlant
from .servo_simulator import ServoSimulator, make_simulator
from .simulator import Simulator

__all__ = [
    "BatchPlant",
    "GymnasiumPlant",
    "Plant",
    "ServoPlant",
    "ServoSimulator",
    "Simulator",
    "SinglePlant",
    "make_simulator",
]
