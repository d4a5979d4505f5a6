"""Real sockets and terminals, all on this computer and all made by the test."""

import os
import random
import shutil
import socket
import subprocess
import sys
import tty

import pytest

from firmware_bridge import frames, streams
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.errors import LinkError
from firmware_bridge.events import Loaded
from firmware_bridge.logs import recorder
from firmware_bridge.logs.tlog import read_tlog
from firmware_bridge.transports.connection import Connection, Scheme, parse_connection
from tests.firmware_bridge.rig import GROUND_M, TWO_DROPS, command
from tests.firmware_bridge.wires import free_port


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("udp:127.0.0.1:14550", (Scheme.UDP_IN, "127.0.0.1", 14550)),
        (" 127.0.0.1:14550 ", (Scheme.UDP_IN, "127.0.0.1", 14550)),
        (":14550", (Scheme.UDP_IN, "0.0.0.0", 14550)),
        ("udpin://0.0.0.0:14540", (Scheme.UDP_IN, "0.0.0.0", 14540)),
        ("UDPOUT:Drone-1.lan:14550,57600", (Scheme.UDP_OUT, "drone-1.lan", 14550, 57600)),
        ("udpbcast:192.168.1.255:14550", (Scheme.UDP_BROADCAST, "192.168.1.255", 14550)),
        ("tcp:[::1]:5760", (Scheme.TCP, "::1", 5760)),
        ("tcpin:0.0.0.0:5760", (Scheme.TCP_IN, "0.0.0.0", 5760)),
        ("/dev/ttyUSB0", (Scheme.SERIAL, "/dev/ttyUSB0", 0, 57600)),
        ("/dev/ttyTHS1, 921600", (Scheme.SERIAL, "/dev/ttyTHS1", 0, 921600)),
        ("serial:///dev/ttyACM0:115200", (Scheme.SERIAL, "/dev/ttyACM0", 0, 115200)),
        ("/dev/by-path/usb-0:1:1.0", (Scheme.SERIAL, "/dev/by-path/usb-0:1:1.0", 0, 57600)),
    ],
)
def test_connection_strings(text, meaning):
    assert parse_connection(text) == Connection(*meaning)


@pytest.mark.parametrize(
    "text",
    ["", "tcp:5760", "udp:14550", "tcp::5760", "udp:a:70000", "ws:a:1", "a.elf", "/dev/a,100"],
)
def test_a_bad_connection_string_is_refused(text):
    with pytest.raises(LinkError):
        parse_connection(text)


def test_a_program_named_as_a_link_is_neither_run_nor_written(wires, tmp_path):
    program, script = tmp_path / "copter.elf", f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    program.write_text(script)
    program.chmod(0o755)
    wires.station({str(program): [1]})
    wires.run(2)
    assert wires.links.health()[0].problem
    assert (list(tmp_path.iterdir()), program.read_text()) == ([program], script)


class Radio:
    """The far end of a serial cable, which delivers a few bytes at a time."""

    def __init__(self, device):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        device.unlink(missing_ok=True)
        device.symlink_to(os.ttyname(self._slave))
        self._reassembler, self._unsent = frames.Reassembler(), b""

    def receive(self, now_s):
        try:
            self._unsent = self._unsent[os.write(self._master, self._unsent[:331]) :]
            return [(0, frame) for frame in self._reassembler.feed(os.read(self._master, 4096))]
        except BlockingIOError:
            return []

    def send(self, frame):
        self._unsent += frame

    def close(self):
        os.close(self._master)
        os.close(self._slave)


PAIRS = {"udpin": "udpout", "udpout": "udpin", "tcp": "tcpin", "tcpin": "tcp"}


def link_and_far_end(wires, scheme, tmp_path):
    if scheme == "serial":
        return f"{tmp_path}/radio,57600", lambda: Radio(tmp_path / "radio")
    port = free_port(socket.SOCK_STREAM if "tcp" in scheme else socket.SOCK_DGRAM)
    return f"{scheme}:localhost:{port}", lambda: wires.open(f"{PAIRS[scheme]}:127.0.0.1:{port}")


def settle(wires, sysid):
    """Give the kernel, and any look-up, real time to pass bytes on."""
    wires.run_until(lambda: wires.links.wait(0.001) or wires.hears(sysid))


