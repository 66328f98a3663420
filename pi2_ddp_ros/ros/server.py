"""The server node: takes goals, has the controller node make each motion, and tells the outcome.

It stands where the learner node does in a session, so the controller is the same.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from ..config import Config
from ..control.realtime.angles import Angles
from ..control.realtime.phase import Phase
from ..control.realtime.whole_arm import require_real_time
from ..errors import ConfigError
from ..policy import Policy, Rollouts, Trials
from ..session import Served, Server, Stop
from ..session.chaining import CallFailed
from ..session.playback import outcome_words
from .arms.remote import RemoteArms
from .driver.gains import with_drivers_gains
from .process.runtime import FAREWELL, Runtime, own_node, run_process
from .viewer_markers import WHITE, Markers
from .wire import topics
from .wire.goals import Goal, from_goal, positions_of, to_outcome
from .wire.messages import to_generation

OLDEST_STATE = 0.5  # s; an older joint state does not tell where the arm is


class Cancelled(Exception):
    """Between two steps of a goal."""


class ServerNode:
    """Goals arrive in the spinning thread, and are served one at a time in the caller's."""

    def __init__(self, runtime: Runtime, node: Node, config: Config, folder: Path) -> None:
        self.node, self.config = node, config
        self.server = Server(folder, config=config, arm=(self._execute, self._call))
        self.server.on_plan, self.problem = self._show, self.server.problem
        require_real_time(self.problem, config)
        self.server.refresh()
        self.arms = RemoteArms(runtime, node, config, self.problem)
        self.outcomes = topics.OUTCOME.publisher(node)
        self.generation = topics.GENERATION.publisher(node)
        self.markers, self.picture = Markers(self.problem), topics.PLAN.publisher(node)
        self.goal: Goal | None = None  # from its arrival until its outcome
        self.cancelled = False
        self.state: tuple[float, bytes] = -np.inf, b""  # when it came, and the message
        for topic in topics.GOALS:
            topic.subscribe(node, self._take)
        node.create_service(Trigger, "~/cancel", self._cancel)
        if config.own_clock:
            # Left undecoded, since they come a thousand times a second and a goal needs one.
            states = topics.joint_states(config.control).under(topics.arms(config.control)[0])
            node.create_subscription(states.type, states.name, self._note, states.qos, raw=True)

    def serve(self) -> None:
        """Until the operator stops the controller, or the arm must not go on."""
        with self.arms.until_the_end():
            while True:
                move = f" of move {self.server.next_move}" if self.server.next_move else ""
                self.arms.say("serving", f"waiting for a goal{move}")
                self.arms.wait(lambda: self.goal is not None)
                self.arms.say("serving", f"going to a goal{move}")
                self._serve_one()
                self.server.refresh()

    def _serve_one(self) -> None:
        values: dict[str, object] = {"move": self.server.next_move}
        outcome, words = "aborted", "the server was interrupted"
        try:
            served = self._go()
            outcome, words = self._outcome(served), outcome_words(served)
            values |= {f"{miss.name} ({miss.unit})": miss.error for miss in served.misses}
            if served.payload_change:
                values["payload change (kg)"] = served.payload_change
                words += f"; the payload has changed by {served.payload_change:+.2f} kg"
        except ConfigError as refusal:
            outcome, words = "refused", str(refusal)
        except Cancelled:
            outcome, words = "cancelled", "the arm is at rest"
        except CallFailed as failure:
            outcome, words = "failed", str(failure)
        except Exception as error:
            words = str(error) or "the operator stopped the controller"
            raise
        finally:
            goal, self.goal = self.goal, None
            self._tell(goal, outcome, words, **values)

    def _go(self) -> Served:
        assert self.goal
        asked = from_goal(self.problem, self.problem.move(self.server.next_move), self.goal)
        return self.server.move(**asked, start=self._position() if self.config.own_clock else None)

    def _outcome(self, served: Served) -> str:
        if served.limit_passed or served.fault:
            return "aborted"
        if served.completed:
            return "succeeded" if served.succeeded else "missed"
        return "cancelled" if self.cancelled else "aborted"

    def _position(self) -> list[float]:
        came, message = self.state
        if time.monotonic() - came > OLDEST_STATE:
            raise ConfigError(f"no joint state has come for {OLDEST_STATE:g} s")
        q = np.array(positions_of(self.problem, deserialize_message(message, JointState)))
        limits, home = self.problem.robot.limits, self.problem.start[: len(q)]
        continuous = np.isinf(limits.upper - limits.lower) & self.problem.kinematics.turns
        q = Angles(continuous, home).nearest(q, np.array(self.server.position or home))
        return list(np.clip(q, limits.lower, limits.upper))

    def _execute(self, trials: Trials, number: int) -> Rollouts:
        self._require_wanted()
        rollouts = self.arms.execute(trials, number, unless=lambda: self.cancelled)
        if not rollouts.spoiled[0]:
            self.generation.publish(to_generation(rollouts))
        return rollouts

    def _call(self, name: str) -> None:
        self._require_wanted()
        self.arms.call(name)

    def _require_wanted(self) -> None:
        if self.cancelled:
            raise Cancelled

    def _show(self, policy: Policy) -> None:
        q = policy.x_ref[:, : self.problem.robot.n]
        markers = [self.markers.goal(q[-1]), self.markers.path("plan", q, WHITE)]
        self.picture.publish(MarkerArray(markers=markers))

    def _take(self, goal: Goal) -> None:
        """None waits: an arm that is armed or resumed must not set off for an old goal."""
        controller = self.arms.links[0].peer.status
        if self.goal is not None:
            self._tell(goal, "refused", "another goal is under way; await or cancel it")
        elif controller.phase in ("", Phase.WAITING) or controller.paused:
            why = controller.message or "it has not appeared"
            state = "paused" if controller.paused else "not armed"
            self._tell(goal, "refused", f"the controller is {state}: {why}")
        else:
            self.cancelled, self.goal = False, goal
            self.arms.news.set()

    def _cancel(self, request: Any, response: Any) -> Any:
        self.cancelled = response.success = self.goal is not None
        response.message = "cancelling" if response.success else "no goal is under way"
        self.arms.news.set()
        return response

    def _note(self, message: bytes) -> None:
        self.state = time.monotonic(), message

    def _tell(self, goal: Goal | None, outcome: str, words: str, **values: object) -> None:
        assert goal
        self.node.get_logger().info(f"{outcome}: {words}")
        self.outcomes.publish(to_outcome(goal, outcome, words, **values))


def _work() -> None:
    with Runtime(sys.argv) as runtime:
        node, config, parameters = own_node(runtime, "server")
        if not parameters.get("result"):
            raise ConfigError.at("result", "expected the folder of a session, found nothing")
        folder = Path(str(parameters["result"]))
        server = ServerNode(runtime, node, with_drivers_gains(config, sys.argv), folder)
        runtime.start()
        try:
            server.serve()
        except Stop:
            node.get_logger().info("the operator has stopped the controller")
        finally:
            time.sleep(FAREWELL)


def main() -> None:
    run_process("server", _work)


if __name__ == "__main__":
    main()
