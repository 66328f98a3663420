"""Serve goals from what a session learned: ros2 launch pi2_ddp_ros serve.launch.py result:=DIR."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription
from pi2_ddp_ros.ros.process.parameters import load_config

ARGUMENTS = {
    "config": ("", "By default the session's own, unless that runs code"),
    "simulator": ("", "By default the kind of arm that the session ran on"),
    "rviz": ("false", "Show each goal and its planned path in RViz"),
    "namespace": ("", "By default a fresh one for a simulation, and / for a driver"),
}


def nodes(context):
    """Those of a session, with the server in the learner's place."""
    given = {name: context.launch_configurations[name] for name in (*ARGUMENTS, "result")}
    config = load_config({"config": given["config"], "result": given["result"]})
    given["simulator"] = given["simulator"] or str(not config.control.driver)
    session = PythonLaunchDescriptionSource(str(Path(__file__).with_name("learn.launch.py")))
    return [IncludeLaunchDescription(session, launch_arguments=given.items())]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    result = DeclareLaunchArgument("result", description="The folder of the session")
    return LaunchDescription([result, *declared, OpaqueFunction(function=nodes)])
