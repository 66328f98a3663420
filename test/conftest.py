import signal

import pytest

from pi2_ddp_ros.interrupts import handling
from pi2_ddp_ros.ros.process.network import stay_local

stay_local()


@pytest.fixture
def as_background_job():
    """Processes begin with Ctrl-C ignored, as they do after `&` in a script."""
    with handling([signal.SIGINT], signal.SIG_IGN):
        yield
