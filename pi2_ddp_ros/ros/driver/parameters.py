"""Reading all the ROS parameters of another node, without blocking."""

import math
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.client import Client
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.task import Future

PATIENCE = 1.0  # s for an answer, before asking again


class ParameterReader:
    """The names are listed first, since rclcpp gives no value at all if one name is unknown."""

    def __init__(self, node: Node, name: str) -> None:
        self.lister: Client = node.create_client(ListParameters, f"{name}/list_parameters")
        self.getter: Client = node.create_client(GetParameters, f"{name}/get_parameters")
        self.forget()

    def forget(self) -> None:
        self.names: list[str] | None = None
        self.call: Future | None = None
        self.asked = -math.inf

    def poll(self, now: float) -> dict[str, Any] | None:
        """Work towards an answer, while the node spins; return it once it has come."""
        if self.call and self.call.done():
            answer: Any = self.call.result()
            if self.names is not None:
                values = map(parameter_value_to_python, answer.values)
                return dict(zip(self.names, values, strict=False))
            self.names, self.call, self.asked = list(answer.result.names), None, -math.inf
        client = self.lister if self.names is None else self.getter
        if now - self.asked > PATIENCE and client.service_is_ready():
            wanted = {} if self.names is None else {"names": self.names}
            self.call, self.asked = client.call_async(client.srv_type.Request(**wanted)), now
        return None
