"""ArduCopter 4.6, as read in its source and flown in SITL."""

from enum import IntEnum

from firmware_bridge.autopilots.firmware import Firmware
from firmware_bridge.mission import payload_place, winch_down
from firmware_bridge.preflight import (
    CRITICAL_CHARGE,
    LOW_CHARGE,
    Needs,
    Setting,
    Values,
    between,
    bits,
    one_of,
    rates,
)
from firmware_bridge.route import Release

# Item 0 is the home slot: whatever is uploaded there is acknowledged, then replaced.
FIRST_SEQ = 1

# What SITL stores, home included. A smaller board refuses the upload by itself.
MAX_ITEMS = 650

# A mission flies on without a link, so this only times a hold. That is often just short of a zone
# or another aircraft, and the return path leads on towards it, so a short silence must not end it.
LINK_TIMEOUT_S = 90

# A payload place reports "reached" whether or not it let go, so only its words tell.
RELEASE_TEXTS = (
    "PayloadPlace: Releasing the gripper",
    "Gripper load releasing",
    "Gripper load released",
)
NO_GROUND_TEXT = "PayloadPlace: Reached maximum descent"


class Mode(IntEnum):
    STABILIZE = 0
    ALT_HOLD = 2
    AUTO = 3
    GUIDED = 4
    LOITER = 5
    RTL = 6
    LAND = 9
    POSHOLD = 16
    BRAKE = 17
    SMART_RTL = 21
    AUTO_RTL = 27


def setup(needs: Needs, capacity_mah: float, full_pack_v: float) -> dict[str, float]:
    """Parameters with which a simulated aircraft, which has no RC receiver, passes preflight."""
    given = {"BATT_CAPACITY": capacity_mah, "MOT_BAT_VOLT_MAX": full_pack_v}
    given |= {"FS_THR_ENABLE": 0, "GRIP_TYPE": 1}  # Its gripper is a servo.
    wanted = {each.name: each.value for each in _settings(needs, given) if each.value is not None}
    return wanted | given


def _settings(needs: Needs, values: Values) -> list[Setting]:
    return [
        *_mission(needs, values),
        *_failsafes(values),
        *_plain_return(values),
        *rates(100, WPNAV_SPEED_UP=needs.climb_ms, WPNAV_SPEED_DN=needs.descent_ms),
        # A failsafe's change of mode discards the commanded speed, when energy is at its shortest.
        *rates(100, WPNAV_SPEED=needs.cruise_ms),
    ]


def _mission(needs: Needs, values: Values) -> list[Setting]:
    settings = [
        bits("MIS_OPTIONS", values, "a landing would not end the mission", off=1 | 4),
        bits("ARMING_CHECK", values, "it could arm while unfit to fly", on=1),
        Setting("WPNAV_RADIUS", 200, "it would cut the corners of its route", between(5, 500)),
        Setting("MIS_RESTART", 0, "resuming would start the mission again"),
        Setting("GRIP_ENABLE", 1, "parcels would not be released", reboot=True),
        Setting("GRIP_TYPE", None, "there is no gripper to open", one_of(1, 2), reboot=True),
        Setting("LAND_SPEED", 50, "it would touch down too slowly or too hard", between(50, 75)),
        Setting("LAND_SPEED_HIGH", 100, "it could hit a pad above home hard", between(1, 100)),
    ]
    if needs.release is Release.WINCH:
        settings += [
            Setting("WINCH_TYPE", None, "the winch is not set up", between(1, 2)),
            Setting("WINCH_RATE_MAX", 1, "parcels would be let go in the air", between(1, 10)),
        ]
    return settings


def _failsafes(values: Values) -> list[Setting]:
    capacity_mah = values.get("BATT_CAPACITY", 0)

    def threshold(name: str, charge: float, stage: str) -> Setting:
        allowed = between(max(1, charge / 2 * capacity_mah), 2.5 * charge * capacity_mah)
        harm = f"the {stage} battery failsafe would come too early, too late or never"
        return Setting(name, round(charge * capacity_mah), harm, allowed)

    return [
        Setting("SYSID_MYGCS", 255, "the link failsafe would not listen for this station"),
        Setting("FS_GCS_ENABLE", 6, "a lost link would not lead to the return path"),
        Setting("FS_GCS_TIMEOUT", LINK_TIMEOUT_S, "a lost link would end a hold too soon or late"),
        # Carry on in a mission, a landing or a pilot's hands, and keep hold of the parcel.
        bits("FS_OPTIONS", values, "a lost link would upset the flight", on=2 | 8 | 16, off=32),
        Setting("FS_THR_ENABLE", 6, "losing RC would not lead to the return path", one_of(0, 6)),
        Setting("FS_EKF_ACTION", 1, "it would drift without a position", one_of(1, 3)),
        Setting("FS_DR_ENABLE", 1, "it would fly home blind without GPS", one_of(0, 1)),
        Setting("BATT_CAPACITY", None, "the pack's size is unknown", between(1, 1e7)),
        Setting("MOT_BAT_VOLT_MAX", None, "a full pack's voltage is unknown", between(1, 1e3)),
        Setting("BATT_FS_LOW_ACT", 6, "a low battery would not lead to the return path"),
        Setting("BATT_FS_CRT_ACT", 1, "it would not land on a critical battery"),
        threshold("BATT_LOW_MAH", LOW_CHARGE, "low"),
        threshold("BATT_CRT_MAH", CRITICAL_CHARGE, "critical"),
    ]


def _plain_return(values: Values) -> list[Setting]:
    """For a breached fence or a pilot's RTL switch, which ignore the return path."""
    hills = "a return to launch would fly into hills"
    return [
        Setting("FENCE_ENABLE", 1, "fences would be ignored"),
        Setting("FENCE_TYPE", 4, "zones would be ignored, or a limit from home would end flights"),
        Setting("FENCE_ACTION", 1, "a breached fence would not turn it back"),
        Setting("OA_TYPE", 2, "a return to launch would cross zones", reboot=True),
        bits("OA_OPTIONS", values, "it would stop at every waypoint", on=4),
        Setting("RALLY_LIMIT_KM", 0, "rally points would be ignored"),
        Setting("RALLY_INCL_HOME", 0, "it could return to a pad that another has since taken"),
        Setting("RTL_ALT", 6000, "it would return too low or too high", between(4000, 11000)),
        Setting("RTL_ALT_FINAL", 0, "a return to launch would not end in a landing"),
        Setting("RTL_ALT_TYPE", 1, hills),
        Setting("TERRAIN_ENABLE", 1, hills),
        Setting("WPNAV_RFND_USE", 0, hills),
    ]


ARDUCOPTER = Firmware(
    name="ArduCopter 4.6",
    mode_names={mode.value: mode.name for mode in Mode},
    mode_params=lambda mode: (mode,),
    mission_mode=Mode.AUTO,
    hold_mode=Mode.GUIDED,  # LOITER obeys the throttle stick, and BRAKE ignores a lost link.
    land_mode=Mode.LAND,
    return_mode=Mode.RTL,
    return_path_mode=Mode.AUTO_RTL,
    stick_modes=frozenset({Mode.STABILIZE, Mode.ALT_HOLD, Mode.LOITER, Mode.POSHOLD}),
    first_seq=FIRST_SEQ,
    max_items=MAX_ITEMS,
    appends=True,
    drops={Release.PLACE: payload_place, Release.WINCH: winch_down},
    adapt=lambda item: item,
    keeps_terrain=True,
    needs_a_fence=True,
    bytewise_integers=False,
    settings=_settings,
    full_pack_v=lambda values: values.get("MOT_BAT_VOLT_MAX", 0),
)
