"""ros2_control's controller manager. Its service types exist wherever `ros2 control` does."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

from rclpy.client import Client
from rclpy.node import Node
from rclpy.task import Future

T = TypeVar("T")


def has_ros2_control() -> bool:
    return find_spec("controller_manager_msgs") is not None


class Answer(Generic[T]):
    """A service's future response, as a plain value."""

    def __init__(self, future: Future, convert: Callable[[Any], T]) -> None:
        self.future, self.convert = future, convert

    def done(self) -> bool:
        return self.future.done()

    def result(self) -> T:
        return self.convert(self.future.result())


class ControllerManager:
    def __init__(self, node: Node, name: str) -> None:
        from controller_manager_msgs.srv import ListControllers, SwitchController

        self.lister: Client = node.create_client(ListControllers, f"{name}/list_controllers")
        self.switcher: Client = node.create_client(SwitchController, f"{name}/switch_controller")
        self.name = node.resolve_service_name(name)

    def reachable(self) -> bool:
        return self.lister.service_is_ready() and self.switcher.service_is_ready()

    def list_controllers(self) -> Answer[dict[str, str]]:
        future = self.lister.call_async(self.lister.srv_type.Request())
        return Answer(future, lambda answer: {each.name: each.state for each in answer.controller})

    def switch(self, activate: Sequence[str], deactivate: Sequence[str]) -> Answer[str]:
        request = self.switcher.srv_type.Request()
        request.activate_controllers, request.deactivate_controllers = activate, deactivate
        request.strictness = request.STRICT
        request.activate_asap = True  # else the control loop runs neither controller for a while
        return Answer(self.switcher.call_async(request), _refusal)


def _refusal(answer: Any) -> str:
    return "" if answer.ok else getattr(answer, "message", "") or "see its log"
