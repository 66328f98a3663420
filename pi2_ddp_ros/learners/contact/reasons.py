"""Why the learner of a contact gives up, and what the user can do."""

from ...config.task import MAX_STEPS
from .surroundings import MOST_DEPTH

AT_ONCE = (
    "the tool's force neared robot.force_limit as soon as it set out. Check that it presses on "
    "nothing at the start, and that the URDF has the tool's weight"
)
BLOCKED = (
    "the tool cannot get past {place} m within robot.force_limit, and nothing that it feels there "
    "shows a way round. Check the place in the task, or raise the limit. Without a sensor, the "
    "joints' friction counts against it"
)
NO_SURFACE = (
    f"the tool finds no surface to press on within {1e3 * MOST_DEPTH:g} mm of its path. "
    "Check the path, and the direction of the force: it is the one that the tool exerts"
)
TOO_FAST = (
    "at the task's pace the tool could strike or graze something harder than robot.force_limit "
    "allows. Make task.duration {seconds:g} s, or raise the limit"
)
TOO_LONG = (
    "feeling the way within robot.force_limit would take {seconds:.0f} s, which is more than "
    f"{MAX_STEPS} steps. Start nearer to the contact, or raise the limit or task.dt"
)
OUT_OF_ROLLOUTS = (
    "the rollouts ran out while the tool was still feeling its way; raise learner.max_rollouts"
)
OUT_OF_BOUNDS = (
    "following what the tool touches would pass a joint's limit, the floor or an obstacle. "
    "Do not list as an obstacle what it is meant to touch"
)
WRONG_SENSOR = (
    "the force sensor does not show the force that the joints feel. Check its sign and its frame: "
    "plant.force() is what the tool exerts, in the base's frame, and a topic's is set by "
    "control.wrench_sign. If it is sound, the limit is too low for the joints' friction"
)
FAR_ASIDE = (
    "what the tool touches leads it {distance:.0f} mm off its path, which is too far to be the "
    "contact that is meant. Check the places in the task"
)
HELD_ASIDE = (
    "what the tool touches holds it {distance:.3g} mm to one side of its path, so that it ends at "
    "{place} m. Put the goal there, or widen the tolerance to what is known of its place"
)
NOT_SENSED = (
    "without a sensor, the joints' friction leaves the force uncertain by {uncertainty:.2g} N. "
    "Add a sensor, or widen the term's tolerance"
)
