"""How often "Goal reached" is true, by Monte Carlo:  python -m benchmarks.verdicts [COUNT]

Each draw is a policy whose error is a bias plus scatter along 1 to 7 axes, in tolerances. It is
replayed as a session would replay it. A verdict is true if 18 of 20 further replays are within.
"""

import sys

import numpy as np
from scipy.stats import binom

from pi2_ddp_ros.policy import Policy, Rollouts
from pi2_ddp_ros.problem import Miss
from pi2_ddp_ros.results.candidate import Candidate, Run

# The range of the bias, that of the scatter's rms (drawn log-uniformly), the degrees of freedom
# of Student's t for its tails, and of how many equal policies the luckiest is picked.
POPULATIONS = {
    "any bias, scatter 0.03 to 2": ((0, 1), (0.03, 2), 1000, 1),
    "the same, luckiest of 3": ((0, 1), (0.03, 2), 1000, 3),
    "the same, luckiest of 30": ((0, 1), (0.03, 2), 1000, 30),
    "the same, heavy tails": ((0, 1), (0.03, 2), 4, 1),
    "no bias, scatter 0.1 to 2": ((0, 0), (0.1, 2), 1000, 1),
    "far inside: 0.03 to 0.2": ((0, 0.1), (0.03, 0.2), 1000, 1),
    "borderline only: 0.4 to 1": ((0, 0.3), (0.4, 1), 1000, 1),
}
NOTHING = np.zeros(0)


def errors_of_a_policy(random, biases, scatters, freedom):
    axes, scatter = random.choice([1, 2, 3, 7]), np.exp(random.uniform(*np.log(scatters)))
    tails = np.sqrt((freedom - 2) / random.chisquare(freedom, (4000, 1)))
    vectors = scatter / np.sqrt(axes) * tails * random.standard_normal((4000, axes))
    vectors[:, 0] += random.uniform(*biases)
    return np.linalg.norm(vectors, axis=1)


def judged(errors):
    """The candidate once replays with these errors have confirmed or refuted it."""
    runs = ()
    for number, error in enumerate(errors, 1):
        runs += (Run(number, 0.0, [Miss("error", error, "", 1.0)], False, False),)
        candidate = Candidate(Policy(*[NOTHING] * 3), Rollouts(*[NOTHING] * 7), runs, False)
        if not candidate.promising:
            break
    return candidate


def measure(count, biases, scatters, freedom, rivals):
    random, rows = np.random.default_rng(0), []
    for _ in range(count):
        errors = errors_of_a_policy(random, biases, scatters, freedom)
        first, chance = errors[-rivals:].min(), np.mean(errors <= 1)
        candidate = judged([first, *errors[:20]])
        rows.append((first <= 1, candidate.confirmed, len(candidate.runs) - 1, chance))
    met_once, confirmed, replays, chances = map(np.array, zip(*rows, strict=True))
    true = binom.sf(17, 20, chances)
    return (
        f"{true[met_once].mean():.1%}",
        f"{true[confirmed].mean():.1%}",
        f"{confirmed[chances >= 0.99].mean():.1%}",
        f"{replays[confirmed].mean():.1f}",
    )


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 4000
    print("| policies | true, by one rollout | true, confirmed | good ones confirmed | replays |")
    print("| --- | --- | --- | --- | --- |")
    for name, population in POPULATIONS.items():
        print(f"| {name} | {' | '.join(measure(draws, *population))} |", flush=True)
