"""The simulated autopilot's parameters, and the protocol from the vehicle's side.

It starts out set up for Roost, and knows only the parameters that Roost reads.
"""

from firmware_bridge.autopilots import PX4, Firmware, arducopter
from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.parameters import Parameter
from firmware_bridge.preflight import Needs
from firmware_bridge.route import Release
from firmware_bridge.sim import pack
from firmware_bridge.sim.airframe import Airframe

_PX4_FLOATS = ("BAT_", "BAT1_V", "MPC_")
_PX4_TIMEOUT_S = 10


class Parameters(dict[str, float]):
    def __init__(self, firmware: Firmware, airframe: Airframe, send: Send) -> None:
        self._bytewise, self._send = firmware.bytewise_integers, send
        needs = Needs(airframe.climb_ms, airframe.descent_ms, Release.WINCH, airframe.airspeed_ms)
        full_v = pack.resting_v(1.0)
        if firmware is PX4:
            self.update({each.name: each.value or 0 for each in PX4.settings(needs, {})})
            self.update(BAT1_N_CELLS=pack.CELLS, BAT1_V_CHARGED=full_v / pack.CELLS)
            self.update(COM_DL_LOSS_T=_PX4_TIMEOUT_S)
        else:
            capacity_mah = round(1000 * airframe.battery_wh / pack.resting_v(0.5))
            self.update(arducopter.setup(needs, capacity_mah, full_v), WINCH_TYPE=1)

    def receive(self, message: Message) -> None:
        match message.get_type():
            case "PARAM_REQUEST_LIST":
                for name in self:
                    self._report(name)
            case "PARAM_REQUEST_READ" if 0 <= message.param_index < len(self):
                self._report(list(self)[message.param_index])
            case "PARAM_REQUEST_READ" if message.param_id in self:
                self._report(message.param_id)
            case "PARAM_SET" if (name := message.param_id) in self:
                # PX4 ignores a value of the wrong type.
                if message.param_type == self._type(name) or not self._bytewise:
                    wire = message.param_value, self._type(name), self._bytewise
                    self[name] = Parameter.from_wire(*wire).value
                self._report(name)

    def _type(self, name: str) -> int:
        integer = self._bytewise and not name.startswith(_PX4_FLOATS)
        return int(mavlink.MAV_PARAM_TYPE_INT32 if integer else mavlink.MAV_PARAM_TYPE_REAL32)

    def _report(self, name: str) -> None:
        parameter = Parameter(self[name], self._type(name))
        value = parameter.to_wire(self._bytewise), parameter.type
        place = len(self), list(self).index(name)
        self._send(mavlink.MAVLink_param_value_message(name.encode(), *value, *place))
