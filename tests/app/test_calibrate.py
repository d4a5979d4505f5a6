import json
import sqlite3
from contextlib import closing

import pytest
from sqlmodel import Session, SQLModel, create_engine

from fleet.flight_logs import Logbook
from fleet.sim.simulation import Simulation
from fleet.site_file import load_site
from fleet.store.tables import FlightRow
from tests.app.test_cli import site  # noqa: F401
from tests.fleet import log_writers
from tests.planner.test_energy import COURIER
from tests.station_site import write_site
from tests.town import NOON, town

# ruff: noqa: F811


@pytest.fixture
def logs(tmp_path):
    paths = [tmp_path / f"{number}.csv" for number in range(6)]
    for number, path in enumerate(paths):
        path.write_text(log_writers.csv(scales=(1.1, 1, 1 + number / 200, 1, 1)))
    return paths


def test_the_printed_table_is_one_that_the_site_file_takes(roost, site, logs):
    status, out, _ = roost("calibrate", site, "quad", *logs, "--plot", site.with_name("fit.svg"))
    site.write_text(site.read_text() + out[out.index("[aircraft.quad.calibration]") :])
    calibration = load_site(site, 0.0).operation.drones["d1"].aircraft.calibration
    assert status == 0
    assert calibration.fixed_w + calibration.profile_w + calibration.induced_w == pytest.approx(
        1080, rel=0.03
    )
    assert "can raise energy but never lower it" in out
    assert "covered by the margin" in site.with_name("fit.svg").read_text()


def test_a_calibration_as_json_writes_nothing_beside_the_site(roost, site, logs):
    before = set(site.parent.iterdir())
    report = json.loads(roost("calibrate", site, "quad", *logs, "--payload", 0.5, "--json")[1])
    assert (len(report["flights"]), report["calibration"]["heaviest_kg"]) == (6, 0.5)
    assert 0 < report["mean_error"] < 0.02
    assert set(site.parent.iterdir()) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quad"], "0.csv: too little flying"),
        (["qaud"], "did you mean 'quad'"),
        (["quad", "nowhere.bin"], "nowhere.bin: No such file"),
        (["quad", "--payload", 500], "kilograms"),
    ],
)
def test_a_refusal_is_one_line(roost, site, logs, arguments, message):
    status, out, err = roost("calibrate", site, *arguments, logs[0], "--json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_store_gives_whole_flights_with_their_drops_and_is_left_as_it_was(tmp_path):
    path = tmp_path / "a store?.db"
    with closing(sqlite3.connect(path)) as store, store:
        store.execute("CREATE TABLE orders AS SELECT 'o1' AS id, 2.0 AS weight_kg")
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(path))
    SQLModel.metadata.create_all(engine)
    heights_m, lats = [0, 50, 50, 10, 0, 50, 50, 0], [50, 50, *[50.01] * 4, 50, 50]
    track = [[60.0 * i, lats[i], 10.0, heights_m[i]] for i in range(8)]
    flight = {"aboard": ["o1"], "track": track, "start_s": 0, "planned_wh": 150, "origin": "a"}
    flight |= {"battery_start_wh": 700, "battery_end_wh": 560, "drone": "d1", "outcome": "landed"}
    with Session(engine) as session, session.begin():
        for change in ({}, {"drone": "other"}, {"outcome": "diverted"}, {"origin": None}):
            session.add(FlightRow(**flight | change))
    engine.dispose()

    before, logbook = path.read_bytes(), Logbook(COURIER, {"d1": 1})
    logbook.read(path)
    (flown,) = logbook.flights
    assert (flown.measured_wh, logbook.set_aside) == (140, [])
    assert flown.payload_kg.tolist() == [2, 2, 2, 2, 0, 0, 0]
    assert flown.segments.airspeed_ms[1] == pytest.approx(1112 / 60, rel=0.001)
    assert path.read_bytes() == before


def test_real_aircraft_are_not_calibrated_from_a_simulation(roost, tmp_path):
    site = write_site(tmp_path, link="/dev/null", simulated=False)
    with closing(Simulation(town(), [], NOON, seed=0)) as simulation:
        store = simulation.station.desk.store.path
    status, _, error = roost("calibrate", site, "courier", store)
    assert status == 2 and "holds simulated flights" in error
