"""Public routing instances, each with the rounding and rules under which its values are published.

Nodes keep their order in the file, and node 0 is the depot.
"""

import json
import math
import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist


@dataclass
class Instance:
    name: str
    xy: np.ndarray
    rounding: str = "none"  # "nearest" integer, or "tenths" rounded down
    demand: np.ndarray = 0.0
    capacity: float = math.inf
    vehicles: int | None = None  # None for as many as it takes
    reloads: bool = False
    opens: np.ndarray = 0.0
    closes: np.ndarray = math.inf  # the depot's is the horizon
    service: np.ndarray = 0.0
    release: np.ndarray = 0.0
    speed: float = 1.0
    chargers: list[int] = field(default_factory=list)
    battery: float = math.inf  # as a distance
    charge_time: float = 0.0  # for each unit of that distance
    full_recharge: bool = False
    drain_per_load: float = 0.0  # extra battery used per unit of load, as a share of the distance

    def __post_init__(self):
        for name in ("demand", "opens", "closes", "service", "release"):
            setattr(self, name, np.broadcast_to(getattr(self, name), len(self.xy)).astype(float))
        self.service[[0, *self.chargers]] = 0

    @cached_property
    def customers(self):
        return np.setdiff1d(np.arange(1, len(self.xy)), self.chargers)

    @property
    def timed(self):
        return bool(np.isfinite(self.closes).any())

    def rounded(self, distance):
        if self.rounding == "nearest":
            return np.floor(distance + 0.5)
        return np.floor(10 * distance + 1e-9) / 10 if self.rounding == "tenths" else distance

    def distances(self, nodes=slice(None)):
        distances = cdist(self.xy[nodes], self.xy[nodes])
        if self.rounding == "nearest":  # in place, as fresh megabytes take milliseconds to map
            return np.floor(np.add(distances, 0.5, out=distances), out=distances)
        return self.rounded(distances)


def read_instances(path):
    text = path.read_text(encoding="utf-8-sig")
    if text.lstrip().startswith("["):
        return [Instance(path.stem, np.array(xy, float), vehicles=1) for xy in json.loads(text)]
    for sign, read in _READERS.items():
        if sign in text:
            return [read(path.stem, text)]
    raise ValueError("not a TSPLIB, VRPLIB, Solomon, E-VRPTW or Cheng instance, or a list of tours")


def _number_rows(text):
    return [line.split() for line in text.splitlines() if re.match(r"\s*-?\d", line)]


def _vrplib(name, text):
    head, *parts = re.split(r"^\s*(\w+)_SECTION\b", text, flags=re.MULTILINE)
    keys = {key.upper(): value.strip() for key, value in re.findall(r"(\w+)\s*:(.*)", head)}
    rows = {title: _number_rows(body) for title, body in zip(parts[::2], parts[1::2], strict=True)}
    if keys.get("EDGE_WEIGHT_TYPE", "EUC_2D") != "EUC_2D":
        raise ValueError(f"EDGE_WEIGHT_TYPE is {keys['EDGE_WEIGHT_TYPE']}, and only EUC_2D is read")
    xy = np.array(rows["NODE_COORD"], float)[:, 1:]

    def column(title, index=1, otherwise=0.0):
        values = np.full(len(xy), otherwise)
        values[: len(rows.get(title, ()))] = [float(row[index]) for row in rows.get(title, ())]
        return values

    if keys["TYPE"] == "TSP":
        return Instance(name, xy, "nearest", vehicles=1)
    load = {"demand": column("DEMAND"), "capacity": float(keys["CAPACITY"])}
    if keys["TYPE"] == "EVRP":
        chargers = [int(row[0]) - 1 for row in rows["STATIONS_COORD"]]
        battery = float(keys["ENERGY_CAPACITY"]) / float(keys["ENERGY_CONSUMPTION"])
        return Instance(name, xy, **load, chargers=chargers, battery=battery)
    if "TIME_WINDOW" not in rows:
        return Instance(name, xy, "nearest", **load)
    return Instance(
        name,
        xy,
        "tenths",
        **load,
        vehicles=int(keys["VEHICLES"]),
        reloads="VEHICLES_RELOAD_DEPOT" in rows,
        opens=column("TIME_WINDOW"),
        closes=column("TIME_WINDOW", 2),
        service=column("SERVICE_TIME", otherwise=float(keys.get("SERVICE_TIME", 0))),
        release=column("RELEASE_TIME"),
    )


def _solomon(name, text):
    (vehicles, capacity), *rows = _number_rows(text.split("VEHICLE")[1])
    table = np.array(rows, float)
    windows = {"opens": table[:, 4], "closes": table[:, 5], "service": table[:, 6]}
    return Instance(
        name, table[:, 1:3], "tenths", table[:, 3], float(capacity), int(vehicles), **windows
    )


def _schneider(name, text):
    rows = [row for line in text.splitlines()[1:] if len(row := line.split()) == 8]
    table = np.array([row[2:] for row in rows], float)
    value = {
        key: float(number) for key, number in re.findall(r"^(\w) .*/(.*)/", text, re.MULTILINE)
    }
    return Instance(
        name,
        table[:, :2],
        demand=table[:, 2],
        capacity=value["C"],
        opens=table[:, 3],
        closes=table[:, 4],
        service=table[:, 5],
        speed=value["v"],
        chargers=[node for node, row in enumerate(rows) if row[1] == "f"],
        battery=value["Q"] / value["r"],
        charge_time=value["g"] * value["r"],
    )


def _cheng(name, text):
    """The files hold no aircraft, so this one is ours: see docs/performance.md."""
    table = np.array(_number_rows(text), float)[:-1]
    furthest = np.linalg.norm(table[:, 1:3] - table[0, 1:3], axis=1).max()
    return Instance(
        name,
        table[:, 1:3],
        demand=table[:, 3],
        capacity=1.5,
        vehicles=int(re.search(r"DroneNum\s+(\d+)", text)[1]),
        reloads=True,
        opens=table[:, 4],
        closes=table[:, 5],
        battery=3.5 * furthest,
        drain_per_load=0.5,
    )


_READERS = {"_SECTION": _vrplib, "CUST NO": _solomon, "StringID": _schneider, "DroneNum": _cheng}
