"""What keeping a session costs: each batch, the report, resuming and the exports.

python -m benchmarks.saving
"""

import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pi2_ddp_ros import Config, Journal, Session, cli, learn
from pi2_ddp_ros.results.folder import Folder
from pi2_ddp_ros.results.journal import batch_record
from pi2_ddp_ros.results.output import Output
from pi2_ddp_ros.results.setup_record import setup_record
from pi2_ddp_ros.session.restoring import restore

SESSIONS = {
    "default": {},
    "pi2_ddp, 480": {"learner.algorithm": "pi2_ddp", "learner.max_rollouts": 480},
    "pi2_ddp, 4,800": {"learner.algorithm": "pi2_ddp", "learner.max_rollouts": 4800},
}


def seconds(work, *arguments):
    began = time.process_time()
    with redirect_stdout(StringIO()):
        work(*arguments)
    return time.process_time() - began


def saving_times(config, source, target):
    """Seconds by the clock to save each batch of a session again, waiting for the disk included."""
    problem, times = Session(config).problem, []
    folder = Folder(Output(target), setup_record(config, problem, True))
    for batch in Journal(source).batches():
        began = time.perf_counter()
        folder.append(batch_record(problem, batch.trials, batch.rollouts, batch.assessments))
        times.append(time.perf_counter() - began)
    folder.close()
    return times


def measure(settings, scratch):
    config, folder = Config.load("paper", settings), scratch / "session"
    yield "learn, all told (s)", seconds(learn, config, None, folder)
    times = saving_times(config, folder, scratch / "again")
    tenth = max(1, len(times) // 10)
    yield "save a batch, first tenth (ms)", 1e3 * np.median(times[:tenth])
    yield "save a batch, last tenth (ms)", 1e3 * np.median(times[-tenth:])
    yield "report (s)", seconds(cli.main, ["report", str(folder)])
    yield "replay to resume (s)", seconds(restore, Session(config, simulated=True), Journal(folder))
    for kind in ("rollouts", "mcap"):
        yield f"export {kind} (s)", seconds(cli.main, ["export", str(folder), kind])
    for name in ("journal.bin", "report.html"):
        yield f"{name} (MB)", (folder / name).stat().st_size / 1e6


def main():
    columns = []
    for settings in SESSIONS.values():
        with TemporaryDirectory() as scratch:
            columns.append(dict(measure(settings, Path(scratch))))
    print(f"{'':32}" + "".join(f"{name:>16}" for name in SESSIONS))
    for row in columns[0]:
        print(f"{row:32}" + "".join(f"{column[row]:16.2f}" for column in columns))


if __name__ == "__main__":
    main()
