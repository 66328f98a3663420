"""A study's plots."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure as Canvas

from ..costs.balance import Region
from ..policy import Array
from ..problem import Problem
from ..storage import write_whole
from .plan import Figure, Study
from .running import Runs
from .runs import Run

LABELS = {
    "cost": "cost of the newest policy",
    "best_cost": "cost of the best policy so far",
    "kept_cost": "cost of the policy kept",
    "lambda_exp": "λ_exp",
}
SNAPSHOTS = 6


def draw(study: Study, figure: Figure, runs: Runs, path: Path) -> None:
    chosen = {name: list(runs[name].values()) for name in figure.variants or runs}
    with rc_context({"axes.formatter.use_mathtext": False}):
        canvas = Canvas(figsize=(9, 4), layout="constrained")
        canvas.suptitle(_literal(figure.title))
        if figure.kind in ("curves", "halves"):
            _curves(canvas, study, figure, chosen)
        else:
            config = next(v.config for v in study.variants if v.name == next(iter(chosen)))
            painter = {"poses": _poses, "snapshots": _snapshots, "motion": _motion}[figure.kind]
            painter(canvas, Problem.from_config(config), chosen)
        canvas.savefig(content := io.BytesIO(), format="png", dpi=90)
    write_whole(path, content.getvalue())


def _curves(canvas: Canvas, study: Study, figure: Figure, runs: dict[str, list[Run]]) -> None:
    """Medians with quartiles, or the means of the better and of the worse half of the seeds."""
    halves, is_cost = figure.kind == "halves", figure.y.endswith("cost")
    panels = canvas.subplots(1, 1 + halves, sharey=True, squeeze=False)[0]
    unit = study.optimum if is_cost else None
    end = max(run.curve["rollouts"][-1] for each in runs.values() for run in each)
    lines = {}
    for name, each in runs.items():
        if figure.y not in each[0].curve:
            continue
        x = np.unique(np.concatenate([[end], *(run.curve["rollouts"] for run in each)]))
        ranked = sorted(each, key=lambda run: run.curve["best_cost"][-1])
        y = np.array([_held(run, figure.y, x) for run in ranked]) / (unit or 1)
        if halves:
            half = max(1, len(y) // 2)
            for panel, part, word in zip(
                panels, (y[:half], y[-half:]), ("best", "worst"), strict=True
            ):
                (lines[name],) = panel.plot(x, part.mean(axis=0), linewidth=1.2)
                panel.set_title(f"mean of the {half} {word} runs", fontsize=10)
        else:
            low, median, high = np.percentile(y, [25, 50, 75], axis=0)
            (lines[name],) = panels[0].plot(x, median, linewidth=1.2)
            panels[0].fill_between(x, low, high, color=lines[name].get_color(), alpha=0.15, lw=0)
            panels[0].set_title(f"median and quartiles of {len(y)} runs", fontsize=10)
    low, high = panels[0].dataLim.intervaly
    for panel in panels:
        if 0 < 20 * low < high:
            panel.set_yscale("log")
            panel.yaxis.set_major_formatter("{x:g}")
        if is_cost and study.target is not None:
            panel.axhline(study.target, color="grey", linestyle=":", linewidth=1)
        panel.set_xlabel("rollouts")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel(_literal(LABELS.get(figure.y, figure.y)) + (" / J*" if unit else ""))
    _legend(panels[-1], lines)


def _legend(panel: Any, lines: dict[str, Any]) -> None:
    """To the right of a panel. A figure's own legend gets room only from matplotlib 3.7 on."""
    labels = list(map(_literal, lines))
    panel.legend(lines.values(), labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _literal(text: str) -> str:
    """A user's text, which matplotlib would read as a formula between two dollar signs."""
    return text.replace("$", r"\$")


def _held(run: Run, column: str, rollouts: Array) -> Array:
    """The column's latest value at each count of rollouts; NaN before there is one."""
    values = np.r_[np.nan, run.curve[column]]
    return values[np.searchsorted(run.curve["rollouts"], rollouts, side="right")]


def _typical(runs: list[Run]) -> Run:
    """The run with the median final cost."""
    return sorted(runs, key=lambda run: run.curve["best_cost"][-1])[(len(runs) - 1) // 2]


def _poses(canvas: Canvas, problem: Problem, runs: dict[str, list[Run]]) -> None:
    _arms(canvas, problem, {"start": problem.start, "goal": problem.goal}, None)


def _snapshots(canvas: Canvas, problem: Problem, runs: dict[str, list[Run]]) -> None:
    x = _typical(next(iter(runs.values()))).best_motion
    steps = np.linspace(0, len(x) - 1, SNAPSHOTS).round().astype(int)
    canvas.set_figheight(2.4)
    _arms(canvas, problem, {f"{j * problem.dt:.2f} s": x[j] for j in steps}, x)


def _arms(canvas: Canvas, problem: Problem, states: dict[str, Array], motion: Array | None) -> None:
    """Each state as a stick figure from the base to the tool, with the goal and the tool's path."""
    kinematics, n = problem.kinematics, problem.robot.n
    q = np.array(list(states.values()))[:, :n]
    joints = kinematics.bodies(q)[..., :3, 3][:, [kinematics.base, *problem.robot.to_model]]
    sticks = np.concatenate([joints, kinematics.position(q)[:, None]], axis=1)
    low, high = sticks.min(axis=(0, 1)), sticks.max(axis=(0, 1))
    box = (low + high)[:, None] / 2 + 0.55 * (high - low).max() * np.array([-1, 1])
    for i, (title, stick) in enumerate(zip(states, sticks, strict=True)):
        panel: Any = canvas.add_subplot(1, len(states), i + 1, projection="3d")
        panel.plot(*stick[:, :2].T, box[2, 0], color="0.8", linewidth=3)  # its shadow
        panel.plot(*stick.T, "o-", linewidth=4, markersize=5, markerfacecolor="white")
        panel.plot(*kinematics.position(problem.goal[:n]), "x", color="C3")
        panel.set(title=title, xlim=box[0], ylim=box[1], zlim=box[2])
        panel.set_box_aspect((1, 1, 1), zoom=1 if motion is not None else 0.85)
        panel.view_init(elev=20, azim=-70)
        if motion is None:
            for axis, name in zip((panel.xaxis, panel.yaxis, panel.zaxis), "xyz", strict=True):
                axis.set_label_text(f"{name}, m")
                axis.labelpad = 12
            panel.locator_params(nbins=4)
        else:
            panel.plot(*kinematics.position(motion[:, :n]).T, color="C1", linewidth=1)
            panel.set(xticks=[], yticks=[], zticks=[])


def _motion(canvas: Canvas, problem: Problem, runs: dict[str, list[Run]]) -> None:
    """Each joint over time, under the first policy and under each variant's typical result."""
    motions = {"first policy": next(iter(runs.values()))[0].first_motion}
    motions |= {name: _typical(each).best_motion for name, each in runs.items()}
    regions = [term for term in problem.cost.total.parts() if isinstance(term, Region)]
    panels = canvas.subplots(problem.robot.n, sharex=True, squeeze=False)[:, 0]
    for i, panel in enumerate(panels):
        lines = [panel.plot(problem.dt * np.arange(len(x)), x[:, i])[0] for x in motions.values()]
        for edge in (sign * region.target[i] for region in regions for sign in (-1, 1)):
            panel.axhline(edge, color="black", linewidth=0.7)
        panel.set_ylabel(_literal(f"{problem.robot.joint_names[i]}, {problem.kinematics.units[i]}"))
    panels[-1].set_xlabel("time, s")
    _legend(panels[0], dict(zip(motions, lines, strict=True)))
