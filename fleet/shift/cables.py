"""When a charging cable that a person has put on must come off, and when it must go back."""

from fleet.desk import Desk
from fleet.unit import Unit

FULL = 0.99
IDLE_S = 600.0  # an unplugged drone that will wait this long had better be charging


def charged(desk: Desk, unit: Unit) -> bool:
    """Whether its next flight needs no more from the cable."""
    full_wh, thirst = unit.drone.aircraft.battery_wh, max(1.0, unit.thirst * desk.windage)
    needed_wh = desk.operation.rules.reserve * full_wh + thirst * unit.queue[0].track.energy_wh
    return unit.battery_wh >= min(needed_wh, FULL * full_wh)


def wants_cable(desk: Desk, unit: Unit) -> bool:
    """Plans count on a charge wherever there is power, so it cannot be left off for long."""
    if unit.battery_wh >= FULL * unit.drone.aircraft.battery_wh or not unit.heard(desk.now_s):
        return False
    if unit.queue:
        return not charged(desk, unit) or unit.queue[0].start_s > desk.now_s + IDLE_S
    return desk.now_s > unit.handled_s + IDLE_S
