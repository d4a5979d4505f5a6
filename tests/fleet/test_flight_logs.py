import gzip
import re
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from firmware_bridge.logs.formats import read_autopilot_log
from fleet import log_table
from fleet.errors import InputError
from fleet.flight_logs import Logbook
from fleet.log_csv import read_payloads
from planner.calibration.fit import UnfitLogsError, fit
from tests.fleet import log_writers as logs
from tests.planner.test_energy import COURIER

CSV = logs.csv()


def dated(match):
    return (
        datetime(2027, 3, 1, tzinfo=timezone.utc) + timedelta(seconds=float(match[0]))
    ).isoformat()


SAME_FLIGHT = {
    "plain.csv": CSV,
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "windows.csv": ("Flight log\n\n" + CSV).replace("\n", "\r\n").encode("utf-16"),
    "european.csv": CSV.replace(",", ";").replace(".", ","),
    "cut off.csv": CSV + "121.0,4",
    "gaps.csv": CSV.replace("50.0,44.0,25.0", "50.0,,N/A"),
    "dated.csv": re.sub(r"(?m)^[\d.]+", dated, CSV),
    "units.csv": logs.csv(
        "Time (ms),Battery Voltage [mV],current_mA,Altitude(feet),Ground speed (km/h)",
        (1000, 1000, 1000, 1 / 0.3048, 3.6),
    ),
    "one.tlog": logs.tlog(version=1),
    "signed.tlog": logs.tlog(signed=True),
    "two packs.TLOG": logs.tlog(packs=2),
    "udp:1.tlog": logs.tlog(),
    "old.bin": logs.dataflash(old=True),
    "new.BIN": logs.dataflash(),
    "cut off.bin": logs.dataflash()[:-7],
    "px4.ulg": logs.ulog(),
}


@pytest.fixture
def read(tmp_path):
    def call(name, content, logbook=None):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        logbook = logbook or Logbook(COURIER, {"d1": 1})
        logbook.read(tmp_path / name)
        return logbook

    return call


@pytest.mark.parametrize("name", SAME_FLIGHT)
def test_every_format_gives_the_same_flight(read, name):
    (flight,) = read(name, SAME_FLIGHT[name]).flights
    segments = flight.segments
    assert flight.duration_s == pytest.approx(100)
    assert flight.measured_wh == pytest.approx(1100 * 100 / 3600)
    assert segments.rise_m.clip(min=0).sum() == pytest.approx(40)
    assert segments.airspeed_ms @ segments.seconds == pytest.approx(600)
    assert segments.density_kg_m3.mean() == pytest.approx(1.175, abs=0.001)


def test_a_log_is_cut_into_its_flights(read):
    later = re.sub(r"(?m)^[\d.]+", lambda time: str(float(time[0]) + 500), CSV)
    assert [f.name for f in read("a.csv", CSV + later).flights] == ["a.csv (1)", "a.csv (2)"]


def test_other_aircraft_on_the_link_are_set_aside(read):
    logbook = read("a.tlog", logs.tlog(sysid=1) + logs.tlog(sysid=7))
    assert [flight.name for flight in logbook.flights] == ["a.tlog system 1"]
    assert logbook.set_aside == [("a.tlog system 7", "no courier has that sysid")]


