import random
import struct

from firmware_bridge.bridge import Bridge
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.frames import Reassembler, checksum, split
from tests.firmware_bridge.rig import COURIER, Rig


def frame(sysid, seq):
    return Codec(sysid, 1).encode(mavlink.MAVLink_mission_current_message(seq))


def heard(datagram, codec=None):
    return [(m.get_srcSystem(), m.seq) for m in (codec or Codec(255, 190)).decode(datagram)]


def test_a_datagram_may_hold_several_frames():
    assert heard(frame(1, 5) + frame(2, 6)) == [(1, 5), (2, 6)]


def test_a_truncated_frame_does_not_swallow_the_next_peers_message():
    codec = Codec(255, 190)
    for length in range(len(frame(1, 5))):
        assert heard(frame(1, 5)[:length], codec) == []
        assert heard(frame(2, 6), codec) == [(2, 6)]


def test_a_corrupt_frame_is_dropped():
    corrupt = bytearray(frame(1, 5))
    corrupt[10] ^= 1
    assert heard(bytes(corrupt)) == []


def test_a_frame_is_found_amid_noise():
    rng = random.Random(0)
    for _ in range(200):
        noise = bytes(rng.choice([0xFD, rng.randrange(256)]) for _ in range(rng.randrange(60)))
        assert heard(noise + frame(3, 7) + noise) == [(3, 7)]


def random_frame(kind, rng, **options):
    payload = bytes(rng.choice([0, rng.randrange(127)]) for _ in range(kind.unpacker.size))
    body = struct.pack("<BHBBBHB", len(payload), 0, 9, 1, 1, kind.id, 0) + payload
    message = mavlink.MAVLink(None).decode(bytearray(b"\xfd" + body + checksum(body, kind.id)))
    return message, bytes(message.pack(mavlink.MAVLink(None, 1, 1), **options))


def test_every_message_is_coded_as_pymavlink_does():
    rng = random.Random(0)
    for kind in mavlink.mavlink_map.values():
        theirs, packed = random_frame(kind, rng)
        (ours,) = Codec(0, 0).decode(packed)
        assert ours.to_dict() == theirs.to_dict()
        assert Codec(1, 1).encode(ours) == packed


def test_mavlink_1_is_understood():
    theirs, packed = random_frame(
        mavlink.MAVLink_heartbeat_message, random.Random(0), force_mavlink1=True
    )
    assert [m.to_dict() for m in Codec(0, 0).decode(packed)] == [theirs.to_dict()]


def test_a_stream_gives_the_same_frames_however_it_is_cut_and_whatever_lies_between():
    rng, good = random.Random(0), [frame(1, seq) for seq in range(300)]
    cut_short = b"\xfd\xff\x00\x00\x00\x01\x01\x21\x00\x00"  # It claims 255 bytes.
    stream = b"".join(rng.choice([b"", cut_short, rng.randbytes(9)]) + each for each in good)
    for size in (1, 7, 300):
        reassembler = Reassembler()
        pieces = (stream[start : start + size] for start in range(0, len(stream), size))
        assert [each for piece in pieces for each in reassembler.feed(piece)] == good


def test_a_frame_of_unknown_type_is_kept_for_onlookers_and_not_decoded():
    unknown = b"\xfd\x01\x00\x00\x00\x01\x01\x00\x00\x7f" + b"abc"
    assert split(frame(1, 5) + unknown + frame(1, 6)) == [frame(1, 5), unknown, frame(1, 6)]
    assert heard(unknown) == []


def test_no_well_formed_message_however_senseless_crashes_a_flight_or_reaches_another():
    rig, rng = Rig(), random.Random(0)
    rig.fleet.add(2, COURIER, 47.0, 8.0)
    rig.bridge = Bridge(rig.tap, [1, 2])
    rig.vehicle, other = rig.bridge.vehicles.values()
    rig.run(3)
    rig.launch()
    for kind in list(mavlink.mavlink_map.values()) * 3:
        payload = rng.choice([rng.randbytes(kind.unpacker.size), b"\xff" * kind.unpacker.size])
        body = struct.pack("<BHBBBHB", len(payload), 0, 9, 1, 1, kind.id, 0) + payload
        rig.tap.injected.append(b"\xfd" + body + checksum(body, kind.id))
        rig.run(0.25)
        assert rig.vehicle.telemetry
    assert (other.telemetry.lat, other.telemetry.charge, other.telemetry.faults) == (47, 1, ())
