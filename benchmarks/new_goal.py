"""Processor time to read a task on the panda: with its arm built anew, and with it reused."""

import time
import timeit

from pi2_ddp_ros import Config
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.threads import one_thread


def milliseconds(config, changes, arm=None):
    def read():
        Problem.from_config(config.override(changes), arm=arm)

    return 1000 * min(timeit.repeat(read, timer=time.process_time, number=1, repeat=10))


if __name__ == "__main__":
    config = Config.load("panda", {"cost.terminal": None})
    first = Problem.from_config(config)
    q = 0.9 * first.goal[: first.robot.n]
    for name, goal in ("task.goal", q), ("task.tool_goal", first.kinematics.position(q)):
        with one_thread():
            anew, reused = (milliseconds(config, {name: goal}, arm) for arm in (None, first.arm))
        print(f"{name}: {anew:.0f} ms with a new arm, {reused:.0f} ms with the same")
