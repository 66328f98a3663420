"""launch/learn.launch.py, where ROS 2's launch is installed and this package has been built."""

import signal

import pytest

pytest.importorskip("launch_ros")

from ament_index_python import get_packages_with_prefixes

from testbed.standin.processes import ROOT, Bench, Process
from testbed.standin.rig import driver_config

pytestmark = pytest.mark.nodes

if "pi2_ddp_ros" not in get_packages_with_prefixes():
    pytest.skip("the package has not been built with colcon", allow_module_level=True)

LAUNCH = """
import sys
sys.path[:] = filter(None, sys.path)  # the current folder has a launch/ of its own
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

arguments = [word.split(":=") for word in sys.argv[2:]]
source = PythonLaunchDescriptionSource(sys.argv[1])
file = IncludeLaunchDescription(source, launch_arguments=arguments)
service = LaunchService(noninteractive=True)
service.include_launch_description(LaunchDescription([file]))
sys.exit(service.run())
"""


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


def launch(bench, *arguments):
    file = ROOT / "launch" / "learn.launch.py"
    return bench.enter_context(Process("-c", LAUNCH, file, f"out:={bench.out}", *arguments))


def test_learns_from_a_file_that_rcl_would_refuse(bench):
    config = bench.folder / "task.yaml"
    text = (ROOT / "config" / "paper.yaml").read_text()
    config.write_text(text.replace("[10.0, 10.0, 10.0]", "[10, 10.0, 1e1]"))
    session = launch(bench, f"config:={config}")
    assert session.ends() == 0
    assert bench.summary()["stop_reason"] == "converged"
    assert session.output.count("process has finished cleanly") == 3, session.output


def test_a_failed_session_fails_the_launch(bench):
    bench.out.write_text("a file where the folder should be")
    session = launch(bench)
    assert session.ends() == 1 and "the session failed" in session.output


@pytest.mark.skipif("rviz2" in get_packages_with_prefixes(), reason="RViz is installed")
def test_without_rviz_no_node_is_started(bench):
    session = launch(bench, "rviz:=true")
    assert session.ends() == 1
    assert "needs" in session.output and "process started" not in session.output


def test_ctrl_c_waits_until_the_arm_is_taken_over(bench):
    config = bench.write(driver_config({"control.state_timeout": 1, "control.node_timeout": 20}))
    driver, operator = bench.driver(rate=200), bench.operator()
    driver.order(fault="brake", works=False)
    session = launch(
        bench, f"config:={config}", "simulator:=false", f"namespace:={bench.namespace}"
    )
    operator.arm()
    operator.reach("executing")
    session.send_signal(signal.SIGINT)
    with pytest.raises(TimeoutError):
        session.ends(patience=12)  # by default, launch would have killed it after 10 s
    assert not driver.order(fault="brake", works=True)["taken_by"]
    session.ends()
    assert driver.order()["taken_by"] == "brake" and "Traceback" not in session.output
    assert bench.summary()["stop_reason"] == "interrupted"
