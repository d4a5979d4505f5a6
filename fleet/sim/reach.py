"""Whether a copter that landed off a pad could truly have reached one.

It is asked of every moment from just after the flight's last trouble, with the copter's own
physics, its true charge and the true wind, along the shortest way round the zones.
"""

from dataclasses import replace

import numpy as np

from fleet.sim.record import Landing, Record, Samples
from maps.airspace import Airspace
from maps.arrays import Floats, Ints
from maps.zones import Zones
from planner.airways import envelope

NOTICE_S = 10.0  # from a trouble until an aircraft can have turned
EVERY_S = 10
LAST_CHARGE = 0.02  # no gauge can be trusted with less
LANDING_S = 60.0  # to stop, and come down from cruise


def pad_was_reachable(record: Record, samples: Samples, landing: Landing) -> bool:
    operation = record.operation
    moments = _moments(record, samples, landing)
    pads = operation.pads
    pads_xy = np.array([operation.pad_xy(pad) for pad in pads])
    world = replace(operation.world, zones=Zones(record.zones))
    airspace = Airspace(world, envelope(operation.rules), landing.time_s, landing.time_s)
    for i in moments.tolist():
        paths = airspace.paths(np.broadcast_to(samples.xy[i], pads_xy.shape), pads_xy)
        for pad, path in zip(pads, paths, strict=True):
            if len(path):
                seconds, spare = _flown(record, samples, i, path)
                arrival_s = float(samples.time_s[i]) + seconds
                blocks = [*record.closures, *record.stays]
                if spare >= LAST_CHARGE and not any(b.holds(pad, arrival_s) for b in blocks):
                    return True
    return False


def _moments(record: Record, samples: Samples, landing: Landing) -> Ints:
    """The samples from which the station could have sent it elsewhere."""
    time_s, name = samples.time_s, list(record.copters)[landing.copter]
    flight = (samples.copter == landing.copter) & (time_s >= landing.took_off_s)
    cruising = samples.alt_amsl_m - samples.ground_m >= record.operation.rules.clearance_m
    free = flight & (time_s <= landing.time_s) & cruising & samples.can_be_told
    last_s = time_s[free].max(initial=landing.took_off_s)
    troubles_s = [at_s for at_s, who in record.troubles_s if who in (name, None) and at_s < last_s]
    from_s = min(max([landing.took_off_s, *troubles_s]) + NOTICE_S, last_s)
    return np.flatnonzero(free & (time_s >= from_s))[::EVERY_S]


def _flown(record: Record, samples: Samples, i: int, path: Floats) -> tuple[float, float]:
    """How long a path takes at cruising airspeed from a sample, and the charge that it leaves."""
    copter = list(record.copters.values())[samples.copter[i]]
    airframe, (east_ms, north_ms) = copter.airframe, samples.wind_ms[i]
    east, north, rise = np.diff(path, axis=0).T
    run = np.maximum(np.hypot(east, north), 1e-9)
    along_ms = (east * east_ms + north * north_ms) / run
    across_ms = (east * north_ms - north * east_ms) / run
    ground_ms = along_ms + np.sqrt(np.maximum(airframe.airspeed_ms**2 - across_ms**2, 0))
    sloping_s = np.maximum(rise / airframe.climb_ms, -rise / airframe.descent_ms)
    seconds = float(np.maximum(run / np.maximum(ground_ms, 1e-3), sloping_s).sum()) + LANDING_S
    power_w = copter.appetite * airframe.power_w(samples.payload_kg[i], airframe.airspeed_ms, 0)
    used_wh = power_w / airframe.battery_health * seconds / 3600
    return seconds, float(samples.energy_wh[i] - used_wh) / airframe.battery_wh
