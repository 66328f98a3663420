"""`pi2-ddp study`: a grid of settings by seeds, as tables and plots."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..config.loading import parse_assignment
from ..errors import ConfigError, SessionError
from ..interrupts import ending_as_ctrl_c
from ..results.progress import say
from ..share import bundled
from ..studies import Study, run_study, tables
from ..studies.running import Runs


def add_arguments(parser: ArgumentParser) -> None:
    studies = ", ".join(bundled("config/studies", ".yaml"))
    add = parser.add_argument
    add("study", nargs="?", help=f"a study file or a bundled name ({studies})")
    add("--config", help="the task: a parameter file or a bundled name (paper)")
    listed: dict[str, Any] = {"action": "append", "default": []}
    add("--grid", metavar="NAME=[A,B]", help="try each of these values of a setting", **listed)
    add("--set", metavar="NAME=VALUE", help="override a setting in every variant", **listed)
    add("--seeds", type=int, metavar="N", help="runs of each variant (10)")
    add("--out", type=Path, metavar="DIR", help="where to save, or go on (results/study-NAME)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=int, metavar="N", help="processes to use (one a core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def run(arguments: Namespace) -> None:
    if arguments.jobs is not None and not 1 <= arguments.jobs <= 1024:
        raise ConfigError(f"--jobs: expected a number from 1 to 1024, found {arguments.jobs}")
    study = _study(arguments)
    out = arguments.out or Path("results", f"study-{study.name}")
    say(f"Running {len(study.variants)} variants × {study.seeds} seeds into {out}")
    try:
        with ending_as_ctrl_c():
            runs = _run(study, out, arguments)
            _write(study, runs, out)
    except KeyboardInterrupt:
        say("The finished runs are saved. Give the same command to go on.")
        raise
    except OSError as error:
        raise SessionError(f"cannot write to {out}: {error}") from None


def _study(arguments: Namespace) -> Study:
    given = {key: getattr(arguments, key) for key in ("config", "seeds")}
    overrides = {key: value for key, value in given.items() if value is not None}
    if arguments.config and Path(arguments.config).is_file():
        overrides["config"] = str(Path(arguments.config).absolute())
    for option in ("set", "grid"):
        for name, value in map(parse_assignment, getattr(arguments, option)):
            overrides[f"{option}.{name}"] = value
    if arguments.study:
        return Study.load(arguments.study, overrides)
    if not (arguments.grid or arguments.config):
        studies = ", ".join(bundled("config/studies", ".yaml"))
        raise ConfigError(f"expected --grid, --config, a study file, or one of {studies}")
    return Study.from_settings(overrides, Path("grid"))


def _run(study: Study, out: Path, arguments: Namespace) -> Runs:
    on_screen, total = sys.stdout.isatty(), len(study.variants) * study.seeds
    with tqdm(total=total, unit="run", file=sys.stdout, leave=False, disable=not on_screen) as bar:

        def show(done: int, total: int) -> None:
            if on_screen:
                bar.update(done - bar.n)
                bar.refresh()
            else:
                say(f"{done}/{total} runs")

        return run_study(study, out, arguments.jobs, arguments.scheduler, show)


def _write(study: Study, runs: Runs, out: Path) -> None:
    from ..studies.figures import draw

    summary = tables.summary(study, runs)
    tables.write_csv(out / "curves.csv", tables.curves(study, runs))
    tables.write_csv(out / "summary.csv", summary)
    for figure in study.figures:
        draw(study, figure, runs, out / f"{figure.name}.png")
    say("Medians, with 95% intervals:" if study.seeds > 5 else "Medians, with ranges:")
    width = max(map(len, runs))
    for row in summary:
        cost = _interval(row, "cost_ratio") + " × J*" if study.optimum else _interval(row, "cost")
        line = f"  {row['variant']:{width}}  cost {cost}"
        if study.target is not None:
            line += f"; {row['reached']}/{row['seeds']} reach {study.target:g}"
            if row["reached"]:
                needed = _interval(row, "rollouts_to_target", ".0f").replace("inf", "never")
                line += f", in {needed} rollouts"
        say(line)
    plots = ", ".join(f"{figure.name}.png" for figure in study.figures)
    say(f"Saved in {out}: summary.csv, curves.csv, {plots}")


def _interval(row: dict[str, Any], measure: str, style: str = ".4g") -> str:
    median, low, high = (row[f"{measure}_{part}"] for part in ("median", "low", "high"))
    return f"{median:{style}} ({low:{style}} to {high:{style}})"
