"""What a stay on a site's pad does for an aircraft's battery."""

import math

from planner.operation import Aircraft, Site
from planner.search import battery


def charging_s(site: Site, aircraft: Aircraft, have_wh: float, need_wh: float) -> float:
    """Infinite if the aircraft can never have that much there."""
    if need_wh > aircraft.battery_wh:
        return math.inf
    return battery.charging_s(*_supply(site, aircraft), have_wh, need_wh)


def charged_wh(site: Site, aircraft: Aircraft, have_wh: float, seconds: float) -> float:
    """The charge after so long on the pad, or that long before if `seconds` is negative."""
    return battery.charged_wh(*_supply(site, aircraft), have_wh, seconds, aircraft.battery_wh)


def _supply(site: Site, aircraft: Aircraft) -> tuple[float, float, float]:
    swap_s = math.inf if site.swap_s is None else site.swap_s
    return site.charger_w / 3600, swap_s, aircraft.taper_from * aircraft.battery_wh
