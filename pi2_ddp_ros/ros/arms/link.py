"""The controller's side of an arm, on either clock."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from rclpy.node import Node

from ...config import Config
from ...control.realtime.interlock import Interlock
from ...control.realtime.phase import Phase
from ...policy import Rollouts, Trials
from ...problem import Problem
from ..wire import topics


def how_to(node: Node, service: str) -> str:
    return f"ros2 service call {node.get_fully_qualified_name()}/{service} std_srvs/srv/Trigger"


class ArmLink(ABC):
    resettable = False

    def __init__(
        self,
        node: Node,
        config: Config,
        problem: Problem,
        interlock: Interlock,
        deliver: Callable[[Rollouts], None],
    ) -> None:
        self.node, self.config, self.control = node, config, config.control
        self.problem, self.interlock, self.deliver = problem, interlock, deliver
        self.commands = topics.commands(config.control).publisher(node)

    @abstractmethod
    def submit(self, trial: Trials, tag: str) -> None:
        """Execute the trial as soon as the interlock allows, and deliver its rollout."""

    @abstractmethod
    def withdraw(self) -> None:
        """Forget the trial. It has not begun, and the arm is holding or not yet armed."""

    @abstractmethod
    def poll(self, now: float) -> None:
        """Called every POLL seconds."""

    @property
    @abstractmethod
    def phase(self) -> Phase:
        """`finished` once the process may end."""

    def objection(self) -> str:
        """Why the arm cannot be armed yet, if it cannot."""
        return ""

    def release(self) -> str:
        """Let go of the arm for good; or say why not."""
        return ""

    def advice(self) -> str:
        """What the operator should know or do in this phase."""
        return ""

    @property
    def unwatched(self) -> float:
        """For how many seconds the arm had a torque while nobody read its state."""
        return 0.0

    def figures(self) -> dict[str, float]:
        return {}
