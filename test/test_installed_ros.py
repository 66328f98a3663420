"""What a sourced ROS installation brings: its variables, its parameter files and RViz's URIs."""

import os
import sys
from xml.etree import ElementTree

import pytest
import yaml
from task_helpers import INERTIAL, chain, config_on, refusal

from pi2_ddp_ros import Config
from pi2_ddp_ros.robot.description import Description
from pi2_ddp_ros.robot.meshes import with_absolute_files
from pi2_ddp_ros.ros.process import network

ARM = "192.0.2.7"  # an address that is reserved for examples; nothing is sent here
SOURCED = {
    "Jazzy": {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": ARM},
    "Humble": {"ROS_LOCALHOST_ONLY": "0", "FASTRTPS_DEFAULT_PROFILES_FILE": f"{ARM}.xml"},
    "a discovery server": {"ROS_DISCOVERY_SERVER": ARM},
    "Cyclone": {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp", "CYCLONEDDS_URI": f"{ARM}.xml"},
    "Zenoh": {
        "RMW_IMPLEMENTATION": "rmw_zenoh_cpp",
        "ZENOH_CONFIG_OVERRIDE": f'connect/endpoints=["tcp/{ARM}:7447"]',
        "ZENOH_SESSION_CONFIG_URI": f"{ARM}.json5",
    },
}


@pytest.mark.parametrize("setup", SOURCED)
def test_a_simulation_takes_none_of_the_users_ways_to_an_arm(setup, monkeypatch):
    monkeypatch.setattr(os, "environ", {"ROS_DOMAIN_ID": "3"} | SOURCED[setup])
    users = dict(os.environ)
    launched = network.environment_in(network.fresh_namespace())
    assert network.environment_in("/") == users
    network.stay_local()
    assert launched == os.environ
    assert not any(ARM in value for value in launched.values())
    assert launched["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "SYSTEM_DEFAULT"
    assert launched["ROS_DOMAIN_ID"] == "3" and "ROS_LOCALHOST_ONLY" not in launched
    fast = ElementTree.parse(launched["FASTDDS_DEFAULT_PROFILES_FILE"])
    assert {address.text for address in fast.iterfind(".//{*}address")} == {"127.0.0.1"}
    cyclone = ElementTree.fromstring(launched["CYCLONEDDS_URI"])
    assert {each.get("address") for each in cyclone.iterfind(".//*[@address]")} == {"127.0.0.1"}
    assert "connect/endpoints=[];" in launched["ZENOH_CONFIG_OVERRIDE"]


def test_another_middleware_is_asked_in_the_words_of_each_distribution():
    local = network.local_environment({"RMW_IMPLEMENTATION": "rmw_connextdds"})
    assert (local["ROS_AUTOMATIC_DISCOVERY_RANGE"], local["ROS_LOCALHOST_ONLY"]) == (
        "LOCALHOST",
        "1",
    )


def test_rviz_is_given_meshes_by_absolute_uri(tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / "a.stl").touch()
    names = ["meshes/a.stl", f"package://{tmp_path.name}/meshes/a.stl", "package://absent/a.stl"]
    visuals = "".join(
        f'<visual><geometry><mesh filename="{n}"/></geometry></visual>' for n in names
    )
    description = Description.read(config_on(tmp_path, chain(INERTIAL + visuals)).robot, tmp_path)
    meshes = ElementTree.fromstring(with_absolute_files(description)).iter("mesh")
    found = f"file://{tmp_path}/meshes/a.stl"
    assert [mesh.get("filename") for mesh in meshes] == [found, found, names[2]] * 3


TASK = """
/**:
  ros__parameters:
    robot: {urdf: arm.urdf}
    task: {start: [0.0, 0.1, 0.2], goal: [0.3, 0.4, 0.5], duration: 1.0}
"""


def started_with(monkeypatch, *words):
    """The config of a learner with these ROS arguments, and all that `ros2 param dump` lists."""
    runtime = pytest.importorskip("pi2_ddp_ros.ros.process.runtime")
    monkeypatch.setattr(sys, "argv", ["learner", "--ros-args", *map(str, words)])
    with runtime.Runtime(sys.argv) as running:
        node, config, _ = runtime.own_node(running, "learner")
        return config, {name: p.value for name, p in node.get_parameters_by_prefix("").items()}


@pytest.mark.nodes
def test_a_params_file_is_the_whole_config_and_a_dump_gives_it_back(tmp_path, monkeypatch):
    (tmp_path / "arm.urdf").write_text(chain())
    (task := tmp_path / "task.yaml").write_text(TASK)
    config, parameters = started_with(monkeypatch, "--params-file", task, "-p", "learner.seed:=4")
    assert config == Config.load(task, {"learner.seed": 4})

    (dump := tmp_path / "elsewhere" / "dump.yaml").parent.mkdir()
    dump.write_text(yaml.safe_dump({"/pi2_ddp_sim/learner": {"ros__parameters": parameters}}))
    assert Config.load(dump) == config and Config.load(dump).path == task
    task.unlink()
    assert "task.yaml is gone" in refusal(Config.load, dump)
