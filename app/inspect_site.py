"""A whole site as it loads: its places, fleet and sources."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import shapely

from app import options
from app.inspection import print_json
from app.source_report import inputs_json, print_inputs, warn_about
from app.tables import plain_console, print_rows, say
from app.words import counted
from fleet.site_file import load_site
from planner.operation import Operation, Site


def inspect_site(path: Path, at: str | None, as_json: bool) -> None:
    now_s = time.time()
    site = load_site(path, now_s)
    operation = site.operation
    time_s = options.moment_s(at, operation.timezone)
    places = [_place(operation, each, time_s) for each in operation.sites.values()]
    counts = {
        "drones": len(operation.drones),
        "orders": len(site.orders),
        "zones": len({zone.id for zone in operation.world.zones}),
    }
    warn_about(site, now_s)
    if as_json:
        print_json({"name": operation.name, "sites": places, **counts, **inputs_json(site, now_s)})
        return
    console = plain_console()
    say(console, f"{operation.name}, {operation.clock(time_s, '%a %d %b %Y %H:%M %Z')}\n", "bold")
    rows = [
        (p["id"], p["kind"], p["pads"], f"{p['ground_m']:.0f} m", ", ".join(p["closed_by"]))
        for p in places
    ]
    print_rows(console, ("Site", "Kind", ">Pads", ">Ground", "Closed by"), rows)
    fleet = Counter(drone.aircraft for drone in operation.drones.values())
    types = [
        (
            kind.name,
            number,
            kind.payload_kg,
            round(kind.battery_wh),
            "yes" if kind.calibration else "no",
        )
        for kind, number in fleet.items()
    ]
    print_rows(console, ("Aircraft", ">Drones", ">Payload kg", ">Battery Wh", "Calibrated"), types)
    print_inputs(console, site, now_s)
    say(
        console,
        f"The site loads: {counted(counts['orders'], 'order')}, "
        f"{counted(len(site.rejected), 'bad row')}, {counted(counts['zones'], 'zone')} in range.",
        "bold",
    )


def _place(operation: Operation, site: Site, time_s: float) -> dict[str, Any]:
    """`closed_by` has the zones that come within their margins of a take-off from any pad."""
    world, rules = operation.world, operation.rules
    ground_m = float(world.terrain.ground_m(site.pads[0]))
    closing = {
        zone.id
        for zone in world.zones.near(shapely.MultiPoint(site.pads), rules.zone_margin_m)
        if zone.active(time_s, time_s)
        and zone.floor.agl_m(ground_m) < rules.clearance_m + rules.zone_vertical_margin_m
        and zone.ceiling.agl_m(ground_m) > -rules.zone_vertical_margin_m
    }
    return {
        "id": site.id,
        "kind": site.kind.value,
        "pads": len(site.pads),
        "ground_m": round(ground_m, 1),
        "closed_by": sorted(closing),
    }
