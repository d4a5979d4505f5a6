"""`roost vehicle`: the built-in copter on a real link, for other ground stations to fly."""

import math
from contextlib import closing, suppress
from typing import Annotated

import typer

from app import options
from firmware_bridge.errors import LinkError
from fleet.errors import InputError

_PAD_SPACING_M = 20.0
_FASTEST = 100
_USUAL_LINK = "udpout:127.0.0.1:14550"
_APART_ID, _LAST_ID = 201, 254  # real stations listen there too, mostly for ids from 1


def vehicle(
    link: Annotated[
        str | None,
        typer.Argument(metavar="[LINK]", help=f"Where to send, or listen. Default: {_USUAL_LINK}"),
    ] = None,
    home: Annotated[
        str, typer.Option(metavar="LAT,LON", help="Where the first one stands.")
    ] = "47.3575,8.534",
    ground: Annotated[
        float, typer.Option(metavar="M", help="The level ground's height above the sea.")
    ] = 0.0,
    count: Annotated[int, typer.Option(min=1, max=_LAST_ID, metavar="N", help="How many.")] = 1,
    sysid: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"The first one's. Default: 1, or {_APART_ID} with no LINK."
        ),
    ] = None,
    px4: Annotated[bool, typer.Option("--px4", help="Behave as PX4, not ArduCopter.")] = False,
    speed: Annotated[float, typer.Option(metavar="X", help="Times real time.")] = 1.0,
    loss: Annotated[
        float, typer.Option(metavar="SHARE", help="Of frames to lose each way, from 0 to 1.")
    ] = 0.0,
    seed: options.Seed = 0,
) -> None:
    """Put simulated copters on a link. QGroundControl, MAVSDK or a station can fly them."""
    from firmware_bridge.geodesy import LocalFrame
    from firmware_bridge.preparation import SITL_ONLY
    from firmware_bridge.sim.fleet import SimulatedFleet
    from firmware_bridge.sim.server import COURIER, serve
    from firmware_bridge.transports.connection import Scheme, parse_connection
    from firmware_bridge.transports.links import open_transport

    frame = LocalFrame(*options.lat_lon("--home", home))
    options.metres("--ground", ground)
    if not 0 < speed <= _FASTEST:
        raise InputError(f"--speed: {speed:g} is out of range; give more than 0, up to {_FASTEST}")
    if not 0 <= loss <= 1:
        raise InputError(f"--loss: {loss:g} is not a share; write 0.3 for 30%")
    sysids = _sysids(sysid or (1 if link else _APART_ID), count)
    fleet = SimulatedFleet(lambda *at: ground, lambda *at: (0.0, 0.0), seed, loss)
    for n, each in enumerate(sysids):
        fleet.add(each, COURIER, *frame.to_degrees(n * _PAD_SPACING_M, 0), px4=px4)
        parameters = fleet.link.autopilots[each].parameters
        # Nobody loads its parcels. Like SITL, it says so, lest a station weigh it and find a jam.
        parameters[SITL_ONLY] = speed
        if px4:  # Its link failsafe counts a few simulated seconds, which a heartbeat does not.
            parameters["COM_DL_LOSS_T"] *= math.ceil(speed)
    try:
        transport = open_transport(parse_connection(link or _USUAL_LINK, Scheme.UDP_OUT))
    except LinkError as error:
        raise InputError(f"LINK: {error}") from None
    who = f"copter {sysids[0]} is" if count == 1 else f"copters {sysids[0]} to {sysids[-1]} are"
    print(f"Simulated {who} on {transport.connection}. Ctrl-C stops.", flush=True)
    with closing(transport), suppress(KeyboardInterrupt):
        for problem in serve(fleet, transport, speed):
            print(f"{transport.connection}: {problem or 'connected'}", flush=True)


def _sysids(first: int, count: int) -> range:
    if (last := first + count - 1) > _LAST_ID:
        raise InputError(f"system ids {first} to {last} pass {_LAST_ID}; give a lower --sysid")
    return range(first, last + 1)
