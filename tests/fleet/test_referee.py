"""The referee against copters that are moved by hand, with no station to mislead it."""

import numpy as np
import pytest

from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sim.faults import Fault
from firmware_bridge.sim.fleet import SimulatedCopter
from fleet.ledger import Ledger
from fleet.sim.crew import SimulatedCrew
from fleet.sim.record import Block, Record
from fleet.sim.referee import judge
from fleet.view import OrderState
from maps.schedule import Period
from planner.operation import Pad
from tests.town import GROUND_M, NOON, PROJECTION, order, site, town, zone

TOWN = town(2, [site("field", "alternate", 6000, pads=1)], [zone("wall", 1000, 300, 1200, 900)])
AIRFRAME = Airframe(10.0, 800.0, 1200.0, 4, 0.56, 16.0, 3.0, 2.0)
A = order("a", 500)


class Day:
    def __init__(self):
        self.copters = {name: self._parked(drone.home) for name, drone in TOWN.drones.items()}
        self.d1, self.d2 = self.copters.values()
        self.record, self.crew = Record(TOWN, self.copters), SimulatedCrew(TOWN, self.copters)
        self.ledger, self.now_s = Ledger([A]), NOON

    def _parked(self, pad):
        lat, lon = PROJECTION.to_lat_lon(TOWN.pad_xy(pad))
        return SimulatedCopter(AIRFRAME, lat, lon, lambda *_: GROUND_M, lambda *_: (0.0, 0.0))

    def put(self, copter, x, y=0.0, agl_m=60.0):
        copter.lat, copter.lon = PROJECTION.to_lat_lon((x, y))
        copter.airborne, copter.alt_amsl_m = agl_m > 0, GROUND_M + agl_m

    def fly(self, x, y=0.0, agl_m=60.0, seconds=1):
        self.put(self.d1, x, y, agl_m)
        for _ in range(seconds):
            self.now_s += 1
            self.record.look(self.now_s)

    def counts(self):
        counts = judge(self.record, self.ledger, self.crew, self.now_s).counts
        return {kind: n for kind, n in counts.items() if kind not in ("flights", "undelivered")}


@pytest.fixture
def day():
    return Day()


def test_each_stay_in_a_zone_or_near_another_aircraft_counts_once(day):
    day.put(day.d2, 1100, 280)
    for y in (305, 400, 0, 305):
        day.fly(1100, y, seconds=3)
    assert day.counts() == {"zone_incursions": 2, "separation_losses": 2}


@pytest.mark.parametrize(("seconds", "kind"), [(28, "caught_by_zones"), (32, "zone_incursions")])
def test_a_zone_that_appears_overhead_must_be_left_at_once(day, seconds, kind):
    day.record.sudden_zones.append(zone("fire", 1900, -500, 3000, 500, periods=(Period(NOON),)))
    day.fly(2000, seconds=seconds)
    day.fly(1800)
    assert day.counts() == {kind: 1}


def test_flying_into_a_zone_that_appeared_far_ahead_is_an_incursion(day):
    day.record.sudden_zones.append(zone("fire", 1900, -500, 3000, 500, periods=(Period(NOON),)))
    day.fly(1700, seconds=11)
    day.fly(1901)
    assert day.counts() == {"zone_incursions": 1}


@pytest.mark.parametrize(
    ("energy_wh", "field_closed", "avoidable"), [(50, False, 0), (65, False, 1), (65, True, 0)]
)
def test_a_landing_off_a_pad_always_counts_and_fails_if_one_was_in_reach(
    day, energy_wh, field_closed, avoidable
):
    day.record.closures += [Block(Pad("field", 0), NOON)] * field_closed
    day.d1.energy_wh = energy_wh  # the field is 123 s away, which takes 42 Wh; 16 must be left
    day.fly(5000, seconds=15)
    day.fly(5000, agl_m=0)
    counts = day.counts()
    assert counts.pop("avoidable_off_pad_landings", 0) == avoidable
    assert counts == {"off_pad_landings": 1}


@pytest.mark.parametrize("fault", Fault)
def test_only_a_motor_or_gps_fault_excuses_a_crash(day, fault):
    day.d1.inject(fault)
    day.fly(3000)
    day.d1.crashed = True
    day.fly(3000, agl_m=0)
    assert day.counts() == {"excused" if fault in ("motor", "gps") else "aircraft_lost": 1}


def test_a_pad_holds_one_aircraft_and_none_when_it_is_closed(day):
    day.record.closures.append(Block(Pad("field", 0), NOON))
    for place in ((6000, 0), TOWN.pad_xy(Pad("depot", 1))):
        day.fly(*place, seconds=61)
        day.fly(*place, agl_m=0)
    assert day.counts() == {"closed_pad_landings": 1, "separation_losses": 1}


def test_a_helicopter_that_passes_between_two_samples_is_seen(day):
    path = [[NOON, 3000, -430, GROUND_M + 60], [NOON + 10, 3000, 370, GROUND_M + 60]]
    day.record.intruders.append(np.array(path))
    day.fly(3000, seconds=10)
    assert day.counts() == {"near_misses": 1}


@pytest.mark.parametrize(
    ("drops_x", "unaccounted"), [([500], 0), ([], 1), ([520], 1), ([500] * 2, 1)]
)
def test_an_order_on_record_as_delivered_was_left_at_its_address_once(day, drops_x, unaccounted):
    for state in (OrderState.PLANNED, OrderState.ABOARD, OrderState.DELIVERED):
        day.ledger.move(A, state, "d1")
    for x in drops_x:
        day.crew.load(TOWN.drones["d1"], [A])
        day.put(day.d1, x)
        day.d1.release(NOON)
    assert day.counts().get("orders_unaccounted", 0) == unaccounted
