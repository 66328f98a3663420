"""Small robots and configs for the tests of task descriptions."""

from pathlib import Path

import numpy as np
import pytest

from pi2_ddp_ros import Config, ConfigError
from pi2_ddp_ros.config.files import locate
from pi2_ddp_ros.problem import Problem

ROBOTS = "package://example-robot-data/robots"
needs_robots = pytest.mark.skipif(
    not locate(ROBOTS, Path()).is_dir(), reason="needs example-robot-data"
)
INERTIAL = """<inertial><origin xyz="0.15 0 0"/><mass value="1.5"/>
    <inertia ixx="0.01" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>"""
LIMIT = '<limit lower="-3" upper="3" effort="40" velocity="4"/>'
ROD = """<collision><origin xyz="0.15 0 0" rpy="0 1.5708 0"/>
    <geometry><cylinder radius="0.02" length="0.3"/></geometry></collision>"""


def segment(name, parent, kind="revolute", axis="0 1 0", joint=LIMIT, link=INERTIAL):
    """A joint, and the link `<name>_link` that it carries."""
    return f"""
  <joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{name}_link"/>
    <origin xyz="0.3 0 0"/><axis xyz="{axis}"/>{joint}</joint>
  <link name="{name}_link">{link}</link>"""


def urdf(*segments):
    return (
        f'<?xml version="1.0"?>\n<robot name="arm"><link name="base"/>{"".join(segments)}</robot>'
    )


def chain(link=INERTIAL, joint=LIMIT):
    """Three joints a, b and c in a plane."""
    parents = {"a": "base", "b": "a_link", "c": "b_link"}
    return urdf(*(segment(name, up, link=link, joint=joint) for name, up in parents.items()))


def config_on(folder, xml, settings=None, name="arm.urdf"):
    (folder / name).write_bytes(xml if isinstance(xml, bytes) else xml.encode())
    given = {"robot.urdf": name, "task.start": 0.1, "task.goal": 0.5, "task.steps": 40}
    return Config.from_settings(given, folder / "task.yaml").override(settings or {})


def problem_on(folder, xml, settings=None, name="arm.urdf"):
    return Problem.from_config(config_on(folder, xml, settings, name))


def problem_of(name, overrides=None):
    return Problem.from_config(Config.load(name, overrides), simulated=True)


def refusal(make, *arguments):
    with pytest.raises(ConfigError) as caught:
        make(*arguments)
    return str(caught.value)


def differences(function, point, nudge=1e-6):
    """The Jacobian (..., len(point)) by central differences."""
    steps = nudge * np.eye(len(point))
    return np.stack([function(point + s) - function(point - s) for s in steps], -1) / (2 * nudge)
