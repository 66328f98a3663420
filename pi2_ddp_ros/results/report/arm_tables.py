"""What a session found out about its arm: the model's fit, and what commissioning measured."""

from pathlib import Path
from typing import Any

import numpy as np

from ...errors import ConfigError
from ...model.model_file import MODEL, read_model
from ...policy import Array
from ...safety.response import Response
from ..model_terms import notable_terms
from .recorded_arm import RecordedArm

LEAST_PAYLOAD = 0.05  # kg; less is not worth telling


def model_fit(arm: RecordedArm, folder: Path) -> dict[str, Any]:
    """A `note`, and the `rows` of a table."""
    if arm.interface == "position":
        return {
            "note": "A position arm reports no torques, so no model of them is saved.",
            "rows": [],
        }
    if not (folder / MODEL).is_file():
        why = "it is saved when a session ends in good order, with a policy"
        return {"note": f"There is no {MODEL}: {why}.", "rows": []}
    try:
        model = read_model(folder / MODEL)
    except ConfigError as error:
        return {"note": str(error), "rows": []}

    motors, spread = model.robot.motors, model.uncertainty
    columns = arm.motors, arm.torque_units, spread.usual_torque[motors], spread.residual[motors]
    rows = [
        [name, f"{torque:.3g} {unit}", f"{error:.2g} {unit}", f"{error / (torque or 1):.2%}"]
        for name, unit, torque, error in zip(*columns, strict=False)
    ]
    found = list(notable_terms(model))
    if abs(model.payload) > LEAST_PAYLOAD:
        found.append(f"a payload of {model.payload:.2g} kg")
    note = f"RMS torques on top of gravity, in the rollouts that {MODEL} was fitted to."
    if found:
        note += f" Besides rigid bodies it has: {', '.join(found)}."
    return {"note": note, "rows": rows}


def response_rows(response: Response) -> list[tuple[str, str]]:
    def each_motor(values: Array) -> str:
        return ", ".join(f"{value:.3g}" for value in values)

    rigid = np.isinf(response.resonance)
    return [
        ("delay of the commands", f"{1000 * response.delay:.3g} ms"),
        ("lag of the velocities' filter", f"{1000 * response.velocity_lag:.3g} ms"),
        ("resonance", "none seen" if rigid else f"{response.resonance / (2 * np.pi):.3g} Hz"),
        ("bandwidth of a safe feedback", f"{response.bandwidth:.3g} rad/s"),
        ("each motor's gain, over the URDF's", each_motor(response.gain)),
        ("each motor's load at the start, N·m or N", each_motor(response.load)),
        ("each motor's dry friction, N·m or N", each_motor(response.friction)),
    ]
