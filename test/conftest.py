import re
import signal
from importlib.util import find_spec

import pytest

from pi2_ddp_ros.interrupts import handling
from pi2_ddp_ros.ros.process.network import stay_local

stay_local()

LACKS_ROS = re.compile(r"No module named '(rclpy|rcl_interfaces|\w+_msgs|\w+_srvs)'")


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    """Where there is no ROS at all, the files that import it are skipped."""
    report = (yield).get_result()
    if report.failed and find_spec("rclpy") is None and LACKS_ROS.search(str(report.longrepr)):
        report.outcome, report.longrepr = "skipped", (collector.nodeid, 0, "Skipped: needs ROS")


@pytest.fixture
def as_background_job():
    """Processes begin with Ctrl-C ignored, as they do after `&` in a script."""
    with handling([signal.SIGINT], signal.SIG_IGN):
        yield
