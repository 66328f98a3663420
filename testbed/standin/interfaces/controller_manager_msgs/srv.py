import json

from rcl_interfaces.msg import ParameterValue
from rcl_interfaces.srv import GetParameters

from .msg import ControllerState

Request, Response = GetParameters.Request, GetParameters.Response


def _texts(message):
    if isinstance(message, Request):
        return list(message.names)
    return [value.string_value for value in message.values]


def _field(name, convert=lambda value: value):
    def get(message):
        return convert(dict(map(json.loads, _texts(message)))[name])

    def put(message, value):
        texts = [*_texts(message), json.dumps([name, value])]
        if isinstance(message, Request):
            message.names = texts
        else:
            message.values = [ParameterValue(string_value=text) for text in texts]

    return property(get, put)


for _name in ("activate_controllers", "deactivate_controllers", "strictness", "activate_asap"):
    setattr(Request, _name, _field(_name))
Request.STRICT = 2
Response.ok, Response.message = _field("ok"), _field("message")
Response.controller = _field("controller", lambda rows: [ControllerState(*row) for row in rows])

ListControllers = SwitchController = GetParameters
