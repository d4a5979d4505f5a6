"""The twins that look at the plan and shape it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app import options
from app.ctl.twin import Answer, Line, clock, ctl, done, table, twin, wait_for_plan
from app.output_file import map_format, write_output
from app.words import counted, percent

zone = typer.Typer(help="Add and remove temporary zones.", no_args_is_help=True)
permit = typer.Typer(help="Record and withdraw permits for published zones.", no_args_is_help=True)
ctl.add_typer(zone, name="zone")
ctl.add_typer(permit, name="permit")

Drone = Annotated[str, typer.Argument(metavar="DRONE")]
Zone = Annotated[str, typer.Argument(metavar="ZONE")]
Place = Annotated[str, typer.Argument(metavar="PLACE", help="A hub, charger or alternate.")]
Pad = Annotated[int | None, typer.Option(min=0, metavar="N", help="Only this pad.")]
Charger = Annotated[bool, typer.Option("--charger", help="Only its power.")]


@twin("plan")
def plan(
    line: Line,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stop the search or the trial.")] = False,
) -> Answer:
    """Replan, wait for the plan, and show what changed."""
    line.ask("DELETE" if cancel else "POST", "/plan")
    wait_for_plan(line)
    return changes(line)


@twin("changes")
def changes(line: Line) -> Answer:
    """The plan against the one before it."""
    return _comparison(line, line.ask("GET", "/plan/changes")["latest"], "There is no plan yet.")


@twin("try-wind")
def try_wind(
    line: Line,
    speed_ms: Annotated[float, typer.Argument(metavar="M/S")],
    from_deg: Annotated[float, typer.Argument(metavar="FROM_DEG")],
) -> Answer:
    """Show what a steady wind would change. That plan is never flown."""
    line.ask("POST", "/plan/trial", {"speed_ms": speed_ms, "from_deg": from_deg})
    wait_for_plan(line)
    return _comparison(line, line.ask("GET", "/plan/changes")["trial"], "It came to nothing.")


@twin("sorties")
def sorties(line: Line) -> Answer:
    """The sorties flown and planned. The JSON has the timeline too."""
    found, at = line.ask("GET", "/schedule"), clock(line)

    def row(s: dict[str, Any]) -> tuple[object, ...]:
        times, stops = (at(s["start_s"]), at(s["end_s"])), " > ".join([s["origin"], *s["stops"]])
        return s["id"], s["state"], *times, percent(s["landing_charge"]), stops

    return found, table("sortie state start end lands stops", map(row, found["sorties"]), "None.")


@twin("profile")
def profile(line: Line, sortie: Annotated[str, typer.Argument(metavar="SORTIE")]) -> Answer:
    """A sortie's height and charge, as planned and as flown."""
    found, at = line.ask("GET", "/profile", sortie=sortie), clock(line, "%H:%M:%S")
    rows = (
        (kind, at(p["time_s"]), f"{p['alt_m'] - p['ground_m']:.0f} m", percent(p["charge"]))
        for kind in ("planned", "flown")
        for p in found[kind]
    )
    return found, table("track time height charge", rows, "None.")


@twin("export")
def export(line: Line, file: Annotated[Path, typer.Argument(metavar="FILE")]) -> Answer:
    """Write the flights in the air and those planned. FILE is .geojson or .kml."""
    write_output(file, "\n".join(line.lines("/plan/export", format=map_format(file))))
    return {"file": str(file)}, f"Wrote {file}"


@twin("exclude")
def exclude(line: Line, drone: Drone) -> Answer:
    """Launch a drone no more. A flight in the air goes on."""
    line.ask("POST", "/exclude", {"drone": drone})
    return done(f"{drone} is excluded from the plans")


@twin("include")
def include(line: Line, drone: Drone) -> Answer:
    """Take an excluded drone back."""
    line.ask("POST", "/exclude", {"drone": drone, "excluded": False})
    return done(f"{drone} is back in the plans")


@twin("add", zone)
def add_zone(
    line: Line,
    point: Annotated[str, typer.Option(metavar="LAT,LON")],
    radius: Annotated[float, typer.Option(metavar="M")],
    minutes: Annotated[float | None, typer.Option(help="Default: until removed.")] = None,
    floor: Annotated[float, typer.Option(metavar="M", help="Above the ground.")] = 0.0,
    ceiling: Annotated[float | None, typer.Option(metavar="M")] = None,
    height: Annotated[float | None, typer.Option(metavar="M", help="Of a mast or a crane.")] = None,
    name: str = "",
) -> Answer:
    """Close a circle from now, for drones in the air too."""
    lat, lon = options.lat_lon("--point", point)
    limits = {"radius_m": radius, "minutes": minutes, "floor_m": floor, "ceiling_m": ceiling}
    limits["height_m"] = height
    found = line.ask("POST", "/zones", {"lat": lat, "lon": lon, "name": name, **limits})
    return found, f"{found['id']} is closed"


@twin("remove", zone)
def remove_zone(line: Line, name: Zone) -> Answer:
    """Remove a temporary zone, by its id or its name."""
    line.ask("DELETE", "/zones", id=name)
    return done(f"{name} is removed")


@twin("add", permit)
def add_permit(line: Line, name: Zone, minutes: Annotated[float, typer.Option()]) -> Answer:
    """Record leave to fly in a zone, from now."""
    line.ask("POST", "/permits", {"zone": name, "minutes": minutes})
    return done(f"{name} may be flown in for {minutes:g} min")


@twin("remove", permit)
def remove_permit(line: Line, name: Zone) -> Answer:
    """Withdraw a permit."""
    line.ask("DELETE", "/permits", zone=name)
    return done(f"The permit for {name} is withdrawn")


@twin("close")
def close(line: Line, place: Place, pad: Pad = None, charger: Charger = False) -> Answer:
    """Close a site, a pad or a charger."""
    line.ask("POST", "/close", {"site": place, "pad": pad, "charger": charger})
    return done("Closed")


@twin("reopen")
def reopen(line: Line, place: Place, pad: Pad = None, charger: Charger = False) -> Answer:
    """Undo a closure."""
    line.ask("POST", "/reopen", {"site": place, "pad": pad, "charger": charger})
    return done("Open again")


def _comparison(line: Line, found: dict[str, Any] | None, otherwise: str) -> Answer:
    if found is None:
        return {}, otherwise
    at = clock(line)

    def totals(t: dict[str, Any]) -> str:
        served = f"{t['served']} to deliver, {t['unserved']} unserved"
        return f"{served}, {counted(t['flights'], 'flight')}, {t['energy_wh']:,.0f} Wh"

    def fate(a: dict[str, Any] | None) -> str:
        return (
            (f"{a['drone']} at {at(a['delivery_s'])}" if a["drone"] else a["reason"]) if a else ""
        )

    rows = ((c["order"], fate(c["before"]), fate(c["after"])) for c in found["changes"])
    summary = f"Before: {totals(found['before'])}\nAfter:  {totals(found['after'])}"
    return found, f"{summary}\n{table('order before after', rows, 'No order changes.')}"
