"""Spreading a study's runs over processes or a cluster, and keeping each as it ends."""

import signal
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from math import ceil
from pathlib import Path

from joblib import cpu_count
from joblib.externals import loky

from ..config import Config
from ..errors import ConfigError
from ..interrupts import handling
from .plan import Study
from .runs import Run, fingerprint, run_together

# More seeds together step faster, and more work is lost if they are interrupted.
MOST_SEEDS_TOGETHER = 30
CONNECT_SECONDS = 5
Job = tuple[Config, Sequence[int]]
Runs = dict[str, dict[int, Run]]  # by variant and seed


def run_study(
    study: Study,
    out: str | Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Runs:
    """Run what `out` does not hold yet, in `jobs` processes or on a Dask scheduler's workers."""
    folder, workers = _runs_folder(Path(out)), jobs or cpu_count()
    runs: Runs = {}
    missing: dict[str, list[int]] = {}
    prefixes = {variant.name: fingerprint(variant.config) for variant in study.variants}

    def path(name: str, seed: int) -> Path:
        return folder / f"{prefixes[name]}-{seed}.npz"

    for variant in study.variants:
        first = variant.config.learner.seed
        found = {s: Run.load(path(variant.name, s)) for s in range(first, first + study.seeds)}
        runs[variant.name] = {seed: run for seed, run in found.items() if run}
        missing[variant.name] = [seed for seed, run in found.items() if not run]

    left, total = sum(map(len, missing.values())), len(runs) * study.seeds
    size = max(1, min(MOST_SEEDS_TOGETHER, ceil(left / workers)))
    work = [
        (variant, missing[variant.name][i : i + size])
        for variant in study.variants
        for i in range(0, len(missing[variant.name]), size)
    ]
    todo: list[Job] = [(variant.config, seeds) for variant, seeds in work]
    on_progress(total - left, total)
    with closing(_on_cluster(todo, scheduler) if scheduler else _here(todo, workers)) as finished:
        for index, results in finished:
            variant, seeds = work[index]
            for seed, run in zip(seeds, results, strict=True):
                run.save(path(variant.name, seed))
                runs[variant.name][seed] = run
            left -= len(seeds)
            on_progress(total - left, total)
    return {name: dict(sorted(by_seed.items())) for name, by_seed in runs.items()}


def _runs_folder(out: Path) -> Path:
    folder = out / "runs"
    try:
        if out.exists() and not folder.is_dir() and any(out.iterdir()):
            raise ConfigError("--out: holds files that are not a study's", source=str(out))
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"--out: {error.strerror}", source=str(out)) from None
    return folder


def _here(todo: list[Job], workers: int) -> Generator[tuple[int, list[Run]], None, None]:
    if min(workers, len(todo)) <= 1:
        yield from enumerate(run_together(*job) for job in todo)
        return
    # joblib's Parallel gives results as they come only from 1.3 on, and Ubuntu 22.04 has 0.17.
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    executor = loky.ProcessPoolExecutor(min(workers, len(todo)), env=one_thread)
    try:
        # Workers started here ignore Ctrl-C for good, and leave it to this process to end them.
        with handling([signal.SIGINT], signal.SIG_IGN):
            futures = {executor.submit(run_together, *job): i for i, job in enumerate(todo)}
        for future in loky.as_completed(futures):
            yield futures[future], future.result()
    finally:
        executor.shutdown(kill_workers=True)


def _on_cluster(todo: list[Job], scheduler: str) -> Generator[tuple[int, list[Run]], None, None]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ConfigError("--scheduler: needs Dask; install this package's `dask` extra") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConfigError(f"--scheduler: no Dask scheduler at {scheduler}: {error}") from None
    with client:
        futures = {client.submit(run_together, *job, pure=False): i for i, job in enumerate(todo)}
        for future in as_completed(futures, loop=client.loop):
            yield futures[future], future.result()
