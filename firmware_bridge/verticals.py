"""The climb that a new route must begin with, if the vehicle is over a drop or a pad."""

from dataclasses import replace

from firmware_bridge.flight import Flight
from firmware_bridge.route import Route, Waypoint
from firmware_bridge.telemetry import Telemetry

IN_PLACE_M, _BELOW_M = 15.0, 5.0


def climb_first(flight: Flight, at: Telemetry | None, route: Route) -> list[Waypoint]:
    """From low over a drop or a pad, a straight line to elsewhere would cross rooftops."""
    top = _overhead(flight, at)
    if top is None or not route or top.distance_m(route[0]) < IN_PLACE_M:
        return []
    alt_amsl_m = min(top.alt_amsl_m, route[0].alt_amsl_m)
    return [replace(route[0], lat=top.lat, lon=top.lon, alt_amsl_m=alt_amsl_m)]


def _overhead(flight: Flight, at: Telemetry | None) -> Waypoint | None:
    """The top of the vertical that the vehicle is on, if it is on one."""
    section, index = flight.section, flight.waypoint
    here = section.route[index]
    moved_off = flight.steered and at and here.metres_from(at.lat, at.lon) > IN_PLACE_M
    if index and here.over(section.route[index - 1]) and not moved_off:
        column = (each for each in section.route if each.over(here))
        return max(column, key=lambda each: each.alt_amsl_m)
    # It may be taking off, or still climbing out of a drop that an earlier route had.
    for item in (section.items[seq] for seq in section.seqs(index)):
        goal = Waypoint(*item.lat_lon, item.alt_m - flight.mission.offset_m, 0.0)
        is_near = at is not None and goal.metres_from(at.lat, at.lon) < IN_PLACE_M
        if at and is_near and item.alt_m - at.alt_amsl_m > _BELOW_M:
            return goal
    return None
