"""The commands that run a station, open a console on one, and look after its records."""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from app import options
from app.station_process import attached, end_on_any_crash, give_memory_back, open_station
from app.tokens import Caller, Role, Tokens

token = typer.Typer(help="Let other programs use a station over TCP.", no_args_is_help=True)

SWITCH_S = 0.0003  # a tick or a request waits this long for the planner after every read or write

ReadOnly = Annotated[bool, typer.Option("--read-only", help="Watch, and change nothing.")]
Imperial = Annotated[bool, typer.Option("--imperial", help="Feet, miles and pounds.")]
Blocks = Annotated[bool, typer.Option("--blocks", help="Draw the map without braille.")]
ManualCrew = Annotated[
    bool, typer.Option("--manual-crew", help="Rehearse a shift: confirm the crew's steps yourself.")
]
Records = Annotated[
    Path | None,
    typer.Argument(metavar="[STORE]", help="A store or a site file. Default: the latest store."),
]


def station(
    site: options.Site,
    built_in: Annotated[
        bool, typer.Option("--built-in", help="Fly built-in vehicles, whatever links there are.")
    ] = False,
    manual_crew: ManualCrew = False,
    at: options.At = None,
    speed: Annotated[
        float, typer.Option(min=0.01, max=1e6, metavar="TIMES", help="Of a simulation's clock.")
    ] = 1.0,
    store: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For the records of vehicles on links.")
    ] = None,
    socket: Annotated[Path | None, typer.Option(metavar="FILE", help="To answer on.")] = None,
    listen: Annotated[
        str | None, typer.Option(metavar="[HOST:]PORT", help="Answer token holders on TCP too.")
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TLS key and certificate, as PEM.")
    ] = None,
) -> None:
    """Run the station, with no screen, until it is told to stop."""
    give_memory_back()
    from app.api.server import open_port, private_socket, serve
    from fleet.store import places
    from fleet.warm_up import compiling_apart

    socket = socket or places.station_socket(site)
    with private_socket(socket) as listener:
        port = open_port(listen, _tokens(site), certificate) if listen else None
        live = open_station(site, built_in, at, speed, store, manual_crew)
        end_on_any_crash()
        sys.setswitchinterval(SWITCH_S)
        with compiling_apart() as compiling, live:
            kind = "simulated" if live.chart().simulated else "REAL"
            where = (
                socket if port is None else f"{socket} and port {port.listener.getsockname()[1]}"
            )
            print(f"Flying {kind} aircraft; answering on {where}", flush=True)
            print(f"Records are in {live.store_path}", flush=True)
            if compiling:
                print("Compiling, which only the first run does; plans wait for it", flush=True)
            serve(live, listener, port)


def console(
    site: Annotated[
        Path | None,
        typer.Argument(metavar="[SITE]", help="A site file or a socket. Default: ./roost.toml."),
    ] = None,
    read_only: ReadOnly = False,
    imperial: Imperial = False,
    blocks: Blocks = False,
) -> None:
    """Open the console on a station, starting one if need be. `roost` alone does the same."""
    from app.console.run import attach

    with attached(site, may_start=not read_only) as (socket, failure):
        status = attach(
            socket, failure, read_only=read_only, imperial=imperial, blocks=blocks or None
        )
    sys.exit(status)


def replay(
    store: Records = None,
    day: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Default: the last."),
    ] = None,
    imperial: Imperial = False,
    blocks: Blocks = False,
) -> None:
    """Show a recorded day in the console."""
    from app.api.server import serving_privately
    from app.console.run import attach
    from fleet.control.replay import Replay
    from fleet.store.places import find_store

    with serving_privately(Replay(find_store(store), day.date() if day else None)) as socket:
        status = attach(socket, imperial=imperial, blocks=blocks or None)
    sys.exit(status)


def backup(
    store: Annotated[Path, typer.Argument(metavar="STORE", help="A store or a site file.")],
    copy: Annotated[Path, typer.Argument(metavar="COPY", help="A new file.")],
    as_json: options.Json = False,
) -> None:
    """Copy the records as of one instant. The station may be running."""
    from fleet.store.database import back_up
    from fleet.store.places import find_store

    back_up(store := find_store(store), copy)
    print(json.dumps({"store": str(store), "copy": str(copy)}) if as_json else f"{store} -> {copy}")


@token.command("add")
def add_token(
    site: options.Site,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who it is for.")],
    role: Role = Role.ORDERS,
    as_json: options.Json = False,
) -> None:
    """Print a new token, once. It replaces any other of that name."""
    secret = _tokens(site).add(Caller(name, role))
    print(json.dumps({"name": name, "role": role.value, "token": secret}) if as_json else secret)


@token.command("list")
def list_tokens(site: options.Site, as_json: options.Json = False) -> None:
    """Name the tokens and their roles."""
    roles = {each.name: each.role.value for each in _tokens(site).callers().values()}
    lines = "\n".join(f"{name}  {role}" for name, role in roles.items())
    print(json.dumps({"tokens": roles}) if as_json else lines or "There are no tokens.")


@token.command("remove")
def remove_token(site: options.Site, name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Stop a token from working, at once."""
    _tokens(site).remove(name)


def _tokens(site: Path) -> Tokens:
    from fleet.store.places import token_file

    return Tokens(token_file(site))
