"""Watch a session in RViz: the viewer node, robot_state_publisher, and RViz with its layout."""

from pathlib import Path

from ament_index_python import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from pi2_ddp_ros import Config
from pi2_ddp_ros.robot.description import Description
from pi2_ddp_ros.robot.meshes import with_absolute_files
from pi2_ddp_ros.ros.process.network import SIMULATION_NAMESPACE, environment_in


def nodes(context):
    if missing := {"rviz2", "robot_state_publisher"} - get_packages_with_prefixes().keys():
        raise RuntimeError(f"watching in RViz needs {' and '.join(sorted(missing))}: not installed")
    given = context.launch_configurations
    config = Config.load(given["config"])
    driver = given["driver"].lower() == "true" if given["driver"] else config.control.driver
    namespace = given["namespace"] or ("/" if driver else SIMULATION_NAMESPACE)
    robot = Description.read(config.robot, config.path.parent)
    # Transforms of their own, so that a real arm's /tf is never written to.
    view = {
        "namespace": f"{namespace.rstrip('/')}/view",
        "remappings": [("/tf", "tf"), ("/tf_static", "tf_static")],
        "env": environment_in(namespace),
    }
    description = ParameterValue(with_absolute_files(robot), value_type=str)
    return [
        Node(
            package="pi2_ddp_ros",
            executable="viewer",
            namespace=namespace,
            parameters=[{"config": str(config.path), "control.driver": driver}],
            env=environment_in(namespace),
        ),
        Node(
            package="robot_state_publisher",
            executable="robot_state_publisher",
            parameters=[{"robot_description": description, "publish_frequency": 60.0}],
            **view,
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(Path(__file__).with_name("view.rviz")), "-f", robot.base],
            **view,
        ),
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", default_value="paper", description="file or name"),
            DeclareLaunchArgument("namespace", default_value="", description="the session's"),
            DeclareLaunchArgument("driver", default_value="", description="true for a real arm"),
            OpaqueFunction(function=nodes),
        ]
    )
