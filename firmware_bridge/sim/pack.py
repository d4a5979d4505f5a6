"""A 12-cell lithium pack: its voltage at rest and under load, and how fast it takes a charge."""

import math
from bisect import bisect_right

CELLS = 12
RESISTANCE_OHM = 0.03
FAILING_OHM = 0.15  # With one bad cell.

# A cell at rest: nearly straight, with a knee just before it is empty.
_CHARGES = (0.0, 0.05, 0.1, 0.25, 0.5, 0.8, 1.0)
_CELL_V = (3.0, 3.25, 3.37, 3.53, 3.75, 4.0, 4.2)

_LAST_CHARGING_SHARE = 0.21  # Of the charger's power, at which it calls the pack full.


def resting_v(charge: float) -> float:
    i = min(max(bisect_right(_CHARGES, charge), 1), len(_CHARGES) - 1)
    share = (charge - _CHARGES[i - 1]) / (_CHARGES[i] - _CHARGES[i - 1])
    return CELLS * (_CELL_V[i - 1] + share * (_CELL_V[i] - _CELL_V[i - 1]))


def loaded_v(charge: float, power_w: float, resistance_ohm: float) -> float:
    """At the terminals. It cannot sag below half, where a source gives its greatest power."""
    open_v = resting_v(charge)
    return (open_v + math.sqrt(max(0.0, open_v**2 - 4 * resistance_ohm * power_w))) / 2


def charging_share(charge: float, taper_from: float) -> float:
    """Of the charger's power: all of it at first, then ever less at a constant voltage."""
    if charge <= taper_from:
        return 1.0
    return 1 - (1 - _LAST_CHARGING_SHARE) * (charge - taper_from) / (1 - taper_from)