def test_a_copy_of_a_log_adds_nothing(read):
    logbook = read("b.csv", CSV, read("a.csv", CSV))
    assert (len(logbook.flights), logbook.set_aside) == (
        1,
        [("b.csv", "it repeats another flight")],
    )


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.tlog", logs.tlog(sensor=False), "no battery current"),
        ("a.csv", logs.csv(scales=(1000, 1, 1, 1, 1)), "time_ms"),
        ("a.csv", logs.csv(scales=(1, 1, 1, 0.1, 1)), "ground effect"),
        ("a.csv", logs.csv(scales=(1, 1, 1, 1000, 1)), "not in metres"),
        ("a.csv", CSV.replace("440.0", ""), "gaps"),
        ("a.csv", CSV.replace("50.0,44.0,25.0", "50.0,44.0,-9e9"), "backwards"),
        ("a.csv", CSV.splitlines()[0], "no rows"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_log_with_no_usable_flight_is_set_aside(read, name, content, reason):
    logbook = read(name, content)
    assert not logbook.flights
    assert reason in logbook.set_aside[0][1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV.replace("current", "x"), "no column for current"),
        ("a.csv", CSV.replace("1.0,44.0", "1.0,high", 1), "row 4: 'voltage' is 'high'"),
        ("a.csv", CSV.replace("1.0,44.0", "1.0,44,0", 1), "row 4: more cells"),
        ("a.csv", CSV.replace("1.0,44.0", '1.0,"44,000"', 1), "row 4.*like 1500.5"),
        ("a.csv", SAME_FLIGHT["european.csv"].replace(";400,0", ";1.400"), "row 2.*like 1500,5"),
        ("a.csv", CSV + CSV, "time goes back"),
        ("a.csv", "", "no column for time"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-40], "cannot be unpacked"),
        ("a.tlog", "hello", "no vehicle"),
        ("a.bin", "", "does not start as"),
        ("a.ulg", logs.ulog()[:10], "damaged"),
        ("a.db", b"SQLite format 3\0 no more", "not a station's store"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_bad_file_is_named_with_its_fault(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, content)


def test_a_small_file_may_not_unpack_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(log_table, "MAX_MB", 1)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read("a.csv.gz", gzip.compress(b"0" * 2_000_000))


@pytest.mark.parametrize(
    "sheet",
    ["file,payload_kg\na.csv,1.5", "flight,payload\na,1500\nb,0", "Log;Payload (g)\na;1500"],
)
def test_a_sheet_gives_the_payloads(read, tmp_path, sheet):
    (tmp_path / "sheet.csv").write_text(sheet)
    logbook = Logbook(COURIER, {}, read_payloads(tmp_path / "sheet.csv", COURIER))
    assert set(read("a.csv", CSV, logbook).flights[0].payload_kg) == {1.5}


def test_payloads_in_mixed_units_are_refused(tmp_path):
    (tmp_path / "sheet.csv").write_text("flight,payload\na,1.5\nb,500")
    with pytest.raises(InputError, match="row 3: courier cannot carry 500 kg"):
        read_payloads(tmp_path / "sheet.csv", COURIER)


def published(shared, name):
    """Its recording. None of these logs holds enough flying for a fit."""
    path, logbook = shared / "data/energy" / name, Logbook(COURIER, {})
    logbook.read(path)
    with pytest.raises(UnfitLogsError, match="too little flying"):
        fit(COURIER, logbook.flights)
    (recording,) = read_autopilot_log(path, path.read_bytes()[:16])
    return recording, logbook


def test_a_real_arducopter_log(shared):
    recording, logbook = published(shared, "ardupilot_quad_log171.bin")
    (flight,), power_w = logbook.flights, recording.power_w
    assert np.ptp(power_w.time_s) == pytest.approx(243, abs=1)
    assert power_w.integrals([0, np.inf]) / 3600 == pytest.approx([11.2], abs=0.05)
    assert flight.measured_j.sum() / flight.duration_s == pytest.approx(233, rel=0.02)
    assert flight.segments.rise_m.cumsum().max() == pytest.approx(11, abs=2)


def test_a_real_px4_telemetry_log(shared):
    recording, logbook = published(shared, "px4_hexa_2022-06-02.tlog")
    assert recording.sysid == 1
    assert recording.power_w.values.max() == pytest.approx(16.75 * 22.96, rel=0.001)
    assert "ground effect" in logbook.set_aside[0][1]


def test_a_real_px4_onboard_log(shared):
    recording, logbook = published(shared, "px4_vtol_6s_snippet.ulg")
    assert np.ptp(recording.altitude_m.time_s) == pytest.approx(6.5, abs=0.2)
    assert "30 s" in logbook.set_aside[0][1]
