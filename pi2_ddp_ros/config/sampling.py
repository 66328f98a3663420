"""The `learner.*` settings of the model-free algorithms."""

from dataclasses import dataclass

from .schema import choice, integer, number, setting


@dataclass(frozen=True)
class SamplingSettings:
    samples: int = setting(15, integer(2, 10_000), "K, the exploring rollouts of a generation.")
    beta: float = setting(1e6, number(0, above=True), "β of eq. 12. The paper's value.")
    alpha: float | None = setting(
        None,
        number(0, 1, above=True),
        "α of eq. 36, the share of a generation in the covariance. "
        "Default: the paper's, 0.5, and 1 for `pi2_cma`.",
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
    lambda_exp: float = setting(10.0, number(0, 1e12), "The first λ_exp of eq. 37. Our value.")
    lambda_ls: float = setting(
        1.0, number(0, 10, above=True), "λ_ls, which scales the feedforward step. Our value."
    )
    lambda_rg: float = setting(
        1.0,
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
