"""Seeded sites of any size, and made-up records of their past days."""

import json
import math
import random
import re
import sqlite3
from contextlib import closing
from datetime import datetime, timezone
from typing import NamedTuple

import numpy as np

from fleet.entry import Entry
from fleet.store import tables
from fleet.store.store import Store
from fleet.view import OrderState
from planner.order import Order
from tests.station_site import AIRCRAFT, place
from tests.town import NOON, PROJECTION
from tests.weather import unsettled_response

AT = datetime.fromtimestamp(NOON, timezone.utc).isoformat()
PADS, HUBS_APART_M = 10, 3500
DAY_S, SHIFT_S, FLIGHT_S = 24 * 3600, 8 * 3600, 600
STATES = (OrderState.WAITING, OrderState.PLANNED, OrderState.ABOARD, OrderState.DELIVERED)


class Size(NamedTuple):
    drones: int
    orders: int
    zones: int
    days: int


SIZES = {
    "small": Size(5, 30, 10, 2),
    "usual": Size(50, 1000, 1000, 36),
    "large": Size(250, 10_000, 10_000, 365),
}


def hub_xy(number):
    return HUBS_APART_M * (number % 5 - 2), HUBS_APART_M * ((number // 5 + 2) % 5 - 2)


def pad_xy(drone):
    x, y = hub_xy(drone // PADS)
    return x + 50 * (drone % 2), y + 50 * (drone % PADS // 2)


def addresses(size, count, dice):
    hubs = [hub_xy(dice.randrange(math.ceil(size.drones / PADS))) for _ in range(count)]
    return [place(x + dice.uniform(-2500, 2500), y + dice.uniform(-2500, 2500)) for x, y in hubs]


def orders_csv(size, count, dice, prefix):
    rows = (
        f"{prefix}{n},{lat},{lon},{dice.uniform(0.2, 1.4):.2f}\n"
        for n, (lat, lon) in enumerate(addresses(size, count, dice), 1)
    )
    return "id,lat,lon,kg\n" + "".join(rows)


def write_site(folder, size, seed, link, zones_km):
    """The zones are scattered over a square of that side."""
    dice, pads = random.Random(seed), [pad_xy(n) for n in range(size.drones)]
    (folder / "orders.csv").write_text(orders_csv(size, size.orders, dice, "o"))
    zones = {
        "type": "FeatureCollection",
        "features": list(_zones(size.zones, zones_km, pads, dice)),
    }
    (folder / "zones.json").write_text(json.dumps(zones))
    hubs = (
        f'{{ id = "hub{n // PADS}", kind = "hub", charger_w = 2400, '
        f"pads = {[place(*xy) for xy in pads[n : n + PADS]]} }}"
        for n in range(0, size.drones, PADS)
    )
    fleet = (
        f'{{ id = "d{n + 1}", aircraft = "courier", sysid = {n + 1}, site = "hub{n // PADS}", '
        f'pad = {n % PADS}, link = "{link}", simulated = true }}'
        for n in range(size.drones)
    )
    (folder / "roost.toml").write_text(
        f'name = "Sprawl"\ntimezone = "UTC"\ndrones = [{", ".join(fleet)}]\n'
        f'sites = [{", ".join(hubs)}]\n[sources]\norders = "orders.csv"\nzones = ["zones.json"]\n'
        f'terrain = "flat"\nwind = {{ speed_ms = 3, from_deg = 250 }}\n{AIRCRAFT}'
    )
    return folder / "roost.toml"


def write_hilly_site(site, seed):
    """The same site, over hills and with a forecast."""
    sources = f"terrain = {_hills(site.parent, seed)}\nwind = '{_forecast(site.parent, seed)}'"
    hilly = site.with_name("hilly.toml")
    hilly.write_text(re.sub(r"terrain = .*\nwind = .*", sources, site.read_text()))
    return hilly


def _hills(folder, seed):
    """The four tiles that meet at the hubs, with ridges some 6 km apart and up to 80 m high."""
    phases = np.random.default_rng(seed).uniform(0, math.tau, 2)
    tiles = {f"N{south}E{west:03}.hgt": (south, west) for south in (49, 50) for west in (9, 10)}
    for name, (south, west) in tiles.items():
        lat, lon = np.linspace(south + 1, south, 1201)[:, None], np.linspace(west, west + 1, 1201)
        heights_m = 200 + 40 * np.sin(120 * lat + phases[0]) * np.sin(70 * lon + phases[1])
        heights_m.round().astype(">i2").tofile(folder / name)
    return list(tiles)


def _forecast(folder, seed):
    """Two days at 25 places, with light winds that differ for each place, height and hour."""
    dice, across_m = np.random.default_rng(seed), np.linspace(-30_000, 30_000, 5)
    places = [unsettled_response(dice, 48, (x, y), 4.0) for x in across_m for y in across_m]
    for hourly in (each["hourly"] for each in places):
        hourly["precipitation"], hourly["wind_gusts_10m"] = [0.0] * 48, [6.0] * 48
    (folder / "wind.json").write_text(json.dumps(places))
    return "wind.json"


def _zones(count, side_km, pads, dice):
    layer = {"lower": 0, "upper": 200, "lowerReference": "AGL", "upperReference": "AGL", "uom": "m"}
    while count:
        x, y = (500 * dice.uniform(-side_km, side_km) for _ in "xy")
        x, y = (x, y) if count > 1 else (x % 3000, y % 3000)  # Z0 is on the chart
        if any(math.dist(pad, (x, y)) < 350 for pad in pads[::2]):
            continue
        count, radius_m = count - 1, dice.uniform(20, 100)
        turns = np.linspace(0, math.tau, dice.randrange(5, 18))[:-1]
        ring = [place(x + radius_m * math.cos(t), y + radius_m * math.sin(t))[::-1] for t in turns]
        yield {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]], "layer": layer},
            "properties": {"identifier": f"Z{count}", "type": "PROHIBITED"},
        }


def write_records(path, size, seed, chart):
    """The last day, which ends at noon, is whole. Those before it have at most 1,000 orders, and
    one sample in a hundred. `chart` is the fields of a chart's row."""
    dice, first_s = random.Random(seed), NOON - SHIFT_S - (size.days - 1) * DAY_S
    with closing(Store(path, PROJECTION)) as store:
        store.add(tables.ChartRow, **chart | {"time_s": first_s})
        _write_day(store, size._replace(orders=min(size.orders, 1000)), first_s, "a", 100, dice)
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("PRAGMA cache_size=-200000")
        _repeat(file, size.days - 2)
    with closing(Store(path, PROJECTION)) as store:
        _write_day(store, size, NOON - SHIFT_S, "b", 1, dice)


def _write_day(store, size, start_s, prefix, every, dice):
    number, event = (
        store._file.execute(f"SELECT ifnull(max(rowid), 0) FROM {table}").fetchone()[0]
        for table in ("flights", "events")
    )
    places, flights = addresses(size, size.orders, dice), size.orders // 2
    for n in range(flights):
        drone, at_s = n % size.drones, start_s + n * (SHIFT_S - 2 * FLIGHT_S) / flights
        name, pad, number = f"d{drone + 1}", f"hub{drone // PADS} pad {drone % PADS}", number + 1
        orders = [Order(f"{prefix}{k}", *places[k], 1.0, due_s=at_s + 900) for k in (n, -1 - n)]
        for step, state in enumerate(STATES):
            entries = (Entry(order, state, name, at_s + 300) for order in orders)
            store.save_orders(entries, at_s + 100 * step)
            event += 1
            severity = "warning" if dice.random() < 0.01 else "info"
            words = {"severity": severity, "kind": "delivery", "text": f"{name} did this or that"}
            store.add(tables.EventRow, number=event, time_s=at_s, drone=name, **words)
        home = place(*pad_xy(drone))
        corners = np.array([home, places[n], places[-1 - n], home])
        track, sortie = _along(corners, 30, at_s), f"{name}-{number:06x}"
        store.add(
            tables.FlightRow,
            id=number,
            drone=name,
            origin=pad,
            destination=pad,
            track=track,
            aboard=[order.id for order in orders],
            drops=[10, 20],
            outcome="landed",
            start_s=at_s,
            end_s=at_s + FLIGHT_S,
            sortie=f"{sortie}#{number}",
            battery_start_wh=800,
            battery_end_wh=500,
            planned_wh=310,
            used_wh=np.linspace(0, 310, 30).round(2).tolist(),
        )
        approval = {"operator": "ann", "sortie": sortie, "stops": [], "orders": []}
        store.add(tables.ApprovalRow, time_s=at_s, drone=name, **approval)
        for time_s, lat, lon, alt_m in _along(corners, FLIGHT_S // 4, at_s)[::every]:
            store.add(
                tables.SampleRow,
                drone=name,
                flight_id=number,
                time_s=time_s,
                lat=lat,
                lon=lon,
                alt_m=alt_m,
                ground_m=0,
                heading_deg=0,
                charge=0.7,
                phase="flying",
                mode="AUTO",
                link_age_s=0.1,
            )
        if n % 50 == 0:
            store.commit()


def _along(corners, count, start_s):
    at = np.linspace(0, len(corners) - 1, count)
    lat, lon = (np.interp(at, range(len(corners)), axis) for axis in corners.T)
    time_s = np.linspace(start_s, start_s + FLIGHT_S, count)
    return np.column_stack([time_s, lat, lon, np.full(count, 60.0)]).round(7).tolist()


def _repeat(file, days):
    """The only day so far, again on each of the following days."""
    (flights,) = file.execute("SELECT max(id) FROM flights").fetchone()
    for table in ("orders", "order_changes", "flights", "events", "approvals", "samples"):
        moved = {"flight_id": f"flight_id + :day * {flights}", "number": "NULL", "id": "NULL"}
        names = ("id", "source_id") if table == "orders" else ("order_id", "sortie")
        moved |= {name: f"{name} || '-' || :day" for name in names}
        columns = [name for _, name, *_ in file.execute(f"PRAGMA table_info({table})")]
        times = ("time_s", "start_s", "end_s", "due_s", "delivery_s")
        moved |= {name: f"{name} + :day * {DAY_S}" for name in times}
        cells = ", ".join(moved.get(name, name) for name in columns)
        (last,) = file.execute(f"SELECT max(rowid) FROM {table}").fetchone()
        statement = f"INSERT INTO {table} SELECT {cells} FROM {table} WHERE rowid <= {last}"
        file.executemany(statement, ({"day": day + 1} for day in range(days)))
