"""The gains of an impedance arm's servo, which a session must know before it plans."""

import time
from collections.abc import Sequence
from posixpath import join

from ...config import Config
from ...control.jtc.parameters import JtcParameters
from ...control.realtime.silence import POLL
from ...errors import SessionError
from ...problem import Problem
from ..process.runtime import Runtime
from ..wire import topics
from .graph import DISCOVERY
from .parameters import ParameterReader


def with_drivers_gains(config: Config, ros_arguments: Sequence[str] = ()) -> Config:
    """Ask the driver for those that the config leaves out. The controller node checks the rest."""
    control = config.control
    if not control.lacks_gains:
        return config
    joints = Problem.from_config(config).robot.joint_names
    with Runtime(ros_arguments) as runtime:
        node = runtime.node("pi2_ddp_gains")
        name = node.resolve_topic_name(join(topics.arms(control)[0], control.trajectory_controller))
        reader = ParameterReader(node, name)
        runtime.start()
        deadline = time.monotonic() + control.startup_timeout + DISCOVERY
        while (values := reader.poll(time.monotonic())) is None:
            if time.monotonic() > deadline:
                raise SessionError(
                    f"{name} did not tell its gains in {control.startup_timeout:g} s: start the "
                    "driver, or name its controller in control.trajectory_controller"
                )
            time.sleep(POLL)
    return JtcParameters(name, values).completed(config, joints)
