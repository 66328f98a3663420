"""How long an update takes, and how that grows with the horizon and the rollouts so far."""

import time
import tracemalloc

import numpy as np

from pi2_ddp_ros import Config
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.session import Session
from testbed.proving import jobs


def updates(config, rollouts):
    """The CPU seconds of each ask and tell, going on past convergence."""
    session = Session(config, simulated=True)
    learner, plant, seconds = session.learner, Simulator(session.problem.robot, config), []
    for number in range(rollouts):
        began = time.process_time()
        trials = learner.ask(rollouts)
        asking = time.process_time() - began
        done = execute(session.problem, plant, trials, number)
        began = time.process_time()
        learner.tell(trials, done)
        seconds.append(asking + time.process_time() - began)
    return np.array(seconds)


def pauses_on_the_proving_arm(seeds=5):
    """The CPU seconds from a rollout's last step to the next reset, where the learner replans."""
    seconds = []

    class Timed(jobs.Arm):
        stepped = None

        def reset(self, state):
            if self.stepped:
                seconds.append(time.process_time() - self.stepped)
            return super().reset(state)

        def step(self, torque):
            state = super().step(torque)
            self.stepped = time.process_time()
            return state

    for seed in range(seeds):
        bench, before = jobs.Bench(seed=seed), len(seconds)
        start, goal = bench.posture(-0.05, -0.3, -0.1), bench.place(0, 0.25, 0.15)
        task = jobs.pose_task(bench, start, goal, 1e-3, 0.9)
        replays = bench.learn(bench.arm("torque", Timed), task).result.replays
        del seconds[max(before, len(seconds) - max(replays - 1, 0)) :]  # these need no plan
    return np.array(seconds)


def peak_megabytes(config, rollouts):
    tracemalloc.start()
    updates(config, rollouts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def rows():
    def stretched(steps):
        return Config.load("puma6", {"task.steps": steps, "task.dt": 1 / steps})

    runs = [(name, Config.load(name), 3) for name in ("paper", "friction", "ur5", "panda")]
    runs += [(f"puma6, {steps} steps", stretched(steps), 3) for steps in (100, 300, 1000)]
    runs += [(f"noisy, {count} rollouts", Config.load("noisy"), count) for count in (20, 100)]
    for name, config, rollouts in runs:
        seconds = updates(config, rollouts)
        peak = peak_megabytes(config, rollouts)
        yield name, f"{np.median(seconds):.2f}", f"{seconds.max():.2f}", f"{peak:.0f}"
    seconds = pauses_on_the_proving_arm()
    yield "the proving arm", f"{np.median(seconds):.2f}", f"{seconds.max():.2f}", ""
