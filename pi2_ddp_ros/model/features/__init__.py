"""What a joint may feel besides rigid links. The evidence decides which of these it does."""

from .coulomb import Coulomb
from .coupled_wrist import CoupledWrist
from .crosstalk import Crosstalk
from .disturbance import Disturbance
from .feature import Feature, Term
from .joint_curve import PositionCurve, VelocityCurve
from .motor_curve import MotorCurve
from .offset import Offset
from .slew import Slew
from .spring import Spring
from .stribeck import Stribeck
from .viscous import Viscous

FEATURES: tuple[type[Feature], ...] = (
    Viscous,
    Coulomb,
    Stribeck,
    Offset,
    CoupledWrist,
    Crosstalk,
    MotorCurve,
    Slew,
    PositionCurve,
    VelocityCurve,
    Spring,
    Disturbance,
)

__all__ = ["FEATURES", "Feature", "Term"]
