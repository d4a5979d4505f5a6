"""How a battery fills on the ground: by cable, on a tapering curve, or by a swap.

A charger gives its full power until the top `taper_wh` of the battery, and half from there.
"""

import math

from maps.compiler import inline

ROUNDING_S = 1e-3


@inline
def charging_s(
    wh_per_s: float, swap_s: float, knee_wh: float, have_wh: float, need_wh: float
) -> float:
    """How long it takes to have `need_wh`. `swap_s` is infinite where packs are not swapped."""
    if need_wh <= have_wh:
        return 0.0
    if wh_per_s == 0:
        return swap_s
    return min(swap_s, (_effort_wh(knee_wh, need_wh) - _effort_wh(knee_wh, have_wh)) / wh_per_s)


@inline
def charged_wh(
    wh_per_s: float, swap_s: float, knee_wh: float, have_wh: float, seconds: float, full_wh: float
) -> float:
    if seconds + ROUNDING_S >= swap_s and swap_s < math.inf:
        return full_wh
    effort_wh = _effort_wh(knee_wh, have_wh) + wh_per_s * seconds
    return min(full_wh, effort_wh - max(0.0, effort_wh - knee_wh) / 2)


@inline
def _effort_wh(knee_wh: float, battery_wh: float) -> float:
    """What a charger would give at full power in the time that it takes to charge this far."""
    return battery_wh + max(0.0, battery_wh - knee_wh)
