"""A flight as the files that other ground stations open.

They hold the route, with heights above sea level as the terrain file has them. Escapes and
return paths are left out: another station would show them as part of the flight.
"""

import json
import math

from firmware_bridge.autopilots import ARDUCOPTER, PX4
from firmware_bridge.codec import mavlink
from firmware_bridge.fences import RALLY_HEIGHT_M, fitting
from firmware_bridge.layout import Mission
from firmware_bridge.mission import Item
from firmware_bridge.route import FlightPlan, Place

_ABSOLUTE_ALTITUDE = 2  # QGroundControl's name for it.


def plan_file(plan: FlightPlan, home: Place, px4: bool = False) -> str:
    """A QGroundControl .plan, with the fences and rally points."""
    speed_ms = max(waypoint.speed_ms for waypoint in plan.route)
    polygons = [
        {"version": 1, "inclusion": False, "polygon": polygon} for polygon in fitting(plan.fences)
    ]
    # A .plan's rally heights count from home.
    height_m = RALLY_HEIGHT_M - home.alt_amsl_m
    points = [[pad.lat, pad.lon, round(pad.alt_amsl_m + height_m)] for pad in plan.rally]
    document = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "Roost",
        "mission": {
            "version": 2,
            "firmwareType": (
                mavlink.MAV_AUTOPILOT_PX4 if px4 else mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
            ),
            "vehicleType": mavlink.MAV_TYPE_QUADROTOR,
            "cruiseSpeed": speed_ms,
            "hoverSpeed": speed_ms,
            "globalPlanAltitudeMode": _ABSOLUTE_ALTITUDE,
            "plannedHomePosition": [home.lat, home.lon, home.alt_amsl_m],
            "items": [_simple_item(*each) for each in enumerate(_items(plan, px4), 1)],
        },
        "geoFence": {"version": 2, "circles": [], "polygons": polygons},
        "rallyPoints": {"version": 2, "points": points},
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def waypoints_file(plan: FlightPlan, home: Place, px4: bool = False) -> str:
    """The plain text of Mission Planner and MAVProxy, in which line 0 is always home."""
    first = Item.at(mavlink.MAV_CMD_NAV_WAYPOINT, home.lat, home.lon, home.alt_amsl_m)
    lines = ["QGC WPL 110"]
    for seq, item in enumerate([first, *_items(plan, px4)]):
        header = (str(each) for each in (seq, int(seq == 0), item.frame, item.command))
        params = ("NaN" if math.isnan(param) else f"{param:.2f}" for param in item.params)
        place = (f"{degrees:.7f}" for degrees in item.lat_lon)
        lines.append("\t".join([*header, *params, *place, f"{item.alt_m:.2f}", "1"]))
    return "\n".join(lines) + "\n"


def _items(plan: FlightPlan, px4: bool) -> list[Item]:
    alone = FlightPlan(plan.route, release=plan.release)
    return list(Mission.of(alone, PX4 if px4 else ARDUCOPTER).sections[0].items.values())


def _simple_item(number: int, item: Item) -> dict[str, object]:
    params = [None if math.isnan(param) else round(param, 2) for param in item.params]
    alt_m = round(item.alt_m, 2)
    height = {"Altitude": alt_m, "AltitudeMode": _ABSOLUTE_ALTITUDE, "AMSLAltAboveTerrain": None}
    return {
        "type": "SimpleItem",
        "doJumpId": number,
        "command": item.command,
        "frame": item.frame,
        "autoContinue": True,
        "params": [*params, *item.lat_lon, alt_m],
    } | (height if item.placed else {})
