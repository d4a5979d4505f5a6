"""Signing, held against pymavlink's own."""

import hashlib

import pytest

from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.errors import LinkError
from firmware_bridge.events import Loaded
from firmware_bridge.transports.signing import Signer, read_key
from tests.firmware_bridge.rig import TWO_DROPS
from tests.firmware_bridge.wires import free_port

KEY = hashlib.sha256(b"correct horse").digest()
NOW_S = 1_800_000_000
TICKS = (NOW_S - 1_420_070_400) * 100_000
MESSAGE = mavlink.MAVLink_mission_current_message(5)


def peer(key=KEY, timestamp=TICKS):
    mav = mavlink.MAVLink(None, 1, 1)
    mav.signing.secret_key, mav.signing.timestamp = key, timestamp
    mav.signing.sign_outgoing = True
    return mav


@pytest.fixture
def signer(tmp_path):
    return Signer(KEY, tmp_path / "time", lambda: NOW_S)


def test_pymavlink_accepts_our_signature(signer):
    assert peer().decode(bytearray(signer.sign(Codec(255, 190).encode(MESSAGE), 0))).get_signed()


def test_a_signed_frame_is_believed_once(signer):
    frame = MESSAGE.pack(peer())
    assert signer.objection(frame) == ""
    assert "old frames" in signer.objection(frame)


def test_unsigned_foreign_and_stale_frames_are_refused(signer):
    assert "does not sign" in signer.objection(Codec(1, 1).encode(MESSAGE))
    assert "another key" in signer.objection(MESSAGE.pack(peer(key=bytes(32))))
    assert "old frames" in signer.objection(MESSAGE.pack(peer(timestamp=TICKS - 6_100_000)))
    radio = mavlink.MAVLink_radio_status_message(*range(7))
    assert signer.objection(Codec(51, 68).encode(radio)) == ""


def test_a_station_that_reboots_into_1970_is_still_obeyed(signer, tmp_path):
    vehicle, frame = peer(), Codec(255, 190).encode(MESSAGE)
    for _ in range(100):
        vehicle.decode(bytearray(signer.sign(frame, 0)))
    rebooted = Signer(KEY, tmp_path / "time", lambda: 0)
    assert vehicle.decode(bytearray(rebooted.sign(frame, 0))).get_signed()


class Signed:
    """A vehicle's end of a link, which signs with a clock that was never set."""

    def __init__(self, transport, path):
        self._transport, self._signer = transport, Signer(KEY, path, lambda: 0)

    def receive(self, now_s):
        return [(p, f) for p, f in self._transport.receive(now_s) if not self._signer.objection(f)]

    def send(self, frame):
        self._transport.send(self._signer.sign(frame, 0))


def test_a_signed_link_loads_those_with_the_key_and_names_those_without(wires, signer, tmp_path):
    port = free_port()
    vehicles = wires.station({f"udpin:127.0.0.1:{port}": [1, 2]}, signer=signer, tlogs=tmp_path)
    wires.copters(Signed(wires.open(f"udpout:127.0.0.1:{port}"), tmp_path / "vehicle"), 1)
    wires.copters(f"udpout:127.0.0.1:{port}", 2)
    wires.run_until(lambda: vehicles[1].telemetry)
    vehicles[1].load(TWO_DROPS)
    wires.run_until(lambda: Loaded(1) in wires.events)
    assert vehicles[2].telemetry is None
    assert wires.links.health()[0].problem == "system 2 does not sign; give it the key"
    wires.close()
    assert not any(KEY in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    "content",
    [
        b"correct horse\n",
        b"\xef\xbb\xbfcorrect horse\r\n\r\n",
        "correct horse".encode("utf-16"),
        KEY.hex().upper().encode(),
    ],
)
def test_a_key_file_holds_a_passphrase_or_hex_digits(tmp_path, content):
    (tmp_path / "key").touch(0o600)
    (tmp_path / "key").write_bytes(content)
    assert read_key(tmp_path / "key") == KEY


@pytest.mark.parametrize(
    ("content", "mode"), [(b"secret", 0o644), (b"", 0o600), (b"secret\xff", 0o600)]
)
def test_a_bad_key_file_is_refused_without_showing_it(tmp_path, content, mode):
    (tmp_path / "key").write_bytes(content)
    (tmp_path / "key").chmod(mode)
    with pytest.raises(LinkError) as raised:
        read_key(tmp_path / "key")
    assert "secret" not in str(raised.value)


def test_an_unsigned_radio_report_cannot_speak_for_an_autopilot(signer):
    assert signer.objection(Codec(1, 1).encode(mavlink.MAVLink_radio_status_message(*range(7))))
