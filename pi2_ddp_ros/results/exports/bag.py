"""The session as a ROS 2 bag in MCAP, written without ROS."""

from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import interfaces as qos
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ...policy import Array
from ..history import History

# Under a namespace, so that playing the bag never speaks for a real arm.
NAMESPACE = "/pi2_ddp_replay"
PAUSE = 0.5  # s between rollouts
JOINT_STATE = "sensor_msgs/msg/JointState"
FIGURE = "std_msgs/msg/Float64"
LATCHED = qos.Qos(
    qos.QosHistory.KEEP_LAST,
    1,
    qos.QosReliability.RELIABLE,
    qos.QosDurability.TRANSIENT_LOCAL,
    qos.QosTime(0, 0),
    qos.QosTime(0, 0),
    qos.QosLiveliness.AUTOMATIC,
    qos.QosTime(0, 0),
    False,
)


class Bag:
    def __init__(self, writer: Writer) -> None:
        self.writer, self.store = writer, get_typestore(Stores.ROS2_JAZZY)
        self.connections: dict[str, qos.Connection] = {}

    def message(self, kind: str, *fields: Any) -> Any:
        return self.store.types[kind](*fields)

    def write(self, topic: str, time: int, kind: str, *fields: Any) -> None:
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(
                f"{NAMESPACE}/{topic}",
                kind,
                typestore=self.store,
                offered_qos_profiles=[LATCHED] if topic == "robot_description" else [],
            )
        data = self.store.serialize_cdr(self.message(kind, *fields), kind)
        self.writer.write(self.connections[topic], time, data)

    def header(self, time: int, frame: str) -> Any:
        stamp = self.message("builtin_interfaces/msg/Time", *divmod(time, 10**9))
        return self.message("std_msgs/msg/Header", stamp, frame)


def _joint_states(setup: dict[str, Any], x: Array, torques: Array) -> Array:
    """For each rollout and step: the positions, velocities and efforts, held joints included."""
    held, joints = setup["scene"]["held"], setup["joint_names"]
    n, motors = len(joints), [joints.index(name) for name in setup["motor_names"]]
    states = np.zeros((*x.shape[:2], 3, n + len(held)))
    states[:, :, 0, n:] = list(held.values())
    states[:, :, :2, :n] = x.reshape(*x.shape[:2], 2, n)
    states[:, :-1, 2, motors] = torques
    return states


def write_bag(history: History, path: Path) -> None:
    """The rollouts one after another, each at its true speed. `path` becomes a folder."""
    setup = history.setup
    names = [*setup["joint_names"], *setup["scene"]["held"]]
    time = round(datetime.fromisoformat(setup["started"]).timestamp()) * 10**9
    step = round(setup["dt"] * 1e9)
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        bag = Bag(writer)
        bag.write("robot_description", time, "std_msgs/msg/String", setup["urdf"])
        for first, batch in history.batches():
            rollouts, trials, best = batch.rollouts, batch.trials, history.statistics.best
            topics = {"joint_states": _joint_states(setup, rollouts.x, batch.motor_torques)}
            if trials.set_points is not None:
                topics["set_points"] = _joint_states(setup, trials.set_points, trials.u_ff)
            for k, cost in enumerate(rollouts.costs.tolist()):
                bag.write("progress/rollouts", time, FIGURE, first + k)
                for j in range(rollouts.x.shape[1]):
                    header = bag.header(time, "")
                    for topic, states in topics.items():
                        bag.write(topic, time, JOINT_STATE, header, names, *states[k, j])
                    time += step
                if not rollouts.spoiled[k]:
                    bag.write("progress/cost", time, FIGURE, cost)
                time += round(PAUSE * 1e9)
            if best:
                bag.write("progress/best_cost", time, FIGURE, best.cost)
            for miss in history.statistics.misses[:1]:
                bag.write("progress/error", time, FIGURE, miss.error)
