"""Learn a motion: ros2 launch pi2_ddp_ros learn.launch.py config:=FILE simulator:=false."""

from functools import partial
from pathlib import Path
from posixpath import join

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    Shutdown,
    TimerAction,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from pi2_ddp_ros.ros.process.network import environment_in, fresh_namespace
from pi2_ddp_ros.ros.process.parameters import load_config

ARGUMENTS = {
    "config": ("", "A parameter file or a bundled name; by default paper, or that of `resume`"),
    "simulator": ("true", "false leaves the simulator out, and commands your driver"),
    "rviz": ("false", "Show the session in RViz"),
    "out": ("", "Where to save; by default a new folder under results/"),
    "resume": ("", "The folder of a session to go on with"),
    "overwrite": ("false", "Replace the results in `out`"),
    "namespace": ("", "By default a fresh one for a simulation, and / for a driver"),
}
# The controller holds a real arm until something else has it, so launch must never kill it.
A_YEAR = str(365 * 24 * 3600)
FAREWELL = 0.5  # s in which the other nodes hear that the learner has ended, and end by themselves


def after_learner(leader, rviz, event, context):
    """End the launch as the session ended. After a good one, RViz stays for a look."""

    def fail(context):  # launch exits with 1 only for an exception
        raise RuntimeError(f"the session failed: the {leader} exited with {event.returncode}")

    if context.is_shutdown or (rviz and not event.returncode):
        return None
    last = OpaqueFunction(function=fail) if event.returncode else Shutdown(reason="learner ended")
    return [TimerAction(period=FAREWELL, actions=[last])]


def session(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    simulator, rviz, overwrite = (
        IfCondition(given[name]).evaluate(context) for name in ("simulator", "rviz", "overwrite")
    )
    namespace = join("/", given["namespace"] or (fresh_namespace() if simulator else ""))
    common = {"config": given["config"], "resume": given["resume"], "control.driver": not simulator}
    common["result"] = context.launch_configurations.get("result", "")  # from serve.launch.py
    leader = "server" if common["result"] else "learner"
    config = load_config(common)

    def node(name, place, parameters=None, **options):
        values = common | (parameters or {})
        typed = {key: ParameterValue(v, value_type=type(v)) for key, v in values.items() if v != ""}
        return Node(
            package="pi2_ddp_ros",
            executable=name,
            namespace=place,
            parameters=[typed],
            env=environment_in(namespace),
            output="screen",
            **options,
        )

    saving = {"out": given["out"], "overwrite": overwrite}
    actions = [LogInfo(msg=f"The session's namespace is {namespace}")]
    if rviz:  # first, since launch leaves running what it has started when a later start fails
        view = PythonLaunchDescriptionSource(str(Path(__file__).with_name("view.launch.py")))
        shown = {"config": str(config.path), "namespace": namespace, "driver": str(not simulator)}
        actions.append(IncludeLaunchDescription(view, launch_arguments=shown.items()))
    ending = partial(after_learner, leader, rviz)
    actions.append(node(leader, namespace, saving, on_exit=ending, sigterm_timeout="60"))
    for arm in config.control.arms or [""]:
        place = join(namespace, arm.lstrip("/") if simulator else arm).rstrip("/") or "/"
        patience = {} if simulator else {"sigterm_timeout": A_YEAR, "sigkill_timeout": A_YEAR}
        actions.append(node("controller", place, **patience))
        if simulator:
            actions.append(node("simulator", place))
    return actions


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=session)])
