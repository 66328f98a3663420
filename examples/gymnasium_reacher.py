"""Learn in a Gymnasium environment. Run it as `python examples/gymnasium_reacher.py`."""

from pathlib import Path

import gymnasium

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.plants import GymnasiumPlant

CONFIG = Path(__file__).with_suffix(".yaml")

if __name__ == "__main__":
    env = gymnasium.make("Reacher-v5")
    env.reset(seed=0)  # the plant's episodes have this seed too, and so this target
    target = env.unwrapped.get_body_com("target").tolist()
    config = Config.load(CONFIG, {"task.tool_goal": target})
    result = learn(config, plant=GymnasiumPlant(env, config, seed=0))
    left = env.unwrapped.get_body_com("fingertip") - target
    print(f"{result.stop_reason} after {result.rollouts} episodes")
    print(f"the fingertip ended {1000 * (left @ left) ** 0.5:.2f} mm from the target")
