"""A session's arm and what it showed, from the journal alone: the user's files may have moved."""

from dataclasses import replace
from typing import Any

from ..config.error_list import ErrorList
from ..learners.without_contact import for_a_model
from ..model import DataSet, Motion, Record
from ..model.model_file import stored_arm
from ..robot.arm import Arm
from ..robot.interface import Interface, impedance_gains
from ..skills import Experience
from .history import History


def interface_of(settings: dict[str, Any]) -> str:
    """Of a journal's settings. The first release knew only torques."""
    return str(settings.get("control.interface", "torque"))


def session_arm(setup: dict[str, Any]) -> Arm:
    """Without clearances."""
    of_robot = {
        name.removeprefix("robot."): value
        for name, value in setup["settings"].items()
        if name.startswith("robot.")
    }
    return commanded_as_in(setup, stored_arm(setup["urdf"], of_robot))


def commanded_as_in(setup: dict[str, Any], arm: Arm) -> Arm:
    """The arm with the session's interface, and with the gains of its servo."""
    settings = setup["settings"]
    interface = Interface(setup.get("motors_carry_gravity", False), kind=interface_of(settings))
    if interface.kind == "impedance":
        given = settings.get("control.stiffness"), settings.get("control.damping")
        stiffness, damping = impedance_gains(arm.robot, *given, ErrorList())
        interface = replace(interface, stiffness=stiffness, damping=damping)
    return replace(arm, interface=interface)


def session_experience(history: History, arm: Arm) -> Experience:
    """What a model is fitted to, of a history that has been read: by payload, and less contact."""
    statistics, dt = history.statistics, history.setup["dt"]
    if statistics.experience.records:  # a region or a sequence
        return statistics.experience
    records = statistics.sample.records(dt)
    if history.setup["settings"].get("robot.force_limit"):
        ran = [(batch.trials, batch.rollouts) for batch in history.journal.batches()]
        records = [Record(Motion(each.x[0], each.u[0]), dt) for each in for_a_model(arm, dt, ran)]
    return Experience.of(DataSet().adding(*records), statistics.response)
