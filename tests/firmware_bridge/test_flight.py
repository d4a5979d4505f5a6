import pytest

from firmware_bridge.events import Dropped, Landed
from firmware_bridge.sim.faults import Fault
from tests.firmware_bridge.rig import FRAME, GROUND_M, TWO_DROPS, Rig, drop, landing, point

DELIVERED = [Dropped(1, 3, True), Dropped(1, 7, True), Landed(1)]


def test_two_parcels_are_left_at_their_drops_and_the_vehicle_flies_again():
    rig = Rig()
    for _ in range(2):
        rig.launch()
        waypoints = set()
        rig.run_until(lambda seen=waypoints: seen.add(rig.vehicle.waypoint) or rig.has(Landed))
        assert rig.events == DELIVERED
        assert waypoints == set(range(len(TWO_DROPS)))
        assert rig.copter.parcels == []
    places = [FRAME.to_metres(lat, lon) for _, lat, lon in rig.copter.releases]
    assert places == [pytest.approx(place, abs=0.1) for place in [(400, 0), (400, 400)] * 2]


@pytest.mark.parametrize("seed", range(5))
def test_each_drop_is_reported_once_on_a_bad_link(seed):
    rig = Rig(seed, loss=0.3)
    rig.tap.copies = 2
    rig.launch()
    rig.expect(Landed)
    assert [event.waypoint for event in rig.events[:-1]] == [3, 7]


def test_coinciding_waypoints_and_two_drops_at_one_address():
    rig = Rig()
    rig.launch([point(0, 0), point(0, 0), *drop(100, 0), *drop(100, 0), *landing(100, 0)])
    rig.expect(Landed)
    assert rig.events == [Dropped(1, 4, True), Dropped(1, 8, True), Landed(1)]
    assert len(rig.copter.releases) == 2


@pytest.mark.parametrize(("error_m", "confirmed"), [(6, True), (-8, True), (-15, False)])
def test_a_drop_finds_ground_that_the_map_has_wrong_within_limits(error_m, confirmed):
    rig = Rig(ground_m=lambda *at: GROUND_M + error_m * (FRAME.to_metres(*at)[0] > 300))
    rig.launch([point(0, 0), *drop(400, 0), *landing(0, 0)], parcels=[1.0])
    rig.expect(Landed)
    assert rig.events == [Dropped(1, 3, confirmed, kept=not confirmed), Landed(1)]
    assert rig.copter.parcels == ([] if confirmed else [1.0])


def test_a_drop_made_in_silence_is_reported_unconfirmed():
    rig = Rig()
    rig.launch()
    rig.run_until(lambda: rig.vehicle.waypoint == 3)
    rig.copter.inject(Fault.LINK)
    rig.expect(Landed)
    assert rig.events == [Dropped(1, 3, False), Dropped(1, 7, True), Landed(1)]


def test_a_release_heard_after_a_silence_is_credited_to_the_right_drop():
    rig = Rig()
    rig.launch()
    rig.run_until(lambda: rig.vehicle.waypoint == 3)
    rig.tap.lose_down = lambda m: not (m.get_type() == "STATUSTEXT" and not rig.copter.parcels)
    rig.run_until(lambda: not rig.copter.parcels)
    rig.tap.mend()
    rig.expect(Landed)
    assert rig.events == [Dropped(1, 3, False), Dropped(1, 7, True), Landed(1)]


@pytest.mark.parametrize("last_heard", [0, 5])
def test_drops_are_learnt_at_a_landing_that_ends_a_silence(last_heard):
    rig = Rig()
    rig.launch()
    rig.run_until(lambda: rig.vehicle.waypoint == last_heard)
    rig.tap.lose_down = lambda message: True
    rig.run(400)
    # The first thing heard is the rewound mission, as from ArduCopter.
    rig.tap.lose_down = lambda message: message.get_type() != "MISSION_CURRENT"
    rig.run(2)
    rig.tap.mend()
    rig.expect(Landed)
    assert rig.events == [Dropped(1, 3, last_heard > 3), Dropped(1, 7, False), Landed(1)]


@pytest.mark.parametrize("fault", [Fault.GPS, Fault.MOTOR])
def test_a_flight_that_ends_early_on_its_own_pad_passes_no_drops(fault):
    rig = Rig()
    rig.launch()
    rig.run(10)
    rig.copter.inject(fault)
    rig.expect(Landed)
    assert rig.events == [Landed(1)]
    assert rig.vehicle.telemetry.faults
