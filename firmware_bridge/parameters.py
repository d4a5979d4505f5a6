"""The parameter protocol, from the station's side.

An autopilot does not answer for a name that it lacks, so silence about one name, while it
answers for others, means that there is no such parameter.
"""

import math
import struct
from collections.abc import Iterable
from dataclasses import dataclass

from firmware_bridge.codec import Message, mavlink
from firmware_bridge.dialogue import Dialogue, Exchange
from firmware_bridge.errors import RequestError

_WINDOW = 12  # ArduPilot queues 20 requests, and drops any more.
_BY_NAME = -1


@dataclass(frozen=True)
class Parameter:
    value: float
    type: int  # A MAV_PARAM_TYPE.

    @classmethod
    def from_wire(cls, field: float, type: int, bytewise: bool) -> "Parameter":
        if bytewise and type == mavlink.MAV_PARAM_TYPE_INT32:
            (field,) = struct.unpack("<i", struct.pack("<f", field))
        return cls(field, type)

    def to_wire(self, bytewise: bool) -> float:
        if bytewise and self.type == mavlink.MAV_PARAM_TYPE_INT32:
            return float(struct.unpack("<f", struct.pack("<i", round(self.value)))[0])
        return self.value


def request(dialogue: Dialogue, name: str) -> None:
    fields = name.encode(), _BY_NAME
    dialogue.send(mavlink.MAVLink_param_request_read_message(*dialogue.target, *fields))


def read(
    dialogue: Dialogue, names: Iterable[str], bytewise: bool
) -> Exchange[dict[str, Parameter]]:
    """Those of the named parameters that exist."""
    asked_s = dict.fromkeys(names, -math.inf)
    found: dict[str, Parameter] = {}
    progress_s, message = dialogue.now_s, None
    while asked_s and dialogue.now_s - progress_s < dialogue.patience_s:
        # Names never asked for go out as answers come in; repeats wait for a pause.
        waiting = sum(dialogue.now_s - at_s < dialogue.retry_s for at_s in asked_s.values())
        for name in sorted(asked_s, key=asked_s.__getitem__)[: max(0, _WINDOW - waiting)]:
            overdue = message is None and dialogue.now_s - asked_s[name] >= dialogue.retry_s
            if overdue or asked_s[name] == -math.inf:
                asked_s[name] = dialogue.now_s
                request(dialogue, name)
        message = yield
        if message and message.get_type() == "PARAM_VALUE" and message.param_id in asked_s:
            del asked_s[message.param_id]
            progress_s = dialogue.now_s
            if math.isfinite((parameter := _parse(message, bytewise)).value):
                found[message.param_id] = parameter
    if asked_s and not found:
        raise RequestError("no answer to PARAM_REQUEST_READ")
    return found


def write(dialogue: Dialogue, name: str, parameter: Parameter, bytewise: bool) -> Exchange[None]:
    """Set a parameter, and see it echoed with its new value."""

    def echoes(message: Message) -> bool:
        return (
            message.get_type() == "PARAM_VALUE"
            and message.param_id == name
            and math.isclose(_parse(message, bytewise).value, parameter.value, rel_tol=1e-6)
        )

    fields = name.encode(), parameter.to_wire(bytewise), parameter.type
    try:
        yield from dialogue.ask(
            mavlink.MAVLink_param_set_message(*dialogue.target, *fields), echoes
        )
    except RequestError as error:
        raise RequestError(f"the vehicle did not take {name} = {parameter.value:g}") from error


def _parse(message: Message, bytewise: bool) -> Parameter:
    return Parameter.from_wire(message.param_value, message.param_type, bytewise)
