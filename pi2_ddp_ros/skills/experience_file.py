"""served.npz: the rollouts that a server has made, from which it goes on when it starts again."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ConfigError
from ..model import Motion, Record
from ..policy import Array
from ..problem import Problem
from ..safety.response import Response
from ..storage import read_arrays, write_whole
from .experience import Experience

SERVED = "served.npz"
FORMAT_VERSION = 1
MAX_BYTES = 2**28  # unpacked; a dozen rollouts of a second take 0.2 MB for each payload


def save_experience(experience: Experience, path: Path, session: str) -> None:
    """`session` tells the session that it builds on from one that has replaced or resumed it."""
    arrays: dict[str, Any] = {}
    listed = [(load, record) for load, own in experience.records.items() for record in own]
    for number, (_, record) in enumerate(listed):
        arrays |= {f"x{number}": record.motion.x, f"u{number}": record.motion.u}
    for load, response in experience.responses.items():
        arrays[f"response{load}"] = response.vector()
    about = {
        "session": session,
        "records": [[load, record.check] for load, record in listed],
        "responses": list(experience.responses),
    }
    content = io.BytesIO()
    np.savez(content, format_version=FORMAT_VERSION, about=json.dumps(about), **arrays)
    write_whole(path, content.getvalue())


def read_experience(path: Path, session: str, problem: Problem) -> Experience | None:
    """None if there is no file, or only one of another session."""
    if not path.exists():
        return None
    try:
        arrays = read_arrays(path, FORMAT_VERSION, MAX_BYTES)
        about = json.loads(str(arrays["about"]))
        return _experience(about, arrays, problem) if about["session"] == session else None
    except ConfigError:
        raise
    except (LookupError, ValueError, TypeError, RecursionError) as error:
        reason = f"is damaged: {error}. Remove it, to serve from the session's own rollouts"
        raise ConfigError(reason, source=str(path)) from None


def _experience(about: dict[str, Any], arrays: dict[str, Array], problem: Problem) -> Experience:
    n, m = problem.robot.n, problem.robot.m
    commands = 3 * n if problem.arm.interface.has_servo else m
    records: dict[int, tuple[Record, ...]] = {}
    for number, (load, check) in enumerate(about["records"]):
        x, u = (arrays[f"{name}{number}"].astype(float) for name in "xu")
        fits = len(u) > 1 and (x.shape, u.shape) == ((len(u) + 1, 2 * n), (len(u), commands))
        if not (fits and np.isfinite(x).all() and np.isfinite(u).all()):
            raise ValueError(f"rollout {number} is no motion of this arm")
        record = Record(Motion(x, u), problem.dt, bool(check))
        records[int(load)] = (*records.get(int(load), ()), record)
    responses = {int(k): Response.of(arrays[f"response{k}"], n, m) for k in about["responses"]}
    return Experience(records, responses)
