"""Kill sessions at random moments, resume them, and compare with unbroken ones.

python -m benchmarks.kills [--kills 50] [--ros]
"""

import argparse
import json
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pi2_ddp_ros import load_policy
from pi2_ddp_ros.learners import LEARNERS

COMMAND = [sys.executable, "-c", "from pi2_ddp_ros.cli import command; command()"]


def start(folder, words):
    """Start a session, and return once it has opened its journal."""
    process = subprocess.Popen([*COMMAND, *words, str(folder)], stdout=subprocess.DEVNULL)
    while not (folder / "journal.bin").exists() and process.poll() is None:
        time.sleep(0.001)
    return process


def outcome(folder):
    summary = json.loads((folder / "summary.json").read_text())
    arrays = [array.tobytes() for array in load_policy(folder).policy.arrays().values()]
    return arrays, summary["cost"], summary["rollouts"], summary["stop_reason"]


def survive(algorithm, kills, ros, scratch, chance):
    """Return how many of the killed sessions ended exactly as the unbroken one."""
    words = ["learn", "noisy", "--set", f"learner.algorithm={algorithm}"]
    if algorithm not in ("pi2_ddp_memory", "ddp"):
        words += ["--set", "learner.max_rollouts=200"]
    words += [] if ros else ["--no-ros"]
    unbroken = start(scratch / "unbroken", [*words, "--out"])
    began = time.monotonic()
    assert unbroken.wait() == 0
    duration, expected = time.monotonic() - began, outcome(scratch / "unbroken")
    same = 0
    for attempt in range(10 * kills):
        folder = scratch / str(attempt)
        process = start(folder, [*words, "--out"])
        time.sleep(chance.uniform(0, duration))
        process.kill()
        process.wait()
        if (folder / "report.html").exists():
            continue  # it had finished
        resumed = start(folder, [*words, "--resume"])
        same += resumed.wait() == 0 and outcome(folder) == expected
        if (kills := kills - 1) == 0:
            break
    return same


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--ros", action="store_true", help="run the sessions over ROS")
    arguments, chance, total = parser.parse_args(), random.Random(0), 0
    for index, algorithm in enumerate(list(LEARNERS)[: arguments.kills]):
        kills = len(range(index, arguments.kills, len(LEARNERS)))
        with TemporaryDirectory() as scratch:
            same = survive(algorithm, kills, arguments.ros, Path(scratch), chance)
        print(
            f"{algorithm:15} {same} of {kills} resumed to the same policy, bit for bit", flush=True
        )
        total += same
    print(f"{'all':15} {total} of {arguments.kills}")
    return total != arguments.kills


if __name__ == "__main__":
    sys.exit(main())
