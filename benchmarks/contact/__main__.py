"""python -m benchmarks.contact {targets,unseen,ablation} [JOB]... [--count N] [--replays N]"""

import argparse

import numpy as np

from testbed.proving.contact import JOBS
from testbed.proving.jobs import REPLAYS, Bench

from . import ablation, unseen

HEADING = (
    "| job | met | rollouts | N | of the peer's | peak, of the limit | a limit passed "
    "| pace refused | said reached | falsely |"
)


def attempt(label, job, bench, **arguments):
    figures = JOBS[job](bench, **arguments)
    print(f"{label}: {'met' if figures.met else 'MISSED'}: {figures}", flush=True)
    return figures


def summarise(label, runs):
    def spread(values, form):
        if not values:
            return ""
        least, middle, most = (format(each, form) for each in np.percentile(values, [0, 50, 100]))
        return f"{middle} ({least} to {most})"

    ran = [run for run in runs if run.replays]
    print(
        f"| {label} | {sum(run.met for run in runs)} of {len(runs)} "
        f"| {spread([run.rollouts for run in runs], 'g')} "
        f"| {spread([run.force for run in ran], '.2f')} "
        f"| {spread([run.force / run.peers_force for run in ran if run.peers_force], '.0%')} "
        f"| {spread([run.peak_share for run in runs], '.0%')} "
        f"| {sum(not run.safe for run in runs)} "
        f"| {sum(bool(run.advised_duration) for run in runs)} "
        f"| {sum(run.said for run in runs)} | {sum(not run.truthful for run in runs)} |",
        flush=True,
    )


def targets(jobs, numbers, replays):
    return {
        job: [attempt(f"{job} {k}", job, Bench(seed=k), replays=replays) for k in numbers]
        for job in jobs
    }


def unseen_scenes(jobs, numbers, replays):
    groups = {}
    for number in numbers:
        job, arm, bench, scene = unseen.draw(number)
        if job not in jobs:
            continue
        group = f"{job}, {'no sensor' if scene['noise'] is None else 'sensor'}"
        figures = attempt(f"{number} {arm} {group}", job, bench, replays=replays, **scene)
        groups.setdefault(group, []).append(figures)
        if job == "peg" and figures.advised_duration:
            scene["duration"], group = figures.advised_duration, "peg, with the advised duration"
            figures = attempt(f"{number} {arm} {group}", job, bench, replays=replays, **scene)
            groups.setdefault(group, []).append(figures)
    return dict(sorted(groups.items()))


def ablated(jobs, numbers, replays):
    groups = {}
    for job in jobs:
        for name in ablation.LEARNERS:
            with ablation.using(name):
                groups[f"{job}, {name}"] = [
                    attempt(f"{job} {k}, {name}", job, Bench(seed=k), replays=replays)
                    for k in numbers
                ]
    return groups


PARTS = {"targets": (targets, 10), "unseen": (unseen_scenes, 30), "ablation": (ablated, 5)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--replays", type=int, default=REPLAYS)
    parser.add_argument("--count", type=int)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    part, count = PARTS[options.part]
    numbers = range(options.first, options.first + (options.count or count))
    groups = part(options.jobs, numbers, options.replays)
    print(HEADING)
    for label, runs in groups.items():
        summarise(label, runs)
