"""The `control.*` settings: what kind of arm the controller drives."""

from dataclasses import dataclass

from .schema import Numbers, choice, flag, numbers, setting


@dataclass(frozen=True)
class ControlSettings:
    driver: bool = setting(False, flag, "The arm is a real driver, not this package's simulator.")
    gravity: str | None = setting(
        None,
        choice("driver", "controller"),
        "Who adds the gravity torques. Required with a driver.",
    )
    torque_rate: Numbers | None = setting(
        None, numbers(0, above=True), "The fastest change of torque, in effort limits a second."
    )

    @property
    def motors_carry_gravity(self) -> bool:
        """Whether the effort limit applies to u + g(q)."""
        return self.gravity is not None

    @property
    def torque_rate_limit(self) -> Numbers | None:
        return 10.0 if self.driver and self.torque_rate is None else self.torque_rate
