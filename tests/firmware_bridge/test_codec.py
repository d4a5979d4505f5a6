import random

from firmware_bridge.codec import Codec, mavlink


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