def test_every_kind_of_link_carries_an_upload_at_once(wires, tmp_path):
    ends = [link_and_far_end(wires, scheme, tmp_path) for scheme in [*PAIRS, "serial"]]
    vehicles = wires.station({link: [n] for n, (link, _) in enumerate(ends, 1)})
    for sysid, (_, far_end) in enumerate(ends, 1):
        wires.copters(far_end(), sysid)
        settle(wires, sysid)
    wires.callback(wires.ends[-1][1].close)
    for vehicle in vehicles.values():
        vehicle.load(TWO_DROPS)
    wires.run_until(lambda: wires.links.wait(0.001) or not any(v.busy for v in vehicles.values()))
    assert {e.sysid for e in wires.events if isinstance(e, Loaded)} == set(vehicles)
    assert [(h.sysids, h.problem) for h in wires.links.health()] == [((n,), "") for n in vehicles]


@pytest.mark.parametrize("scheme", [*PAIRS, "serial"])
def test_a_link_comes_back_by_itself(wires, scheme, tmp_path):
    link, far_end = link_and_far_end(wires, scheme, tmp_path)
    vehicle = wires.station({link: [1]})[1]
    wires.run(2)  # Nothing is there yet.
    for charge in (1.0, 0.5):
        (copter,) = wires.copters(far_end(), 1)
        copter.energy_wh *= charge
        settle(wires, 1)
        wires.run_until(lambda c=charge: wires.links.wait(0.001) or vehicle.telemetry.charge == c)
        assert not vehicle.telemetry.duplicate
        wires.ends.pop()[1].close()
        wires.run(6)
        assert not wires.links.health()[0].connected


def test_a_port_that_is_taken_is_refused(wires):
    link = f"udpin:127.0.0.1:{free_port()}"
    wires.open(link)
    with pytest.raises(LinkError, match="no other ground station"):
        wires.station({link: [1]})


def test_an_aircraft_with_two_radios_survives_the_loss_of_one(wires):
    ports = free_port(), free_port()
    vehicle = wires.station({f"udpin:127.0.0.1:{port}": [1] for port in ports})[1]
    wires.copters(f"udpout:127.0.0.1:{ports[0]}", 1)
    wires.run(3)
    wires.copters(f"udpout:127.0.0.1:{ports[1]}", 1)
    wires.run(20)
    assert not vehicle.telemetry.duplicate
    del wires.ends[0]
    wires.run(6)
    assert [health.sysids for health in wires.links.health()] == [(), (1,)]


@pytest.mark.parametrize("together_s", [10, 0])
def test_a_twin_never_stands_in_for_a_flying_aircraft_that_falls_silent(wires, together_s):
    port = free_port()
    vehicle = wires.station({f"udpin:127.0.0.1:{port}": [1]})[1]
    (copter,) = wires.copters(f"udpout:127.0.0.1:{port}", 1)
    wires.run_until(lambda: vehicle.telemetry)
    for request in (lambda: vehicle.load(TWO_DROPS), vehicle.launch):
        request()
        wires.run_until(lambda: not vehicle.busy)
    wires.copters(f"udpout:127.0.0.1:{port}", 1, east_m=50)
    wires.run(together_s)
    copter.silence_s = 30
    wires.run(29)
    assert vehicle.telemetry.armed and not wires.hears(1)
    wires.run(3)
    assert wires.hears(1)


@pytest.mark.parametrize("scheme", ["udp", "tcp"])
def test_one_peers_noise_and_cut_frames_leave_another_vehicle_alone(wires, scheme):
    kind = socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM
    port, rng = free_port(kind), random.Random(0)
    vehicles = wires.station({f"{scheme}in:127.0.0.1:{port}": [1, 2]})
    wires.copters(f"{'udpout' if scheme == 'udp' else 'tcp'}:127.0.0.1:{port}", 1)
    settle(wires, 1)
    before = vehicles[1].telemetry
    noisy = wires.enter_context(socket.socket(type=kind))
    noisy.connect(("127.0.0.1", port))
    frame = Codec(2, 1).encode(mavlink.MAVLink_global_position_int_message(*range(1, 10)))
    for _ in range(300):
        noisy.send(rng.randbytes(rng.randrange(300)) + frame[: rng.randrange(len(frame))])
        wires.run(0.1)
        after = vehicles[1].telemetry
        assert wires.hears(1) and (after.lat, after.faults) == (before.lat, ())
    assert vehicles[2].telemetry is None


