"""The `sim.*` settings. Learners never read them."""

from dataclasses import dataclass

from .schema import Numbers, Section, choice, flag, integer, number, numbers, setting, text


@dataclass(frozen=True)
class SimSettings(Section):
    integrator: str = setting(
        "semi_implicit", choice("euler", "semi_implicit"), "`euler` is explicit, as in the paper."
    )
    substeps: int = setting(4, integer(1, 1000), "Plant steps per `task.dt`.")
    viscous_friction: Numbers = setting(0.0, numbers(0), "b in `b*dq + c*tanh(dq/0.1)`.")
    coulomb_friction: Numbers = setting(0.0, numbers(0), "c in `b*dq + c*tanh(dq/0.1)`.")
    position_noise: Numbers = setting(0.0, numbers(0), "Standard deviation of the sensors, rad.")
    velocity_noise: Numbers = setting(0.0, numbers(0), "Standard deviation of the sensors, rad/s.")
    servo_lag: float = setting(
        0.04, number(0.005, 0.5), "By how much a position arm trails its set-points, s."
    )
    real_time: bool = setting(
        False, flag, "The simulator node runs on its own clock, as hardware does, with no reset."
    )
    rate: float = setting(500.0, number(20, 1000), "Joint states a second, in real time.")
    latency: float = setting(0.0, number(0, 0.2), "How late commands act, in real time, s.")
    jitter: float = setting(0.0, number(0, 0.2), "The most random delay on top of that, s.")
    drop_rate: float = setting(0.0, number(0, 0.9), "The share of messages lost, in real time.")
    encoder_step: Numbers = setting(0.0, numbers(0), "Position resolution in real time, rad.")
    initial: Numbers | None = setting(
        None, numbers(), "Where the arm is at first, in real time. Default: `task.start`."
    )
    scene: str | None = setting(
        None, text, "An MJCF file of things to touch or throw. MuJoCo then simulates the arm."
    )
    force_sensor: bool = setting(True, flag, "Whether an arm in a scene senses its tool's force.")
    force_noise: float = setting(0.0, number(0), "Standard deviation of that sensor, N.")
    outcome_noise: float = setting(0.0, number(0), "Standard deviation of a scene's outcome.")

    def unused(self) -> dict[str, str]:
        if self.scene:
            return {"integrator": "MuJoCo simulates sim.scene with its own"}
        return dict.fromkeys(("force_sensor", "force_noise", "outcome_noise"), "it needs sim.scene")
