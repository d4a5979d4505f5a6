"""The ArduCopter habits that the simulated autopilot must share, seen over raw MAVLink."""

import pytest

from firmware_bridge.autopilots.arducopter import Mode
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.mission import HOME, Item, lay_out
from firmware_bridge.sim.fleet import SimulatedFleet
from tests.firmware_bridge.rig import COURIER, GROUND_M, PAD, TWO_DROPS, command

TARGET = (1, 1)
ITEMS = [HOME, *lay_out(TWO_DROPS).items.values()]
ARM = mavlink.MAV_CMD_COMPONENT_ARM_DISARM
SET_MODE = mavlink.MAV_CMD_DO_SET_MODE


class Wire:
    def __init__(self):
        self.fleet = SimulatedFleet(lambda *at: GROUND_M, lambda *at: (0.0, 0.0), seed=0)
        self.copter = self.fleet.add(1, COURIER, *PAD)
        self.codec = Codec(255, 190)
        self.now_s = 0.0
        self.fleet.step(self.now_s)

    def read(self):
        return [m for frame in self.fleet.link.read() for m in self.codec.decode(frame)]

    def ask(self, message):
        self.fleet.link.write(self.codec.encode(message))
        return self.read()[-1]

    def wait(self, seconds):
        self.now_s += seconds
        self.fleet.step(self.now_s)
        return self.read()

    def upload(self, items, count=None):
        reply = self.ask(mavlink.MAVLink_mission_count_message(*TARGET, count or len(items)))
        for seq, item in enumerate(items):
            assert (reply.get_type(), reply.seq) == ("MISSION_REQUEST", seq)
            reply = self.ask(item.to_message(TARGET, seq))
        return reply

    def item(self, seq):
        request = mavlink.MAVLink_mission_request_int_message(*TARGET, seq)
        return Item.from_message(self.ask(request))

    def start(self):
        self.ask(command(SET_MODE, 1, Mode.GUIDED))
        self.ask(command(ARM, 1))
        return self.ask(command(mavlink.MAV_CMD_MISSION_START)).result


@pytest.fixture
def wire():
    return Wire()


def test_only_heartbeats_flow_until_asked(wire):
    assert {message.get_type() for message in wire.wait(10)} == {"HEARTBEAT"}


def test_a_take_off_in_the_home_slot_is_lost(wire):
    assert wire.upload(ITEMS[1:]).type == mavlink.MAV_MISSION_ACCEPTED
    assert wire.item(0).command == mavlink.MAV_CMD_NAV_WAYPOINT
    assert wire.start() == mavlink.MAV_RESULT_FAILED


def test_a_broken_upload_is_requested_again_then_cancelled_and_leaves_a_hybrid(wire):
    wire.upload(ITEMS)
    wire.upload([HOME] * 4, count=7)
    replies = [message for message in wire.wait(9) if message.get_type() != "HEARTBEAT"]
    assert {reply.seq for reply in replies[:-1]} == {4}
    assert replies[-1].type == mavlink.MAV_MISSION_OPERATION_CANCELLED
    assert [wire.item(3), wire.item(4)] == [HOME, ITEMS[4]]


def test_a_repeated_last_item_is_answered_with_an_error(wire):
    wire.upload(ITEMS)
    assert wire.ask(ITEMS[-1].to_message(TARGET, 15)).type == mavlink.MAV_MISSION_ERROR


def test_a_partial_write_cannot_add_several_items(wire):
    wire.upload(ITEMS)
    partial = mavlink.MAVLink_mission_write_partial_list_message(*TARGET, 16, 18)
    assert wire.ask(partial).type == mavlink.MAV_MISSION_ERROR


def test_it_will_not_arm_in_auto(wire):
    wire.upload(ITEMS)
    wire.ask(command(SET_MODE, 1, Mode.AUTO))
    assert wire.ask(command(ARM, 1)).result == mavlink.MAV_RESULT_FAILED


def test_a_second_drop_is_skipped_unless_the_gripper_is_closed_again(wire):
    wire.copter.parcels = [1.0, 2.0]
    wire.upload([item for item in ITEMS if item.command != mavlink.MAV_CMD_DO_GRIPPER])
    wire.start()
    progress = [m.seq for m in wire.wait(400) if m.get_type() == "MISSION_CURRENT"]
    assert wire.copter.parcels == [2.0]
    assert progress[-2:] == [13, 1]


def test_link_loss_with_no_return_path_returns_it_home(wire):
    wire.upload(ITEMS)
    wire.start()
    wire.wait(45)
    wire.fleet.link.write(wire.codec.encode(mavlink.MAVLink_heartbeat_message(6, 8, 0, 0, 4, 3)))
    wire.ask(command(SET_MODE, 1, Mode.GUIDED))
    last = [m for m in wire.wait(200) if m.get_type() == "HEARTBEAT"][-1]
    assert last.custom_mode == Mode.RTL
    assert (wire.copter.lat, wire.copter.lon) == pytest.approx(PAD)
    assert not (wire.copter.airborne or wire.copter.crashed)
