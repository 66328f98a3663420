"""A server over many goals: python -m benchmarks.serving PART [--goals N]

python: the proving arm's region, from goal to goal. ros: a PUMA's, through the three nodes.
payload: the proving arm, whose payload changes unannounced.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pi2_ddp_ros import Config, Server, learn
from pi2_ddp_ros.skills.experience_file import SERVED
from testbed.proving import skills
from testbed.proving.jobs import Bench, blind, limits_passed, miss

INTERFACES = ("impedance", "torque", "position")
PARTS = 10  # of a run, the first and the last of which are compared
MASSES = (1.6, 1.8, 3.0, 0.0)  # kg, in place of the 1.5 that was learned
LATER_GOALS = 5


def usage(pid):
    """A process's processor time in s, and its resident memory in MB."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system, pages = (int(fields[index]) for index in (11, 12, 21))
    return (user + system) / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGESIZE") / 1e6


def compare_ends(name, goals, serve, cost, folder):
    """`serve(goal)` returns whether it was met, and `cost()` the usage so far."""
    met, rows = 0, []
    for part in np.array_split(goals, PARTS):
        began = cost()[0]
        met += sum(map(serve, part))
        seconds, memory = cost()
        size = (folder / SERVED).stat().st_size
        rows.append(
            f"{1e3 * (seconds - began) / len(part):.0f} ms a goal, {memory:.0f} MB, "
            f"a file of {size / 1e3:.0f} kB"
        )
    print(f"{name}: {met} of {len(goals)} met; at first {rows[0]}; at last {rows[-1]}", flush=True)


class Timed:
    """A plant whose own processor time is added up, so that it can be left out."""

    def __init__(self, plant):
        self.plant, self.seconds = plant, 0.0

    def __getattr__(self, name):
        method = getattr(self.plant, name)

        def timed(*arguments):
            began = time.process_time()
            state = method(*arguments)
            self.seconds += time.process_time() - began
            return state

        return timed


def through_python(interface, count):
    bench = Bench()
    arm, task = bench.arm(interface), skills.region_task(bench)
    folder, plant = bench.learn(arm, task).folder, Timed(blind(arm))
    server = Server(folder, plant=plant)
    server.refresh()

    def serve(goal):
        server.move(tool_goal=goal)
        met = miss(arm, goal) <= task["tolerance"] and not limits_passed(arm)
        arm.logs[:] = [[]]  # or the plant's memory would grow
        return met

    def cost():
        seconds, memory = usage(os.getpid())
        return seconds - plant.seconds, memory

    goals = skills.goals_in(task, np.random.default_rng(0), count)
    compare_ends(interface, goals, serve, cost, folder)


def python(count):
    for interface in INTERFACES[:2]:
        through_python(interface, count)


def ros(count):
    """The time and the memory are the server node's."""
    from geometry_msgs.msg import Point, Pose, PoseStamped

    from testbed.standin import processes
    from testbed.standin.cell import Cell

    patient = {"control.node_timeout": 30, "control.startup_timeout": 60}
    config = Config.load("puma_reach", {"task.goal_region": [0.05, 0.05, 0.05]})
    with TemporaryDirectory() as home, processes.Bench(home) as bench:
        learn(config, out=bench.out)
        bench.write(config.override(patient))
        cell = Cell()
        operator = bench.operator(cell.join)
        server, *_ = (
            bench.node(name, result=bench.out) for name in ("server", "controller", "simulator")
        )
        operator.reach("holding")

        def serve(goal):
            position = Point(**dict(zip("xyz", goal.tolist(), strict=True)))
            return cell.outcome(PoseStamped(pose=Pose(position=position))).name == "succeeded"

        # The server takes no goal until it has heard from the controller.
        processes.wait_for(lambda: serve(np.array(config.task.tool_goal)), "a first goal")
        goals = skills.goals_in(vars(config.task), np.random.default_rng(0), count)
        compare_ends("over ROS", goals, serve, lambda: usage(server.pid), bench.out)


def payload(_):
    bench = Bench()
    task = skills.region_task(bench)
    first, *goals = skills.goals_in(task, np.random.default_rng(0), 2 + LATER_GOALS)
    for interface in INTERFACES:
        result = bench.learn(bench.arm(interface), task).result
        for mass in MASSES:
            arm = bench.arm(interface, skills.Gripping)
            arm.close()
            server = Server(result, plant=blind(arm))
            server.move(tool_goal=first)
            arm.carry(mass)
            (served, at_once), *later = [(server.move(tool_goal=g), miss(arm, g)) for g in goals]
            noticed = "aborted" if served.fault else f"noticed {served.payload_change:+.2f} kg"
            print(
                f"{interface}, {mass - bench.flaws.payload:+.1f} kg: {1e3 * at_once:.1f} mm off, "
                f"{noticed}; then at most {1e3 * max(error for _, error in later):.2f} mm; "
                f"{limits_passed(arm)} past a limit",
                flush=True,
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (python, ros, payload)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--goals", type=int, default=400)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.goals)
