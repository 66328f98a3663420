"""model.npz: an identified arm as named arrays, with the URDF that it belongs to."""

from __future__ import annotations

import io
import json
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..config.error_list import ErrorList
from ..config.robot import RobotSettings
from ..errors import ConfigError
from ..policy import Array
from ..robot.arm import Arm
from ..robot.description import Description
from ..storage import read_arrays, to_json, write_whole
from .actuators import Actuators
from .arm_model import ArmModel, Uncertainty
from .features import FEATURES, Term
from .rigid_body import RigidBody
from .sensors import Sensors

MODEL = "model.npz"
VERSION = 1
MAX_BYTES = 200 * 2**20  # unpacked; a model of 32 joints takes a tenth of it


def bare_arm(description: Description, settings: RobotSettings) -> Arm:
    """The arm without clearances. Nothing moves, so it may lack limits and inertias too."""
    bare = replace(settings, self_collision=False, tool_floor=None, tool_box=None, may_touch=())
    return Arm.build(description, bare, ErrorList())


def stored_arm(urdf: str, settings: dict[str, Any]) -> Arm:
    """From a URDF's text, and the `robot.*` settings as JSON has them."""
    known = {field.name for field in fields(RobotSettings)}
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in settings.items()
        if name in known
    }
    return bare_arm(Description.of_text(urdf), RobotSettings(**values))


def save_model(model: ArmModel, path: Path) -> None:
    body = model.body
    about = {
        "urdf": model.robot.urdf,
        "robot": asdict(model.settings),
        "terms": [{"name": term.feature.name, "share": term.share} for term in model.terms],
    }
    arrays: dict[str, Any] = {
        "format_version": VERSION,
        "about": np.frombuffer(to_json(about).encode(), np.uint8),
        "joint_names": model.joint_names,
        "links": body.links,
        "uncompensated": body.uncompensated,
        "rotors": body.rotors,
        "payload": model.payload,
    }
    parts = {
        "actuators": model.actuators,
        "sensors": model.sensors,
        "uncertainty": model.uncertainty,
    }
    for prefix, part in parts.items():
        arrays |= _named(prefix, part)
    for number, term in enumerate(model.terms):
        arrays |= {f"term{number}.weights": term.weights} | _named(f"term{number}", term.feature)
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    write_whole(path, content.getvalue())


def read_model(path: Path) -> ArmModel:
    try:
        model = _model(read_arrays(path, VERSION, MAX_BYTES))
        rest = np.zeros(model.robot.n)
        if not np.isfinite(
            model.torque(rest, rest, rest) + model.torque_std(rest, rest, rest)
        ).all():
            raise ValueError("it has numbers that are not finite")
    except ConfigError as error:
        raise ConfigError(*error.errors, source=str(path)) from None
    except (LookupError, ValueError, TypeError, MemoryError) as error:
        raise ConfigError(f"is not a whole model file: {error}", source=str(path)) from None
    return model


def _model(arrays: dict[str, Array]) -> ArmModel:
    about = json.loads(arrays["about"].tobytes())
    arm, kinds = stored_arm(about["urdf"], about["robot"]), {kind.name: kind for kind in FEATURES}
    terms = []
    for number, term in enumerate(about["terms"]):
        if term["name"] not in kinds:
            raise ConfigError(f"has a term, {term['name']}, that this release does not know")
        feature = _built(kinds[term["name"]], f"term{number}", arrays)
        terms.append(Term(feature, arrays[f"term{number}.weights"], term["share"]))
    return ArmModel(
        body=RigidBody(arm.robot, arrays["links"], arrays["uncompensated"], arrays["rotors"]),
        terms=tuple(terms),
        actuators=_built(Actuators, "actuators", arrays),
        sensors=_built(Sensors, "sensors", arrays),
        uncertainty=_built(Uncertainty, "uncertainty", arrays),
        payload=float(arrays["payload"]),
        settings=arm.settings,
    )


def _named(prefix: str, part: Any) -> dict[str, Array]:
    return {f"{prefix}.{field.name}": getattr(part, field.name) for field in fields(part)}


def _built(kind: Any, prefix: str, arrays: dict[str, Array]) -> Any:
    return kind(*(arrays[f"{prefix}.{field.name}"][()] for field in fields(kind)))
