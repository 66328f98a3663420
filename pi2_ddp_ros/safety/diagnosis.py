"""What a fault is called, and what most likely lies behind it, in plain words."""

import numpy as np

from ..policy import Cause
from .response import Response

NOTABLE_LAG = 0.015  # s, from which a delay or a filter is worth naming
NOTABLE_GAIN = 1.8  # and a gain this many times too high or too low

STOP_REASONS = {
    Cause.CONTACT: "contact",
    Cause.DIVERGED: "unstable",
    Cause.OSCILLATION: "unstable",
    Cause.LIMIT: "limit_passed",
    Cause.REVERSED: "reversed_motor",
    Cause.UNRESPONSIVE: "unresponsive",
    Cause.OVERLOAD: "overloaded",
    Cause.OFF_PATH: "off_path",
    Cause.FORCE: "contact",
}
SYMPTOMS = {
    Cause.CONTACT: "{joint} met a torque that the arm's own motion does not explain",
    Cause.DIVERGED: "{joint} strayed far from the motion that it was to follow",
    Cause.OSCILLATION: "{joint} began to oscillate",
    Cause.LIMIT: "{joint} passed a limit",
    Cause.REVERSED: "{joint} moves against its torque",
    Cause.UNRESPONSIVE: "{joint} does not clearly answer its torque",
    Cause.OVERLOAD: "{joint} needs nearly all of its torque just to hold the arm at the start",
    Cause.OFF_PATH: "{joint} fell further behind its set-points than its servo should let it",
    Cause.FORCE: "the tool's force was about to pass robot.force_limit",
}
ADVICE = {
    Cause.CONTACT: (
        "Most likely something is in the way: clear it, or add it as an obstacle. If it is a "
        "cable, a spring or friction that grows with speed, raise control.disturbance"
    ),
    Cause.REVERSED: "Check the sign of its motor and of its encoder, and its axis in the URDF",
    Cause.UNRESPONSIVE: (
        "Check that its brake is open, that nothing holds it, that torques reach it in N·m, and "
        "that it has no great play or spring"
    ),
    Cause.OVERLOAD: "Check the payload and the gravity compensation, or start nearer to the base",
    Cause.OFF_PATH: (
        "Most likely something is in the way: clear it, or add it as an obstacle. Otherwise the "
        "payload has changed, or the servo is too soft for it"
    ),
}
TOO_HARD = (
    "the tool exerted {force:.3g} N, which is past robot.force_limit. Most likely it struck "
    "something that was not there in the slow rollouts, or it is pressed on something at the start"
)
SWUNG_PAST = "{joint} has no motor to brake it, and swung past a limit. Give it room to swing"
OTHERWISE = "Check the gravity compensation and the payload, or give the motion more time"


def symptom(cause: Cause, joint: str) -> str:
    return SYMPTOMS[cause].format(joint=joint)


def diagnosis(cause: Cause, joint: str, response: Response | None) -> str:
    """The symptom, what commissioning found odd, and what to check."""
    sentences = [symptom(cause, joint)]
    if response and (oddities := _oddities(response)):
        sentences.append(f"The arm has {' and '.join(oddities)}")
    return ". ".join([*sentences, ADVICE.get(cause, OTHERWISE)])


def _oddities(response: Response) -> list[str]:
    oddities = []
    if np.isfinite(response.resonance):
        oddities.append(
            f"springs or play that resonate at {response.resonance / (2 * np.pi):.1f} Hz"
        )
    if response.delay > NOTABLE_LAG:
        oddities.append(f"a delay of {1e3 * response.delay:.0f} ms")
    if response.velocity_lag > NOTABLE_LAG:
        oddities.append(f"velocities filtered at {1 / (2 * np.pi * response.velocity_lag):.0f} Hz")
    gain = float(np.median(response.gain))
    if not 1 / NOTABLE_GAIN < gain < NOTABLE_GAIN:
        oddities.append(f"{gain:.1f} times the acceleration that its URDF predicts")
    return oddities
