"""The `learner.*` settings of the PI² family."""

from dataclasses import dataclass

from ...config.schema import choice, fixed, number, setting, some_of
from ..learner import SamplingSettings
from ..model_free import NoiseSettings

# What `learner.without` can leave out of `pi2_ddp_reuse`, to measure what each part contributes.
PARTS = (
    "reuse",
    "importance_weights",
    "baseline",
    "bootstrapping",
    "trust_region",
    "sized_noise",
    "rejection",
)


@dataclass(frozen=True)
class FamilySettings(SamplingSettings):
    """The symbols of Algorithm 2. Each member fixes those that it does without."""

    beta: float = setting(1e6, number(0, above=True), "β of eq. 12. The paper's value.")
    alpha: float | None = setting(
        None,
        number(0, 1, above=True),
        "α of eq. 36, the share of a generation in the covariance. "
        "Default: the paper's 0.5; 1 for `pi2_cma`; 0.2 for `pi2_ddp_reuse`.",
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
    variant: str = fixed("v1")
    start_spread: float = fixed(0.0)

    def unused(self) -> dict[str, str]:
        if self.exploration != "fixed":
            return {}
        adapting = "exploration_growth", "exploration_decay", "satisfying_ratio"
        return dict.fromkeys(adapting, "learner.exploration is fixed")


@dataclass(frozen=True)
class Pi2DdpSettings(FamilySettings):
    variant: str = setting(
        "v1", choice("v1", "v2"), "Start each rollout alike (v1), or sample its start (v2)."
    )
    start_spread: float = setting(
        1e-3,
        number(0, 0.1, above=True),
        "The first standard deviation of v2's start, rad and rad/s. Our value.",
    )

    def unused(self) -> dict[str, str]:
        found = super().unused()
        if self.variant != "v2":
            found["start_spread"] = "it needs learner.variant v2"
        return found


@dataclass(frozen=True)
class SaDdpSettings(FamilySettings):
    lambda_ls: float = fixed(1.0)


@dataclass(frozen=True)
class Pi2CmaSettings(FamilySettings):
    lambda_rg: float = fixed(FamilySettings.lambda_rg)  # there is no Σ_xx to regularise


@dataclass(frozen=True)
class Pi2Settings(Pi2CmaSettings):
    alpha: float | None = fixed(None)  # nor any covariance to average


@dataclass(frozen=True)
class ReuseSettings(NoiseSettings, FamilySettings):
    kl_step: float = setting(1.0, number(1e-4, 100), "How far each step's policy moves, in nats.")
    without: tuple[str, ...] = setting((), some_of(*PARTS), "Parts to leave out, for ablations.")
    # Its trust region and its sized noise take the place of eq. 38.
    exploration: str = fixed(FamilySettings.exploration)
    lambda_exp: float = fixed(FamilySettings.lambda_exp)
    lambda_rg: float = fixed(FamilySettings.lambda_rg)
    exploration_growth: float = fixed(FamilySettings.exploration_growth)
    satisfying_ratio: float = fixed(FamilySettings.satisfying_ratio)

    def unused(self) -> dict[str, str]:
        found = {}
        if "trust_region" in self.without:
            found["kl_step"] = "learner.without leaves out trust_region"
        else:
            found["beta"] = "the trust region sets the temperature; see learner.kl_step"
        for key, part in ("noise", "sized_noise"), ("exploration_decay", "rejection"):
            if part in self.without:
                found[key] = f"learner.without leaves out {part}"
        return found
