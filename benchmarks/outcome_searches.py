"""The searches for settings beside their peers, without an arm.

python -m benchmarks.outcome_searches [--problems N]    # the peer needs cma

The arm does just what it is asked, so this measures the search alone. Settings are in steps.
"""

import argparse
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import ortho_group

from pi2_ddp_ros.adjustment import Attained
from pi2_ddp_ros.learners.aiming.least_score import LeastScore
from pi2_ddp_ros.learners.aiming.to_target import ToTarget

TEMPERATURE = 10.0  # h of the paper's eq. 12, as PI² usually has it


def at(settings):
    return Attained(np.array(settings, float), np.empty(0))


@dataclass
class Landscape:
    """`truth` gives the outcome of settings without noise. For a vector, the tolerance is 1."""

    truth: object
    size: int
    noise: float
    axes: np.ndarray | None = None  # None for a score

    def loss(self, settings):
        value = self.truth(settings)
        return float(value[0] if self.axes is None else np.linalg.norm(value))


def throw(random, turned=False):
    """A ball with drag. If `turned`, the tape measure's axes are not the base's."""
    height, drag, grip = random.uniform(0.2, 1.2), random.uniform(0, 0.4), random.uniform(0.8, 1)
    heading, speed = random.uniform(-np.pi, np.pi), random.uniform(0.5, 2.5)
    guess = np.r_[speed * np.cos(heading), speed * np.sin(heading), random.uniform(0, 2)]
    frame = ortho_group.rvs(2, random_state=random) if turned else np.eye(2)

    def landing(settings):
        velocity = grip * (guess + 0.1 * settings)
        time = (velocity[2] + np.sqrt(velocity[2] ** 2 + 2 * 9.81 * height)) / 9.81
        slowing = drag * np.linalg.norm(velocity) * time + 1e-9
        return frame @ velocity[:2] * time * np.log1p(slowing) / slowing / 0.01

    target = landing(2 * random.standard_normal(3))
    return Landscape(lambda s: landing(s) - target, 3, 0.2, np.eye(2, 3)[None])


def curved(random, rough=False):
    """Any slopes, and curvature. A `rough` one also has ripples as large as the tolerance."""
    d = random.integers(1, 4)
    p = d + random.integers(0, 3)
    slopes = random.uniform(1.5, 8) * random.standard_normal((d, p)) / np.sqrt(p)
    bends, waves = 0.02 * random.standard_normal((d, p, p)), 2 * random.standard_normal((d, p))

    def outcome(settings):
        bent = np.abs(slopes).mean() * (bends @ settings @ settings)
        return slopes @ settings + bent + rough * np.sin(waves @ settings)

    target = outcome(2 * random.standard_normal(p))
    return Landscape(lambda s: outcome(s) - target, p, 0.15, np.empty((0, d, p)))


def score(random, shape, noise):
    """It is 1 at the first guess, and 0 at its least."""
    p = random.integers(1, 5)
    best, turn = 2.5 * random.standard_normal(p), np.linalg.qr(random.standard_normal((p, p)))[0]
    stretch = random.uniform(0.4, 1, p)[:, None] * turn
    first = np.linalg.norm(stretch @ best)
    return Landscape(
        lambda s: np.array([shape(np.linalg.norm(stretch @ (s - best)) / first)]), p, noise
    )


# Each with its number of rollouts.
LANDSCAPES = {
    "vector: a throw": (throw, 5),
    "vector: a throw, axes turned": (partial(throw, turned=True), 5),
    "vector: curved": (curved, 7),
    "vector: rough": (partial(curved, rough=True), 10),
    "score: a bowl, 2% noise": (partial(score, shape=np.square, noise=0.02), 20),
    "score: a bowl, 20% noise": (partial(score, shape=np.square, noise=0.2), 20),
    "score: a cone, 5% noise": (partial(score, shape=abs, noise=0.05), 20),
    "score: terraces, 5% noise": (partial(score, shape=lambda r: round(5 * r) / 5, noise=0.05), 20),
}