def test_an_onlooker_sees_the_fleet_and_cannot_command_it(wires):
    port, watch = free_port(), free_port()
    onlooker = wires.open(f"udpin:127.0.0.1:{watch}")
    forward = [parse_connection(f"127.0.0.1:{watch}", Scheme.UDP_OUT)]
    vehicle = wires.station({f"udpin:127.0.0.1:{port}": [1]}, forward=forward)[1]
    wires.copters(f"udpout:127.0.0.1:{port}", 1)
    wires.run(3)
    codec, mode = Codec(255, 190), vehicle.telemetry.mode
    seen = {m.get_type() for _, frame in onlooker.receive(0) for m in codec.decode(frame)}
    assert {"HEARTBEAT", "GLOBAL_POSITION_INT"} <= seen and "COMMAND_ACK" not in seen
    onlooker.send(codec.encode(command(mavlink.MAV_CMD_DO_SET_MODE, 1, 4)))
    wires.run(3)
    assert vehicle.telemetry.mode == mode


def test_each_link_is_recorded_for_pymavlinks_tools(wires, tmp_path):
    ports = {sysid: free_port() for sysid in (1, 2)}
    wires.station({f"udpin:127.0.0.1:{p}": [n] for n, p in ports.items()}, tlogs=tmp_path)
    for sysid, port in ports.items():
        wires.copters(f"udpout:127.0.0.1:{port}", sysid)
    wires.run(12)
    wires.close()
    logs = {n: next(tmp_path.glob(f"*-{port}.tlog")) for n, port in ports.items()}
    assert [[each.sysid for each in read_tlog(log)] for log in logs.values()] == [[1], [2]]
    # In a process of its own, since mavutil changes the environment.
    script = (
        "import sys; from pymavlink import mavutil; log = mavutil.mavlink_connection(sys.argv[1]); "
        "print(*{m.get_type() for m in iter(log.recv_msg, None)})"
    )
    kinds = subprocess.check_output([sys.executable, "-c", script, logs[1]], text=True).split()
    assert {"GLOBAL_POSITION_INT", "COMMAND_LONG"} <= set(kinds) and "BAD_DATA" not in kinds


def test_a_log_that_cannot_be_written_does_not_stop_the_link(wires, tmp_path):
    (tmp_path / "file").touch()
    port = free_port()
    wires.station({f"udpin:127.0.0.1:{port}": [1]}, tlogs=tmp_path / "file")
    wires.copters(f"udpout:127.0.0.1:{port}", 1)
    wires.run(3)
    assert wires.hears(1) and "cannot record" in wires.links.health()[0].problem


def test_a_log_leaves_the_last_of_the_disk_to_the_store(wires, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "LEAST_FREE_BYTES", 2 * shutil.disk_usage(tmp_path).free)
    port = free_port()
    wires.station({f"udpin:127.0.0.1:{port}": [1]}, tlogs=tmp_path)
    wires.copters(f"udpout:127.0.0.1:{port}", 1)
    wires.run(3)
    assert wires.hears(1) and "nearly full" in wires.links.health()[0].problem
    assert not list(tmp_path.iterdir())


def test_one_aircrafts_terrain_does_not_crowd_anothers_radio(wires, tmp_path):
    ports = {1: free_port(), 2: free_port()}
    vehicles = wires.station(
        {f"udpin:127.0.0.1:{p}": [n] for n, p in ports.items()}, tlogs=tmp_path
    )
    for sysid, port in ports.items():
        wires.copters(f"udpout:127.0.0.1:{port}", sysid)
    wires.run(3)
    vehicles[1].terrain = lambda lat, lon: GROUND_M
    vehicles[1].load(TWO_DROPS)
    wires.run_until(lambda: Loaded(1) in wires.events)
    wires.run(1)
    logs = (next(tmp_path.glob(f"*-{port}.tlog")).read_bytes() for port in ports.values())
    kinds = [{message.get_type() for message in Codec(0, 0).decode(log)} for log in logs]
    assert ["TERRAIN_DATA" in each for each in kinds] == [True, False]


@pytest.mark.parametrize("count", [1, 12, 30])
def test_telemetry_in_flight_fits_a_57600_baud_radio(wires, count):
    port = free_port()
    wires.station({f"udpin:127.0.0.1:{port},57600": range(1, count + 1)})
    wires.copters(f"udpout:127.0.0.1:{port}", 1)
    wires.run(1)
    intervals_s = streams.intervals_s(False, False, wires.links.path(1)) | {0: 1.0}
    each = sum((mavlink.mavlink_map[n].unpacker.size + 12) / s for n, s in intervals_s.items())
    assert count * each <= 5760 / 2
    assert (intervals_s[mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT] > 1) == (count > 11)


def test_more_aircraft_than_a_radio_can_carry_are_refused(wires):
    with pytest.raises(LinkError, match="too slow for 60 aircraft"):
        wires.station({f"udpin:127.0.0.1:{free_port()},57600": range(1, 61)})
