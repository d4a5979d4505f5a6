"""The twins for a shift: control, the crew's tasks, and drop points."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from app import options
from app.ctl.planning import Drone
from app.ctl.twin import Answer, Line, clock, ctl, done, table, twin
from fleet.shift_view import Method, Step

shift = typer.Typer(help="Open, hand over and close a shift.", no_args_is_help=True)
point = typer.Typer(help="Confirm and withdraw drop points.", no_args_is_help=True)
ctl.add_typer(shift, name="shift")
ctl.add_typer(point, name="point")

Code = Annotated[str, typer.Argument(metavar="ORDER", help="Its id, or its label as scanned.")]
Name = Annotated[str, typer.Argument(metavar="NAME")]


@twin("show", shift)
def show(line: Line) -> Answer:
    """Go or no-go, and the rest of the shift screen."""
    now, found = line.ask("GET", "/snapshot", since="now"), line.ask("GET", "/shift")
    found |= {"duty": now["duty"], "sources": now["sources"]}
    return found, "\n".join(f"{label:9} {words}" for label, words in _board(line, found))


@twin("open", shift)
def open_shift(line: Line) -> Answer:
    """Open a shift, with you in control. Your name is $ROOST_OPERATOR, or the account's."""
    line.ask("POST", "/shift/open")
    return done("The shift is open")


@twin("hand-over", shift)
def hand_over(line: Line, to: Name, note: str = "") -> Answer:
    """Offer control to somebody, who must then take it."""
    line.ask("POST", "/shift/offer", {"to": to, "note": note})
    return done(f"Control is offered to {to}")


@twin("take", shift)
def take(
    line: Line,
    force: Annotated[bool, typer.Option("--force", help="Even if it was not offered.")] = False,
) -> Answer:
    """Take control."""
    line.ask("POST", "/shift/take", {"force": force})
    return done("You hold control")


@twin("crew", shift)
def crew(
    line: Line, names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None
) -> Answer:
    """Say who else may confirm tasks."""
    line.ask("PUT", "/shift/crew", {"names": names or []})
    return done(f"The crew is {', '.join(names or ['nobody'])}")


@twin("note", shift)
def note(line: Line, words: Annotated[list[str], typer.Argument(metavar="TEXT")]) -> Answer:
    """Leave a note for this shift and the next."""
    line.ask("POST", "/shift/notes", {"text": " ".join(words)})
    return done("Noted")


@twin("close", shift)
def close(line: Line) -> Answer:
    """Close the shift, and list where each parcel is."""
    found = line.ask("POST", "/shift/close")
    rows = ((p["order"], p["state"], p["where"], p["replacement"]) for p in found["parcels"])
    return found, table("order state where replacement", rows, "The shift had no parcels.")


@twin("tasks")
def tasks(
    line: Line, site: Annotated[str | None, typer.Argument(metavar="[PLACE]")] = None
) -> Answer:
    """What the crew has to do, by due time."""
    found, at = line.ask("GET", "/tasks", **({"site": site} if site else {})), clock(line)
    rows = (
        (at(t["due_s"]), t["state"], t["site"], t["drone"], t["step"], t["order"], t["slot"])
        for t in found
    )
    return {"tasks": found}, table("due state site drone step order slot", rows, "There are none.")


@twin("manifest")
def manifest(line: Line, hub: Annotated[str, typer.Argument(metavar="HUB")]) -> Answer:
    """Which order goes in which slot of which drone."""
    found = [t for t in line.ask("GET", "/tasks", site=hub) if t["step"] == Step.LOAD.value]
    at, words = clock(line), {"done": "loaded", "open": "to load"}

    def row(t: dict[str, Any]) -> tuple[object, ...]:
        state = words.get(t["state"], t["state"])
        return at(t["leaves_s"]), t["drone"], t["slot"], t["order"], f"{t['weight_kg']:g} kg", state

    text = table("leaves drone slot order weight state", map(row, found), "Nothing is to load.")
    return {"hub": hub, "parcels": found}, text


@twin("load")
def load(
    line: Line,
    drone: Drone,
    code: Code,
    slot: Annotated[int | None, typer.Option(metavar="N", help="Where you put it.")] = None,
) -> Answer:
    """Confirm that a parcel is on a drone."""
    found = line.ask("POST", "/load", {"drone": drone, "code": code, "slot": slot})
    rest = f"still to load: {', '.join(found['to_load'])}" if found["to_load"] else "that is all"
    return found, f"{found['order']} is in slot {found['slot']} of {drone}; {rest}"


