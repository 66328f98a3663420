"""The `learner.*` settings of the model-free algorithms."""

from dataclasses import dataclass
from typing import Any

from .schema import Numbers, choice, integer, names, number, numbers, setting

# The parts that `learner.without` can leave out, to measure what each contributes.
PARTS = {
    "pi2_ddp_reuse": (
        "reuse",
        "importance_weights",
        "baseline",
        "bootstrapping",
        "trust_region",
        "sized_noise",
        "rejection",
    ),
    "importance_pg": ("reuse", "baseline", "natural_gradient", "ess_bound", "armijo", "restarts"),
}


def parts(value: Any) -> tuple[str, ...]:
    known = dict.fromkeys(part for own in PARTS.values() for part in own)
    listed = names([value] if isinstance(value, str) else value)
    if not set(listed) <= set(known):
        raise ValueError("a list from " + ", ".join(known))
    return listed


@dataclass(frozen=True)
class SamplingSettings:
    samples: int = setting(15, integer(2, 10_000), "K, the exploring rollouts of a generation.")
    beta: float = setting(1e6, number(0, above=True), "β of eq. 12. The paper's value.")
    alpha: float | None = setting(
        None,
        number(0, 1, above=True),
        "α of eq. 36, the share of a generation in the covariance. "
        "Default: the paper's 0.5; 1 for `pi2_cma`; 0.2 for `pi2_ddp_reuse`.",
    )
    variant: str = setting(
        "v1", choice("v1", "v2"), "`pi2_ddp` starts each rollout alike (v1) or samples it (v2)."
    )
    start_spread: float = setting(
        1e-3,
        number(0, 0.1, above=True),
        "The first standard deviation of v2's start, rad and rad/s. Our value.",
    )
    exploration: str = setting(
        "adaptive_v2",
        choice("fixed", "adaptive_v1", "adaptive_v2"),
        "Whether λ_exp adapts (eq. 38); `adaptive_v2` also takes back an update that did harm.",
    )
    lambda_exp: float = setting(30.0, number(0, 1e12), "The first λ_exp of eq. 37. Our value.")
    lambda_ls: float = setting(
        1.0, number(0, 10, above=True), "λ_ls, which scales the feedforward step. Our value."
    )
    lambda_rg: float = setting(
        3.0,
        number(1e-12),
        "λ_rg, which regularises Σ_xx, relative to each state's variance. Our value.",
    )
    exploration_growth: float = setting(
        1.1, number(1, 10), "Multiplies λ_exp after a satisfying generation."
    )
    exploration_decay: float = setting(
        0.9, number(0, 1, above=True), "Multiplies λ_exp after a generation that raised the cost."
    )
    satisfying_ratio: float = setting(
        0.9, number(0, 1), "A generation satisfies if its cost is below this share of the last."
    )
    noise: Numbers | None = setting(
        None,
        numbers(0, above=True),
        "The scale of the exploring torques of `pi2_ddp_reuse`, `importance_pg` and `reinforce`, "
        "N·m. Default: sized to the arm.",
    )
    kl_step: float = setting(
        1.0, number(1e-4, 100), "How far `pi2_ddp_reuse` moves each step's policy, in nats."
    )
    policy: str = setting(
        "knots",
        choice("knots", "linear"),
        "What `importance_pg` and `reinforce` learn: torques at knots in time, or the poster's "
        "constant gains on the distance from the goal.",
    )
    first_gains: Numbers = setting(
        0.0, numbers(), "The gains that a `linear` policy starts with: 2n numbers a motor."
    )
    knots: int = setting(5, integer(2, 20), "The knots of each motor's torque.")
    least_ess: float = setting(
        0.75,
        number(0, 100, above=True),
        "The effective sample size that `importance_pg` keeps, in generations' worth of rollouts.",
    )
    step_size: float = setting(
        1.0,
        number(0, 1000, above=True),
        "The step of `reinforce`, in standard deviations of a rollout's exploration.",
    )
    without: tuple[str, ...] = setting(
        (), parts, "Parts of `pi2_ddp_reuse` or `importance_pg` to leave out, for ablations."
    )
