"""Public routing instances, each with the rounding and rules under which its values are published.

Nodes keep their order in the file, and node 0 is the depot.
"""

import json
import re

import numpy as np

from planner.training.textbook import Instance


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
    """The files hold no aircraft, so this one is ours: see docs/reference/benchmarks.md."""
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
