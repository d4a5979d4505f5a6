"""The twins that watch the fleet, launch it and command it."""

import fcntl
import json
import os
import signal
from typing import Annotated, Any

import typer

from app.ctl.planning import Drone
from app.ctl.twin import Answer, Line, clock, done, table, twin
from app.words import counted, percent
from fleet.errors import FleetError, InputError

All = Annotated[bool, typer.Option("--all")]
_COMMANDS = {
    "hold": "Hover, for as long as the battery allows.",
    "resume": "Fly on from a hold.",
    "return": "Come home round the zones, with no more drops.",
    "land": "Land straight down, wherever that is.",
}


@twin("status")
def status(line: Line) -> Answer:
    """The fleet now. The JSON is the whole snapshot."""
    site, now = line.ask("GET", "/status"), line.ask("GET", "/snapshot")

    def row(d: dict[str, Any]) -> tuple[object, ...]:
        link = "unheard" if d["link_age_s"] is None else f"{d['link_age_s']:.0f} s"
        charges = percent(d["charge"]), percent(d["landing_charge"])
        note = d["defect"] or "excluded" * d["excluded"]
        return d["id"], d["phase"], d["mode"], link, *charges, d["next_stop"], note

    kind = "SIMULATED" if site["simulated"] else "REAL AIRCRAFT"
    counts = f"{counted(now['unapproved'], 'sortie')} to approve, "
    counts += counted(len(now["alerts"]), "alert")
    if (duty := now["duty"])["manual"]:
        verdict = f"NO-GO: {duty['no_go']}" if duty["no_go"] else "GO"
        counts += f", {counted(duty['tasks'], 'task')}; {verdict}"
    fleet = table("drone phase mode link charge lands next note", map(row, now["drones"]), "")
    return site | now, f"{site['name']}, {kind}, {clock(line)(now['time_s'])}: {counts}\n{fleet}"


@twin("preflight")
def preflight(
    line: Line,
    mend: Annotated[
        str | None, typer.Option(metavar="DRONE", help="Set the parameters that it asks for.")
    ] = None,
) -> Answer:
    """What each drone's last preflight found."""
    if mend:
        line.ask("POST", "/preflight/mend", {"drone": mend})
        return done(f"Setting the parameters of {mend}")
    found, rows = line.ask("GET", "/preflight"), []
    for each in found:
        checks = [(c["text"], c["remedy"]) for c in each["checks"]]
        checks = checks or [("passed" if each["checked"] else "not checked yet", "")]
        rows += [(each["drone"], *check) for check in checks]
    return {"drones": found}, table("drone finding remedy", rows, "")


@twin("approve")
def approve(
    line: Line,
    sorties: Annotated[list[str] | None, typer.Argument(metavar="[SORTIE]...")] = None,
    everything: All = False,
) -> Answer:
    """Let sorties launch when they are due."""
    _one_or_all(sorties, everything, "sorties")
    line.ask("POST", *(("/approve", {"sorties": sorties}) if sorties else ("/launch",)))
    return done(f"Approved {', '.join(sorties or ['every sortie'])}")


@twin("hold-launches")
def hold_launches(line: Line) -> Answer:
    """Withdraw every approval. Flights in the air go on."""
    line.ask("POST", "/hold")
    return done("Launches are held")


def _add_command(word: str, meaning: str) -> None:
    def command(
        line: Line,
        drone: Annotated[str | None, typer.Argument(metavar="[DRONE]")] = None,
        everything: All = False,
    ) -> Answer:
        _one_or_all(drone, everything, "a drone")
        found = line.ask("POST", "/command", {"command": word, "drone": drone})
        return found, f"Told {', '.join(found['told']) or 'no drone'} to {word}"

    command.__doc__ = meaning
    twin(word)(command)


for _word, _meaning in _COMMANDS.items():
    _add_command(_word, _meaning)


@twin("sign-off")
def sign_off(line: Line, drone: Drone, note: str = "") -> Answer:
    """Return a grounded drone to service."""
    line.ask("POST", "/sign-off", {"drone": drone, "note": note})
    return done(f"{drone} is signed off")


@twin("alerts")
def alerts(line: Line) -> Answer:
    """The alerts that nobody has acknowledged, gravest first."""
    found, at = line.ask("GET", "/snapshot", since="now")["alerts"], clock(line)
    events = (alert["event"] for alert in found)
    rows = ((e["number"], at(e["time_s"]), e["severity"], e["text"]) for e in events)
    return {"alerts": found}, table("alert time severity what", rows, "There are no alerts.")


@twin("acknowledge")
def acknowledge(
    line: Line,
    numbers: Annotated[list[int] | None, typer.Argument(metavar="[ALERT]...")] = None,
    everything: All = False,
) -> Answer:
    """Acknowledge alerts, by their numbers."""
    _one_or_all(numbers, everything, "alerts")
    acknowledged: list[int] = []
    # Only the gravest are listed at a time.
    while batch := numbers or [each["event"]["number"] for each in alerts(line)[0]["alerts"]]:
        line.ask("POST", "/acknowledge", {"alerts": batch})
        acknowledged += batch
        if numbers:
            break
    return {"acknowledged": acknowledged}, f"Acknowledged {len(acknowledged)}"


@twin("events")
def events(
    line: Line, after: Annotated[str, typer.Option(metavar="ID", help="A last id, or 0-0.")] = "day"
) -> Answer:
    """The order and fleet events. By default, those of the last 24 hours."""
    found, at = [], clock(line, "%H:%M:%S")
    for text in line.lines("/stream", after=after, follow="false"):
        field, _, value = text.partition(": ")
        if field == "id":
            after = value
        elif field == "data":
            found.append(json.loads(value))
    rows = ((at(e["time_s"]), e.get("text") or f"{e['id']} is {e['state']}") for e in found)
    return {"events": found, "last_id": after}, table("time what", rows, "There are no events.")


@twin("fault")
def fault(line: Line, kind: Annotated[str, typer.Argument(metavar="KIND")], drone: Drone) -> Answer:
    """Inject a fault into a built-in vehicle."""
    line.ask("POST", "/simulation/faults", {"fault": kind, "drone": drone})
    return done(f"Injected a {kind} fault into {drone}")


@twin("speed")
def speed(line: Line, times: Annotated[float, typer.Argument(metavar="TIMES")]) -> Answer:
    """Set the pace of built-in vehicles. 0 pauses."""
    line.ask("PUT", "/simulation/speed", {"speed": times})
    return done(f"Running at {times:g} times real time")


@twin("stop")
def stop(
    line: Line,
    force: Annotated[bool, typer.Option("--force", help="Even with real aircraft flying.")] = False,
) -> Answer:
    """Stop the station. Aircraft in the air fly on along their missions."""
    site = line.ask("GET", "/status")
    if site["flying"] and not (site["simulated"] or force):
        raise FleetError(f"{', '.join(site['flying'])} still flying; wait, or add --force")
    with line.path.with_suffix(".lock").open() as lock:  # which it holds to its very end
        os.kill(int(lock.read()), signal.SIGTERM)
        fcntl.flock(lock, fcntl.LOCK_SH)
    return done("The station has stopped")


def _one_or_all(named: object, everything: bool, what: str) -> None:
    if bool(named) == everything:
        raise InputError(f"name {what}, or give --all")
