"""How many rollouts the default learner needs, beside its peers."""

import logging

# The plants read `sim.*` themselves, so the warning that it has no effect is untrue here.
logging.getLogger("pi2_ddp_ros.config.unused").setLevel(logging.ERROR)
