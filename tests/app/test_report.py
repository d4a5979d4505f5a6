"""A store written by hand, so that every figure can be worked out."""

import csv
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest
from alembic import command
from alembic.config import Config
from lxml import html
from sqlmodel import Session

from fleet.store import tables
from fleet.store.database import engine_of, migrate
from fleet.view import Chart, SiteView, ZoneView
from tests.town import NOON

MARKUP, FORMULA = '<script>"é', "=1+1"
DAY_S = 24 * 3600


def flight(number, start_s, outcome, start_wh, end_wh, origin="depot pad 0"):
    return tables.FlightRow(
        id=number,
        plan_id=None,
        drone="d1",
        aboard=["early"],
        sortie="s",
        origin=origin,
        destination="depot pad 0",
        outcome=outcome,
        battery_start_wh=start_wh,
        battery_end_wh=end_wh,
        planned_wh=200,
        start_s=start_s,
        end_s=outcome and start_s + 600,
        track=[[start_s, 50, 10, 0], [start_s + 600, 50.02, 10, 0]],
    )


def order(name, due_s, *history):
    """`history` is pairs of a time and a state."""
    time_s, state = history[-1]
    yield tables.OrderRow(
        id=name,
        source="",
        source_id=name,
        lat=50.02,
        lon=10,
        weight_kg=1,
        urgent=False,
        value=1,
        due_s=due_s,
        reason="",
        state=state,
        drone="d1",
        delivery_s=time_s,
    )
    for time_s, state in history:
        yield tables.OrderChangeRow(
            time_s=time_s, order_id=name, state=state, drone="d1", delivery_s=time_s, reason=""
        )


def records():
    zone = ZoneView("z", MARKUP, "", [[(0, 0), (500, 0), (0, 500)]])
    sites, ground_m = [SiteView(MARKUP, "hub", [(0, 0)])], [[0, 90], [None, 30]]
    bounds = (-5e3, -5e3, 5e3, 5e3)
    chart = Chart("Town", "Asia/Kolkata", False, bounds, ground_m, [zone], sites, 0, (50, 10))
    drones = {"d1": {"battery_wh": 800}}
    yield tables.ChartRow(time_s=0, simulated=False, chart=asdict(chart), drones=drones, rules={})
    yield flight(1, NOON, "landed", 800, 580)
    yield flight(2, NOON + 900, "aborted", 800, 800)
    yield flight(3, NOON + 1800, "diverted", 800, 500)
    yield flight(4, NOON + 2400, "landed", 500, 240, origin=None)
    yield flight(5, NOON + 7 * 3600, None, 800, None)  # after the site's midnight, not UTC's
    yield tables.ApprovalRow(
        time_s=NOON, operator="ana", plan_id=None, sortie="s", drone="d1", stops=[], orders=[]
    )
    yield from order("early", NOON + 900, (NOON, "aboard"), (NOON + 300, "delivered"))
    yield from order(FORMULA, NOON + 1900, (NOON + 2000, "delivered"))
    yield from order(MARKUP, None, (NOON, "waiting"), (NOON + 8 * 3600, "delivered"))
    yield from order("off", None, (NOON, "cancelled"))
    yield from order("yesterday", NOON, (NOON - DAY_S, "delivered"))
    for number, severity in enumerate(["info", "alarm"]):
        yield tables.EventRow(
            number=number, time_s=NOON + 2400, severity=severity, kind="k", drone="d1", text=MARKUP
        )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "town.db"
    with closing(sqlite3.connect(path)) as file:
        migrate(file)
        with Session(engine_of(file)) as session:
            session.add_all(records())
            session.commit()
    return path


@pytest.fixture
def report(roost, tmp_path):
    def call(*arguments):
        status, out, err = roost("report", *arguments, "--out", tmp_path, "--json")
        assert (status, err) == (0, "")
        return json.loads(out)

    return call


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_figures_are_those_of_the_sites_day_as_it_ended(report, store):
    figures = {"orders": 3, "delivered": 2, "late": 1, "on_time_rate": 0.5, "flights": 2}
    figures |= {"diverted": 1, "used_wh": 780, "used_over_planned": 1.1}
    figures |= {"min_landing_charge": 0.3, "incidents": 1, "alarms": 1}
    assert report(store, "--day", "2027-06-01").items() >= figures.items()


def test_the_last_day_is_the_default_even_with_a_drone_in_the_air(report, store):
    figures = {"day": "2027-06-02", "delivered": 1, "flights": 1, "used_over_planned": None}
    assert report(store).items() >= figures.items()


def test_the_page_needs_nothing_else_and_names_stay_text(report, store):
    page = html.parse(report(store, "--day", "2027-06-01")["files"][0]).getroot()
    assert not page.xpath("//script | //link | //*[@src]")
    assert [link[:5] for link in page.xpath("//@href")] == ["data:"]
    assert MARKUP in page.xpath("//svg/text/text()")
    assert len(page.xpath("//svg[@class='map']//path[contains(@class, 'track')]")) == 2
    assert "18:00" in page.xpath("//svg/text/text()")


def test_the_tables_join_diversions_and_hold_no_formula(report, store, tmp_path):
    report(store, "--day", "2027-06-01")
    *_, diverted = rows(tmp_path / "town-2027-06-01-flights.csv")
    expected = {"take_off": "2027-06-01T18:00:00+05:30", "landing": "2027-06-01T18:20:00+05:30"}
    expected |= {"outcome": "diverted", "used_wh": "560.0", "approved_by": "ana"}
    assert diverted.items() >= expected.items()
    late_s = {row["id"]: row["late_s"] for row in rows(tmp_path / "town-2027-06-01-orders.csv")}
    assert late_s == {"early": "0.0", f"'{FORMULA}": "100.0", MARKUP: "", "off": ""}


def test_a_store_of_the_first_release_is_reported(report, store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as file:
        with engine_of(file).begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "fleet:store")
            command.upgrade(config, "0001")
        file.execute("ATTACH ? AS new", [str(store)])
        for table in ("flights", "orders"):
            columns = ", ".join(row[1] for row in file.execute(f"PRAGMA main.table_info({table})"))
            file.execute(f"INSERT INTO {table} SELECT {columns} FROM new.{table}")
        file.commit()
    assert report(tmp_path / "old.db").items() >= {"delivered": 3, "flights": 3}.items()


@pytest.mark.parametrize(
    ("option", "value", "remedy"),
    [
        ("--day", "June", "write it like"),
        ("--day", "2027-07-01", "from 2027-06-01 to 2027-06-02"),
        ("--out", __file__, "name another place"),
    ],
)
def test_bad_input_gets_a_remedy(roost, store, option, value, remedy):
    status, _, err = roost("report", store, option, value)
    assert (status, remedy in err) == (2, True)
