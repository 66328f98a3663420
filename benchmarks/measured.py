"""Rollouts to 1.1 times the optimum, from total costs alone: python -m benchmarks.measured."""

from testbed.scores import OPTIMUM, learn_from_scores

if __name__ == "__main__":
    for seed in range(5):
        result = learn_from_scores(seed, 1.1)
        print(f"seed {seed}: {result.cost / OPTIMUM:.3f} J* after {result.rollouts}", flush=True)
