"""Run these parts, or all: rollouts, exported, long_log and, given their folder, real_logs."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.rollouts.__main__ import show

from . import exported, real_logs, rollouts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["rollouts", "exported", "long_log", "real_logs"]
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="with a folder for each robot")
    arguments = parser.parse_args()
    if "rollouts" in arguments.parts:
        header = "arm", "flaws", *(f"after {count}" for count in rollouts.COUNTS), "new move"
        show(
            (*header, "deviations", "payload's error, kg", "fit, s", "refuted"),
            rollouts.rows(arguments.seeds),
        )
    if "exported" in arguments.parts:
        header = "arm", "from", "Pinocchio", "MuJoCo", "with rotors", "payload, kg", "last link, kg"
        show(header, exported.rows(arguments.seeds))
    if "long_log" in arguments.parts:
        print(f"\n10 minutes at 1 kHz: {exported.long_log_seconds():.1f} s")
    if "real_logs" in arguments.parts and arguments.logs:
        header = "split", "model, %", "least squares, %", "ratio", "deviations"
        show(header, real_logs.rows(arguments.logs))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
