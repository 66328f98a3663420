"""All that the page shows of one session, gathered in two passes through its journal."""

import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...storage import to_json
from ..history import History
from ..peak import Peak, highest
from .arm_tables import model_fit, response_rows
from .curves import Curves
from .events import Event, events
from .landmarks import landmarks
from .motions import MAX_MOTIONS, choose, motion
from .peaks import Peaks
from .recorded_arm import RecordedArm
from .repeating import repeating
from .verdict import notes_on_peaks, verdict

MAX_EVENTS = 200
FIRST_EVENTS = 5  # of each kind are replayed
# What settings only name: the files' contents.
CHECKED = {"urdf": "the URDF", "track": "the track", "cost_samples": "the Python terms' costs"}
FOR_THE_PAGE = ("joint_names", "motor_names", "limits", "dt", "scene", "config_path")


def session_data(folder: Path) -> dict[str, Any]:
    history = History(folder)
    setup, arm = history.setup, RecordedArm(history.setup)
    curves, force_is_sensed = Curves(arm), None
    peaks: list[Peak] = []
    happened: list[Event] = []
    for first, batch in history.batches():
        of_batch = Peaks(arm, first, batch)
        peaks = highest(peaks + of_batch.of_all())
        happened += events(arm, first, batch, of_batch)
        curves.add(first, batch, history.statistics.best)
        if batch.rollouts.sensed is not None:
            force_is_sensed = force_is_sensed is not False and bool(batch.rollouts.sensed.all())

    summary = history.summary()
    best, response = history.statistics.best, history.statistics.response
    passed = [event for event in happened if event.passed]
    listed = passed + [event for event in happened if not event.passed]
    runs = best.runs if best else ()
    of_best = [run.number for run in runs]
    wanted = _worth_replaying(of_best, passed, peaks, happened)
    chosen = choose(arm, setup["steps"], wanted, _others(summary["rollouts"], curves))
    is_known = {"torque": arm.interface == "torque", "force": force_is_sensed}
    return {
        "name": folder.resolve().name,
        "plant": _plant(setup),
        "setup": {name: setup[name] for name in FOR_THE_PAGE},
        "units": {"joints": arm.units, "motors": arm.torque_units},
        "checksums": _checksums(setup),
        "summary": summary,
        "verdict": verdict(summary, peaks, passed),
        "peaks": [peak.fields() for peak in peaks],
        "peak_notes": notes_on_peaks(arm, peaks, force_is_sensed),
        "estimated": [quantity for quantity, known in is_known.items() if not known],
        "events": list(map(asdict, listed[:MAX_EVENTS])),
        "event_count": len(listed),
        "runs": list(map(asdict, runs)),
        "landmarks": list(landmarks(arm, setup)),
        "outcome": arm.outcome,
        "model": model_fit(arm, folder),
        "response": response_rows(response) if response else [],
        "repeating": repeating(setup, folder.resolve()),
        **curves.fields(),
        **_details(history, arm, chosen, of_best),
    }


def _worth_replaying(
    of_best: list[int], passed: list[Event], peaks: list[Peak], happened: list[Event]
) -> Iterator[int]:
    """The most telling rollouts first."""
    yield from of_best[:1]
    yield from (event.rollout for event in passed[:FIRST_EVENTS])
    yield from (peak.rollout for peak in sorted(peaks, key=lambda peak: -peak.share))
    yield from (event.rollout for event in happened[:FIRST_EVENTS])
    yield from of_best[1:]


def _others(rollouts: int, curves: Curves) -> list[int]:
    """Every rollout of a short session, and one for each batch of a long one."""
    if rollouts <= MAX_MOTIONS:
        return list(range(1, rollouts + 1))
    return [each["rollout"] for each in curves.typical()]


def _details(
    history: History, arm: RecordedArm, chosen: set[int], of_best: list[int]
) -> dict[str, Any]:
    """The second pass, now that it is known which rollouts matter."""
    motions, peaks, efforts = [], [], []
    for first, batch in history.batches():
        for k in range(len(batch.rollouts)):
            if first + k in chosen:
                motions.append(motion(arm, history.setup, first + k, batch, k))
            if first + k in of_best:
                peaks += Peaks(arm, first, batch).of_rollout(k)
                efforts.append(np.sum(arm.whole_torques(batch)[k] ** 2) * arm.dt)
    return {
        "motions": motions,
        "best_peaks": [peak.fields() for peak in highest(peaks)],
        "effort": np.mean(efforts) if efforts else None,
    }


def _plant(setup: dict[str, Any]) -> str:
    if setup["settings"].get("control.driver"):
        return "an arm's driver"
    return "the built-in simulator" if setup["simulated"] else "a plant in Python"


def _checksums(setup: dict[str, Any]) -> dict[str, str]:
    contents = {name: setup[key] for key, name in CHECKED.items() if setup.get(key)}
    return {name: f"{zlib.crc32(to_json(each).encode()):08x}" for name, each in contents.items()}
