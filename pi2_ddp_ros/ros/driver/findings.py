"""What `pi2-ddp check` says of any driver, whatever its commands are."""

from typing import NamedTuple

import numpy as np

from ...control.realtime.homing import way_home
from ...control.realtime.interlock import Fault
from ...control.realtime.sensing import Sensors
from ...control.realtime.whole_arm import WholeArm
from ...policy import Array
from .listener import Listener


class Finding(NamedTuple):
    verdict: str  # ok, note or FAIL
    text: str


LONG_GAP = Finding("note", "such a gap spoils a rollout (control.state_timeout)")


def judged(problem: str, otherwise: str) -> Finding:
    return Finding("FAIL", problem) if problem else Finding("ok", otherwise)


def others_on_the_topic(driver: Listener) -> list[Finding]:
    topic = driver.topic
    commanders = ", ".join(topic.commanders())
    rivalry = commanders and f"{commanders} already publishes on {topic.name}"
    found = [judged(rivalry, f"nobody publishes on {topic.name}")]
    if others := [end.node for end in topic.listeners() if end.node != driver.name]:
        found.append(Finding("note", f"{', '.join(others)} also listens on {topic.name}"))
    return found


def about_states(sensors: Sensors, topic: str, longest_gap: float) -> list[Finding]:
    rate = f"{1 / sensors.period:.0f} Hz, {1e3 * longest_gap:.0f} ms apart at most"
    found = [Finding("ok", f"{topic} has every joint, at {rate}")]
    if sensors.velocity_lag:
        found.insert(0, Finding("note", "velocities are missing, so they will be estimated"))
    return found


def about_homing(whole: WholeArm, q: Array, speed: float) -> list[Finding]:
    q, robot, found = q.copy(), whole.robot, []
    for i in np.flatnonzero((q < robot.limits.lower) | (q > robot.limits.upper)):
        text = f"{robot.joint_names[i]} is at {q[i]:.3f}, outside its limits; homing moves it in"
        found.append(Finding("note", text))
    try:
        duration = way_home(whole, q, speed).duration
        return [*found, Finding("ok", f"the way to task.start is clear: {duration:.1f} s")]
    except Fault as fault:
        return [*found, Finding("FAIL", str(fault))]
