"""`pi2-ddp study`."""

import csv

import numpy as np
import pytest

from pi2_ddp_ros import Config, ConfigError, learn
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.share import bundled
from pi2_ddp_ros.studies import Study, run_study, running
from pi2_ddp_ros.studies.runs import run_together
from pi2_ddp_ros.studies.tables import median_interval

SMALL = """
config: paper_model_free
seeds: 3
optimum: 505269.94
target: 4.4e3
set: {learner.max_rollouts: 33}
variants:
  - {name: "=$plain$", learner.algorithm: pi2}
  - {name: feedback, learner: {variant: v2}}
grid:
  learner.beta: [10, 1e6]
figures:
  - {name: a}
  - {name: b, kind: halves, y: lambda_exp, variants: [feedback]}
  - {name: c, kind: poses}
  - {name: d, kind: snapshots}
  - {name: e, kind: motion, variants: [feedback beta=10]}
"""


@pytest.fixture
def small(tmp_path):
    (path := tmp_path / "small.yaml").write_text(SMALL)
    return path


def costs(runs):
    return {(v, s): run.curve["cost"].tolist() for v in runs for s, run in runs[v].items()}


def test_the_command_writes_tidy_tables_and_plots(small, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["study", str(small), "--out", str(out), "--jobs", "1"]) == 0
    assert "12/12 runs" in capsys.readouterr().out
    rows = list(csv.DictReader((out / "curves.csv").read_text().splitlines()))
    assert len(rows) == 4 * 3 * 3
    assert rows[0]["variant"] == "'=$plain$ beta=10"
    last = {"learner.beta": "1000000.0", "learner.variant": "v2", "seed": "2", "rollouts": "33"}
    assert last.items() <= rows[-1].items()
    settings = {"variant": "v2", "seed": 2, "max_rollouts": 33}
    alone = learn(Config.load("paper_model_free", {"learner": settings}))
    assert float(rows[-1]["best_cost"]) == alone.cost
    summary = list(csv.DictReader((out / "summary.csv").read_text().splitlines()))
    assert [row["rollouts"] for row in summary] == ["99"] * 4
    assert all((out / f"{name}.png").read_bytes().startswith(b"\x89PNG") for name in "abcde")


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [("paper", "pi2_ddp_reuse"), ("noisy", "pi2_ddp"), ("cartpole", "importance_pg")],
)
def test_seeds_that_step_together_end_as_each_would_alone(name, algorithm):
    settings = {"learner": {"algorithm": algorithm, "max_rollouts": 95}, "sim.substeps": 2}
    config = Config.load(name, settings)
    alone = learn(config.override({"learner.seed": 1}))
    together = run_together(config, [0, 1, 2])[1]
    assert together.curve["best_cost"][-1] == alone.cost
    assert together.counts[1] == alone.guarded_rollouts


def test_an_interrupted_study_runs_only_what_is_missing(small, tmp_path, monkeypatch):
    study, ran = Study.load(small), []
    unbroken = run_study(study, tmp_path / "unbroken", jobs=1)

    def interrupt(done, total):
        if done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(study, tmp_path / "out", jobs=1, on_progress=interrupt)
    damaged = next((tmp_path / "out" / "runs").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:100])
    monkeypatch.setattr(running, "run_together", lambda c, s: ran.extend(s) or run_together(c, s))
    assert costs(run_study(study, tmp_path / "out", jobs=1)) == costs(unbroken)
    assert len(ran) == 7
    changed = Study.load(small, {"set.learner.lambda_exp": 3.0, "seeds": 1})
    run_study(changed, tmp_path / "out", jobs=1)
    assert len(ran) == 11


def test_processes_and_a_dask_cluster_give_the_same_results(small, tmp_path):
    study = Study.load(small)
    expected = costs(run_study(study, tmp_path / "one", jobs=1))
    assert costs(run_study(study, tmp_path / "two", jobs=2)) == expected
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **local) as cluster:
        runs = run_study(study, tmp_path / "dask", scheduler=cluster.scheduler_address)
    assert costs(runs) == expected


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "expected --grid"),
        (["papr"], "the bundled studies are"),
        (["--grid", "learner.beta=3"], "a list of different values"),
        (["--grid", "learner.bta=[3]"], "did you mean learner.beta"),
        (["--grid", f"learner.beta={list(range(1, 300))}"], "at most 200 variants"),
        (["paper", "--seeds", "0"], "seeds: expected a whole number"),
        (["paper", "--jobs", "0"], "--jobs"),
        (["--config", "paper", "--set", "sim.real_time=true"], "built-in simulator alone"),
        (
            ["--config", "cartpole", "--set", "learner.without=rejection"],
            "learner.without: expected a list from reuse",
        ),
        (["--config", "cartpole", "--out", "."], "not a study's"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(words, cause, small, monkeypatch, capsys):
    monkeypatch.chdir(small.parent)
    assert main(["study", *words]) == 2
    assert cause in capsys.readouterr().err
    assert list(small.parent.iterdir()) == [small]


def test_a_figure_must_name_a_variant_and_stay_in_the_folder(small):
    with pytest.raises(ConfigError, match="did you mean feedback"):
        Study.load(small, {"figures": [{"name": "a", "variants": ["fedback"]}]})
    with pytest.raises(ConfigError, match="expected letters"):
        Study.load(small, {"figures": [{"name": "../a"}]})


@pytest.mark.parametrize("name", bundled("config/studies", ".yaml"))
def test_the_bundled_studies_load(name):
    assert len(Study.load(name).variants) > 1


def test_the_interval_of_a_median_is_that_of_the_sign_test():
    assert median_interval(np.arange(1, 31)) == (15.5, 10, 21)
    assert median_interval(np.arange(1, 11)) == (5.5, 2, 9)
    assert median_interval(np.array([1, np.inf, np.inf])) == (np.inf, 1, np.inf)
