"""The simulated arm among things that it can touch or throw: `sim.scene`, in MuJoCo.

MuJoCo is optional, so this package is imported only when a config names a scene.
"""

from ...errors import ConfigError

try:
    import mujoco  # noqa: F401
except ImportError:
    raise ConfigError.at(
        "sim.scene", "needs MuJoCo, which is not installed; run `pip install mujoco`"
    ) from None

from .simulator import SceneSimulator
from .world import World

__all__ = ["SceneSimulator", "World"]
