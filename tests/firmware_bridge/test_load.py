import pytest

from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.events import Failed, Loaded, Request
from firmware_bridge.sim.faults import Fault
from tests.firmware_bridge.rig import TWO_DROPS, Rig, landing, point

LONG = [point(10 * i, 0, 60.123) for i in range(55)] + landing(0, 0)


def test_a_long_flight_is_written_and_read_back_in_ten_seconds():
    rig = Rig()
    rig.vehicle.load(LONG)
    assert rig.vehicle.busy
    assert rig.run_until(lambda: not rig.vehicle.busy) <= 10
    assert rig.events == [Loaded(1)]
    read = [m.seq for m in rig.sent("MISSION_REQUEST_INT") if m.mission_type == 0]
    assert read == list(range(1, 120))  # The route, and its return path.


@pytest.mark.parametrize("seed", range(10))
def test_a_load_survives_loss_and_duplicates(seed):
    rig = Rig(seed, loss=0.3)
    rig.tap.copies = 2
    rig.load(TWO_DROPS)
    assert rig.events == [Loaded(1)]


def test_a_lost_final_acknowledgement_does_not_fail_the_load():
    rig = Rig()
    rig.tap.lose_down = lambda m: m.get_type() == "MISSION_ACK" and m.type == m.mission_type == 0
    rig.load(TWO_DROPS)


def test_an_item_that_reads_back_wrong_fails_the_load_and_blocks_the_launch():
    rig = Rig()
    rig.load(LONG)

    def corrupt(message):
        if message.get_type() != "MISSION_ITEM_INT" or message.seq != 4:
            return False
        message.z += 5
        rig.tap.injected.append(Codec(1, 1).encode(message))
        return True

    rig.tap.lose_down = corrupt
    rig.vehicle.load(TWO_DROPS)
    assert "item 4" in rig.expect(Failed).reason
    rig.vehicle.launch()
    assert rig.expect(Failed) == Failed(1, Request.LAUNCH, "no route is loaded")


def test_a_load_fails_in_silence_and_works_afterwards():
    rig = Rig()
    rig.vehicle.load(LONG)
    rig.run_until(lambda: rig.sent("MISSION_ITEM_INT"))
    rig.copter.inject(Fault.LINK)
    assert "no answer" in rig.expect(Failed).reason
    rig.run(60)
    rig.load(TWO_DROPS)


@pytest.mark.parametrize(
    ("station", "mission_type", "outcome"),
    [
        (255, mavlink.MAV_MISSION_TYPE_MISSION, Failed),
        (255, mavlink.MAV_MISSION_TYPE_FENCE, Loaded),
        (254, mavlink.MAV_MISSION_TYPE_MISSION, Loaded),
    ],
)
def test_only_a_refusal_of_our_mission_fails_the_load(station, mission_type, outcome):
    rig = Rig()
    rig.vehicle.load(LONG)
    rig.run_until(lambda: any(m.mission_type == 0 for m in rig.sent("MISSION_COUNT")))
    ack = mavlink.MAVLink_mission_ack_message(
        station, 190, mavlink.MAV_MISSION_NO_SPACE, mission_type
    )
    rig.tap.injected.append(Codec(1, 1).encode(ack))
    event = rig.expect(outcome)
    assert outcome is Loaded or "MAV_MISSION_NO_SPACE" in event.reason


def test_a_second_request_is_refused_and_the_first_carries_on():
    rig = Rig()
    rig.vehicle.load(LONG)
    rig.vehicle.launch()
    rig.expect(Loaded)
    assert rig.events == [Failed(1, Request.LAUNCH, "busy with a load"), Loaded(1)]


def test_a_mission_is_never_overwritten_in_flight():
    rig = Rig()
    rig.launch()
    rig.tap.sent.clear()
    rig.vehicle.load(LONG)
    assert rig.expect(Failed).request is Request.LOAD
    assert not rig.sent("MISSION_COUNT")
