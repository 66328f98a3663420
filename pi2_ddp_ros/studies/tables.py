"""A study's results as tidy tables."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import bdtr

from ..policy import Array
from ..storage import to_json, write_whole
from .plan import Study
from .running import Runs
from .runs import Run

Row = dict[str, Any]


def median_interval(values: Array) -> tuple[float, float, float]:
    """The median, and the two order statistics that hold it with 95% confidence or more.

    Fewer than six values cannot give that confidence; the interval is then their range.
    """
    ordered, count = np.sort(values), len(values)
    outside = max(0, int((bdtr(np.arange(count), count, 0.5) <= 0.025).sum()) - 1)
    return float(np.median(ordered)), float(ordered[outside]), float(ordered[-1 - outside])


def rollouts_to_target(study: Study, run: Run) -> float:
    """Infinite if the run never got there."""
    assert study.target is not None
    reached = run.curve["best_cost"] <= study.target * (study.optimum or 1)
    return float(run.curve["rollouts"][reached.argmax()]) if reached.any() else np.inf


def summary(study: Study, runs: Runs) -> list[Row]:
    """A row a variant."""
    rows = []
    for name, by_seed in runs.items():
        each = list(by_seed.values())
        costs = np.array([run.curve["best_cost"][-1] for run in each]) / (study.optimum or 1)
        measures = {"cost_ratio" if study.optimum else "cost": costs}
        row: Row = {"variant": name, "seeds": len(each)}
        if study.target is not None:
            needed = np.array([rollouts_to_target(study, run) for run in each])
            measures["rollouts_to_target"], row["reached"] = needed, int(np.isfinite(needed).sum())
        for measure, values in measures.items():
            columns = (f"{measure}_{part}" for part in ("median", "low", "high"))
            row.update(zip(columns, median_interval(values), strict=True))
        counts = sum(run.counts for run in each).tolist()  # type: ignore[union-attr]
        rows.append(row | dict(zip(("rollouts", "guarded", "violations"), counts, strict=True)))
    return rows


def curves(study: Study, runs: Runs) -> list[Row]:
    """A row for each rollout without noise, of each run."""
    rows = []
    settings = dict.fromkeys((key for variant in study.variants for key in variant.changes), "")
    for variant in study.variants:
        values = variant.changes | variant.config.settings()
        head = {"variant": variant.name} | {key: values.get(key, "") for key in settings}
        for seed, run in runs[variant.name].items():
            for point in zip(*(column.tolist() for column in run.curve.values()), strict=True):
                rows.append(head | {"seed": seed} | dict(zip(run.curve, point, strict=True)))
    return rows


def write_csv(path: Path, rows: list[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(column for row in rows for column in row))
    writer.writeheader()
    writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)
    write_whole(path, text.getvalue().encode())


def _cell(value: Any) -> Any:
    if isinstance(value, tuple):
        return to_json(value)
    # A spreadsheet would run such a name as a formula.
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