@twin("unload")
def unload(line: Line, drone: Drone, code: Code) -> Answer:
    """Confirm that a parcel is off its drone, at a hub."""
    found = line.ask("POST", "/unload", {"drone": drone, "code": code})
    return found, f"{found['order']} is off {drone}"


@twin("swapped")
def swapped(line: Line, drone: Drone) -> Answer:
    """Confirm that a drone has a fresh pack."""
    line.ask("POST", "/tasks/done", {"drone": drone, "step": Step.SWAP.value})
    return done(f"{drone} has a fresh pack")


@twin("plugged-in")
def plugged_in(line: Line, drone: Drone) -> Answer:
    """Confirm that a drone is on its charger."""
    line.ask("POST", "/tasks/done", {"drone": drone, "step": Step.PLUG_IN.value})
    return done(f"{drone} is plugged in")


@twin("unplugged")
def unplugged(line: Line, drone: Drone) -> Answer:
    """Confirm that a drone's charging cable is off."""
    line.ask("POST", "/tasks/done", {"drone": drone, "step": Step.UNPLUG.value})
    return done(f"{drone} is unplugged; stand clear")


@twin("list", point)
def list_points(line: Line) -> Answer:
    """Every confirmed drop point."""
    found = line.ask("GET", "/drop-points")
    columns = "name", "lat", "lon", "method", "hours", "note"
    rows = ((*(each["point"][name] for name in columns), each["operator"]) for each in found)
    return {"points": found}, table(f"{' '.join(columns)} by", rows, "There are no drop points.")


@twin("confirm", point)
def confirm_point(
    line: Line,
    name: Name,
    place: Annotated[str, typer.Option("--point", metavar="LAT,LON")],
    method: Method = Method.PLACE,
    hours: Annotated[str, typer.Option(help='Like "Mon-Fri 08:00-18:00". Default: always.')] = "",
    note: str = "",
) -> Answer:
    """Confirm that aircraft may come down at a place. Addresses near it snap to it."""
    lat, lon = options.lat_lon("--point", place)
    terms = {"method": method.value, "hours": hours, "note": note}
    line.ask("POST", "/drop-points", {"name": name, "lat": lat, "lon": lon, **terms})
    return done(f"{name} is confirmed")


@twin("withdraw", point)
def withdraw_point(line: Line, name: Name) -> Answer:
    """Withdraw a drop point. Parcels on their way to it are brought back."""
    line.ask("DELETE", "/drop-points", name=name)
    return done(f"{name} is withdrawn")


def _board(line: Line, found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    at, duty = clock(line), found["duty"]
    holder = f"{duty['operator']}, in a shift opened {at(duty['opened_s'])}"
    offer = f"; offered to {duty['offered']}" if duty["offered"] else ""
    yield "Control", holder + offer if duty["operator"] else "no shift is open"
    yield from [("GO", "nothing stands in the way of a launch")] * found["go"]
    yield from (("NO-GO", reason) for reason in found["no_go"])
    yield from (("Caution", reason) for reason in found["cautions"])
    yield from (("Source", f"{s['name']}: {s['trouble'] or s['age']}") for s in found["sources"])
    units = {"wind_ms": "wind {:g} m/s", "gust_ms": "gusts {:g} m/s", "rain_mm_h": "rain {:g} mm/h"}
    units["temperature_c"] = "{:g} °C"
    for hour in found["weather"]:
        figures = ", ".join(
            form.format(hour[k]) for k, form in units.items() if hour[k] is not None
        )
        yield "Weather", f"{at(hour['from_s'])} {figures}{': ' * bool(hour['bars'])}{hour['bars']}"
    yield from (("Parcel", f"{each['order']} {each['where']}") for each in found["out"])
    yield from (("Grounded", f"{drone}: {why}") for drone, why in found["grounded"].items())
    yield from (("Permit", f"{p['zone']} ends {at(p['until_s'])}") for p in found["permits"])
    yield from (("Note", f"{at(n['time_s'])} {n['operator']}: {n['text']}") for n in found["notes"])
