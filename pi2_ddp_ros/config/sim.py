"""The `sim.*` settings. Learners never read them."""

from dataclasses import dataclass

from .schema import Numbers, choice, integer, numbers, setting


@dataclass(frozen=True)
class SimSettings:
    integrator: str = setting(
        "semi_implicit", choice("euler", "semi_implicit"), "`euler` is explicit, as in the paper."
    )
    substeps: int = setting(4, integer(1, 1000), "Plant steps per `task.dt`.")
    viscous_friction: Numbers = setting(0.0, numbers(0), "b in `b*dq + c*tanh(dq/0.1)`.")
    coulomb_friction: Numbers = setting(0.0, numbers(0), "c in `b*dq + c*tanh(dq/0.1)`.")
    position_noise: Numbers = setting(0.0, numbers(0), "Standard deviation of the sensors, rad.")
    velocity_noise: Numbers = setting(0.0, numbers(0), "Standard deviation of the sensors, rad/s.")