def weighted_mean(points, costs):
    """The reward-weighted mean, with the weights of the paper's eq. 12."""
    weights = np.exp(-TEMPERATURE * (costs - costs.min()) / max(np.ptp(costs), 1e-12))
    return weights @ points / weights.sum()


def fitted(landscape, measure, rollouts, random, spread=0.0):
    """The package's search. Noise of some `spread` brings in PI² on what the model leaves."""
    p, is_score = landscape.size, landscape.axes is None
    search = LeastScore(p, random)
    if not is_score:
        search = ToTarget(np.zeros(landscape.axes.shape[1]), 1.0, landscape.axes)

    def update(here, exploring):
        proposed = search.propose(at(here), [], exploring=exploring)
        if not spread or len(search.tried) <= p + 1:
            return proposed
        # As Chebotar and others do: the model's step, and then PI²'s on the residual costs.
        points, outcomes = np.array([e.settings for e in search.tried]), np.array(search.outcomes)
        model = search.model(at(here))
        if is_score:
            residuals = outcomes[:, 0] - model.predict(points - here)[0]
        else:
            expected = np.array([model.error_after(point - here) for point in points])
            residuals = np.sum(outcomes**2 - expected**2, axis=1)
        noises = np.array(draws[-len(points) :])
        return proposed + weighted_mean(noises, residuals) - noises.mean(axis=0)

    aim, draws = np.zeros(p), []
    for _ in range(rollouts):
        draws.append(spread * random.standard_normal(p))
        search.observe(at(aim + draws[-1]), measure(aim + draws[-1]))
        aim = update(aim, exploring=len(draws) < rollouts)
    return aim


def reward_weighted(landscape, measure, rollouts, random):
    """PI² on the settings alone, over the best of all rollouts so far, with a shrinking spread."""
    p = landscape.size
    points, costs, mean, spread = [], [], np.zeros(p), 2.0
    for _ in range(rollouts):
        points.append(mean + spread * random.standard_normal(p))
        costs.append(cost_of(measure(points[-1]), landscape))
        elite = np.argsort(costs)[: 2 * p + 3]
        mean = weighted_mean(np.array(points)[elite], np.array(costs)[elite])
        spread *= 1 - 0.15 / p
    return mean


def cma_es(landscape, measure, rollouts, random):
    import cma

    p = landscape.size
    size = max(p, 2)  # it needs two dimensions, so one may be idle
    options = {"verbose": -9, "seed": 1 + random.integers(10**6), "popsize": 4 + int(p > 2)}
    strategy = cma.CMAEvolutionStrategy(np.zeros(size), 2.0, options)
    for _ in range(rollouts // strategy.popsize):
        points = strategy.ask()
        strategy.tell(points, [cost_of(measure(point[:p]), landscape) for point in points])
    return strategy.mean[:p]


def cost_of(outcome, landscape):
    return float(outcome[0] if landscape.axes is None else np.linalg.norm(outcome))


METHODS = {
    "fitted model": fitted,
    "and PI², 0.05 steps": partial(fitted, spread=0.05),
    "and PI², 0.3 steps": partial(fitted, spread=0.3),
    "PI² alone": reward_weighted,
    "CMA-ES": cma_es,
}


def losses(make, method, rollouts, seeds):
    """What is truly left at the settings that the method ends with."""
    for seed in seeds:
        random = np.random.default_rng(seed)
        landscape = make(random)

        def measure(settings, landscape=landscape, random=random):
            value = landscape.truth(settings)
            return value + landscape.noise * random.standard_normal(len(value))

        yield landscape.loss(method(landscape, measure, rollouts, random))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=20)
    parser.add_argument("--first", type=int, default=1000, help="lower seeds served development")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.problems)
    print(
        "| outcome | rollouts |", " | ".join(METHODS), "|\n" + "| --- " * (2 + len(METHODS)) + "|"
    )
    for name, (make, rollouts) in LANDSCAPES.items():
        left = (list(losses(make, method, rollouts, seeds)) for method in METHODS.values())
        cells = ("{:.2g} / {:.2g}".format(*np.percentile(each, [50, 90])) for each in left)
        print(f"| {name} | {rollouts} |", " | ".join(cells), "|", flush=True)
