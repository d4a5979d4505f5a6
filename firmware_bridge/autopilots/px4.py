"""PX4, from its documentation and source. Its firmware has not been flown."""

import math
from dataclasses import replace
from enum import IntEnum

from firmware_bridge.autopilots.firmware import Firmware
from firmware_bridge.codec import mavlink
from firmware_bridge.mission import Item, land_and_release
from firmware_bridge.preflight import (
    CRITICAL_CHARGE,
    LOW_CHARGE,
    Needs,
    Setting,
    Values,
    between,
    bits,
    rates,
)
from firmware_bridge.route import Release


def custom_mode(main: int, sub: int = 0) -> int:
    return main << 16 | sub << 24


class Mode(IntEnum):
    MANUAL = custom_mode(1)
    ALTITUDE = custom_mode(2)
    POSITION = custom_mode(3)
    TAKEOFF = custom_mode(4, 2)
    HOLD = custom_mode(4, 3)
    MISSION = custom_mode(4, 4)
    RETURN = custom_mode(4, 5)
    LAND = custom_mode(4, 6)
    OFFBOARD = custom_mode(6)


def _adapt(item: Item) -> Item:
    """Zero would mean facing north, and no throttle."""
    if item.placed:
        return replace(item, param4=math.nan)
    return replace(item, param3=-1) if item.command == mavlink.MAV_CMD_DO_CHANGE_SPEED else item


def _settings(needs: Needs, values: Values) -> list[Setting]:
    timing = "battery failsafe would come too early or too late"
    return [
        Setting("NAV_DLL_ACT", 2, "a lost link would not end a hold"),
        bits("COM_DLL_EXCEPT", values, "a lost link would upset the flight", on=1, off=2),
        Setting("RTL_TYPE", 2, "a return would fly straight through zones and hills"),
        Setting("COM_LOW_BAT_ACT", 3, "it would not return, then land, on a low battery"),
        Setting("BAT_CRIT_THR", LOW_CHARGE, f"the first {timing}", between(0.05, 0.25)),
        Setting("BAT_EMERGEN_THR", CRITICAL_CHARGE, f"the last {timing}", between(0.03, 0.1)),
        Setting("BAT1_N_CELLS", None, "the pack's cells are not counted", between(1, 24)),
        Setting("BAT1_V_CHARGED", None, "a full cell's voltage is unknown", between(3, 5)),
        Setting("GF_ACTION", 3, "a breached fence would not turn it back"),
        *rates(1, MPC_Z_V_AUTO_UP=needs.climb_ms, MPC_Z_V_AUTO_DN=needs.descent_ms),
    ]


PX4 = Firmware(
    name="PX4 1.16",
    mode_names={mode.value: mode.name for mode in Mode},
    mode_params=lambda mode: (mode >> 16 & 0xFF, mode >> 24),
    mission_mode=Mode.MISSION,
    hold_mode=Mode.HOLD,
    land_mode=Mode.LAND,
    return_mode=Mode.RETURN,
    return_path_mode=Mode.RETURN,
    stick_modes=frozenset({Mode.MANUAL, Mode.ALTITUDE, Mode.POSITION}),
    first_seq=0,
    max_items=500,  # The least that its boards hold.
    appends=False,
    drops={Release.PLACE: land_and_release},
    adapt=_adapt,
    keeps_terrain=False,
    needs_a_fence=False,
    bytewise_integers=True,
    settings=_settings,
    full_pack_v=lambda values: values.get("BAT1_N_CELLS", 0) * values.get("BAT1_V_CHARGED", 0),
)
