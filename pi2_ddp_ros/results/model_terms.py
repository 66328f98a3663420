"""The terms of a model that are worth telling a user."""

from ..model import ArmModel

LEAST_SHARE = 0.01  # of a joint's torque; a smaller term mostly fits noise or discretisation


def notable_terms(model: ArmModel) -> dict[str, float]:
    """Each feature's largest share of a joint's torque, by its name, with the largest first."""
    shares: dict[str, float] = {}
    for term in sorted(model.terms, key=lambda term: term.share, reverse=True):
        if term.share >= LEAST_SHARE:
            shares.setdefault(term.feature.name, term.share)
    return shares
