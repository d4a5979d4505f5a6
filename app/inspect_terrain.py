"""A file of heights: where it lies, how fine it is, and the ground at a point."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from app.inspection import Subject, print_json
from app.tables import plain_console, print_notes, print_rows, say
from fleet.errors import InputError
from maps.projection import Projection
from maps.terrain_files import open_tile, read_terrain

AROUND = (-5000.0, -5000.0, 5000.0, 5000.0)


def inspect_terrain(subject: Subject, point: tuple[float, float] | None) -> None:
    facts = subject.read("terrain", partial(_facts, point=point))
    if point and facts["ground_m"] is None:
        raise InputError(f"{subject.name}: has no height at {point}; use another source there")
    if subject.as_json:
        print_json(facts)
        return
    console = plain_console()
    lat, lon = facts["point"]
    rows = [
        ("Coordinates", facts["crs"]),
        ("Samples", "{:,} rows of {:,}".format(*facts["samples"])),
        ("Spacing", "{:.0f} m by {:.0f} m".format(*facts["spacing_m"])),
        ("Latitudes", "{:.4f} to {:.4f}".format(*facts["lat"])),
        ("Longitudes", "{:.4f} to {:.4f}".format(*facts["lon"])),
        ("Within 5 km", "{:.0f} m to {:.0f} m".format(*facts["nearby_m"])),
    ]
    print_rows(console, ("Terrain", subject.name), rows)
    print_notes(console, facts["notes"])
    ground = (
        "unknown" if facts["ground_m"] is None else f"{facts['ground_m']:.0f} m above sea level"
    )
    middle = "" if point else ", the middle of the file,"
    say(console, f"The ground at {lat:.4f}, {lon:.4f}{middle} is {ground}.", "bold")


def _facts(path: Path, point: tuple[float, float] | None) -> dict[str, Any]:
    tile = open_tile(path, Projection(0, 0))
    corners_and_middle = np.array([(0, 0), (0, 1), (1, 0), (1, 1), (0.5, 0.5)])
    cells = corners_and_middle * np.subtract(tile.shape, 1)
    lat, lon = tile.projection.to_lat_lon(tile.to_xy(cells))
    projection = Projection(*(point or (lat[-1], lon[-1])))
    terrain = read_terrain([path], projection, AROUND)
    ground_m = float(terrain.ground_m((0.0, 0.0)))
    lon = projection.unwrap(lon)
    return {
        "point": [projection.lat, projection.lon],
        "ground_m": None if math.isnan(ground_m) else round(ground_m, 1),
        "nearby_m": terrain.extremes_m.round(1).tolist(),
        "crs": tile.crs.name,
        "samples": tile.shape,
        "spacing_m": open_tile(path, projection).spacing_m.round(1).tolist(),
        "lat": [round(lat.min(), 6), round(lat.max(), 6)],
        "lon": [round(lon.min(), 6), round(lon.max(), 6)],
        "notes": terrain.remarks,
    }
