"""The `learner.*` settings of `importance_pg` and `reinforce`."""

from dataclasses import dataclass

from ...config.schema import Numbers, choice, integer, number, numbers, setting, some_of
from ..model_free import NoiseSettings

# What `learner.without` can leave out of `importance_pg`, to measure what each part contributes.
PARTS = ("reuse", "baseline", "natural_gradient", "ess_bound", "armijo", "restarts")


@dataclass(frozen=True)
class GradientSettings(NoiseSettings):
    policy: str = setting(
        "knots",
        choice("knots", "linear"),
        "What is learned: torques at knots in time, or the poster's constant gains on the "
        "distance from the goal.",
    )
    first_gains: Numbers = setting(
        0.0, numbers(), "The gains that a `linear` policy starts with: 2n numbers a motor."
    )
    knots: int = setting(5, integer(2, 20), "The knots of each motor's torque.")

    def unused(self) -> dict[str, str]:
        other = "knots" if self.policy == "linear" else "first_gains"
        return {other: f"learner.policy is {self.policy}"}


@dataclass(frozen=True)
class ReinforceSettings(GradientSettings):
    step_size: float = setting(
        1.0,
        number(0, 1000, above=True),
        "The step, in standard deviations of a rollout's exploration.",
    )


@dataclass(frozen=True)
class ImportancePgSettings(GradientSettings):
    least_ess: float = setting(
        0.75,
        number(0, 100, above=True),
        "The effective sample size to keep, in generations' worth of rollouts.",
    )
    without: tuple[str, ...] = setting((), some_of(*PARTS), "Parts to leave out, for ablations.")

    def unused(self) -> dict[str, str]:
        found = super().unused()
        if "ess_bound" in self.without:
            found["least_ess"] = "learner.without leaves out ess_bound"
        return found
