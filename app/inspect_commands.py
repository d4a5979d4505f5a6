"""`roost inspect`: what Roost makes of a source. Each command imports its reader when it runs."""

from typing import Annotated

import typer

from app import options

inspect = typer.Typer(
    help="Explain zones, wind, orders, terrain or a whole site.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Location = Annotated[str, typer.Argument(metavar="FILE", help="A file or a URL.")]
Point = Annotated[str | None, typer.Option(metavar="LAT,LON", help="A place, in degrees.")]
Height = Annotated[float | None, typer.Option(metavar="M", help="Metres above the ground there.")]
At = Annotated[str | None, typer.Option(metavar="T", help="An ISO time. Default: now.")]
Timezone = Annotated[str, typer.Option(metavar="NAME", help="For times that have no offset.")]
TokenEnv = Annotated[
    str | None, typer.Option(metavar="NAME", help="The variable that holds a URL's bearer token.")
]


@inspect.command()
def zones(
    file: Location,
    point: Point = None,
    agl: Height = None,
    ground: Annotated[
        float | None, typer.Option(metavar="M", help="The ground's height above sea level there.")
    ] = None,
    at: At = None,
    timezone: Timezone = "UTC",
    token_env: TokenEnv = None,
    as_json: options.Json = False,
) -> None:
    """Describe the zones, and say whether they close a point. No margin is applied."""
    from app.inspect_zones import inspect_zones
    from app.inspection import Probe, Subject

    probe = None
    if (point, agl, ground, at) != (None,) * 4:
        probe = Probe.of(point, agl, at, timezone)
    inspect_zones(Subject(file, token_env, as_json), probe, options.metres("--ground", ground))


@inspect.command()
def wind(
    file: Location,
    point: Point = None,
    agl: Height = None,
    at: At = None,
    timezone: Timezone = "UTC",
    token_env: TokenEnv = None,
    as_json: options.Json = False,
) -> None:
    """Give the wind and weather at a point. FILE is an Open-Meteo forecast or METARs."""
    from app.inspect_wind import inspect_wind
    from app.inspection import Probe, Subject

    inspect_wind(Subject(file, token_env, as_json), Probe.of(point, agl, at, timezone))


@inspect.command()
def orders(
    file: Location,
    timezone: Timezone = "UTC",
    token_env: TokenEnv = None,
    as_json: options.Json = False,
) -> None:
    """List the orders as they are understood, and each bad row."""
    from app.inspect_orders import inspect_orders
    from app.inspection import Subject

    inspect_orders(Subject(file, token_env, as_json), options.time_zone(timezone))


@inspect.command()
def terrain(
    file: Location, point: Point = None, token_env: TokenEnv = None, as_json: options.Json = False
) -> None:
    """Describe an .hgt tile or a GeoTIFF, and the ground at a point."""
    from app.inspect_terrain import inspect_terrain
    from app.inspection import Subject

    place = None if point is None else options.lat_lon("--point", point)
    inspect_terrain(Subject(file, token_env, as_json), place)


@inspect.command()
def site(site: options.Site, at: options.At = None, as_json: options.Json = False) -> None:
    """Check a site file and all its sources, without planning."""
    from app.inspect_site import inspect_site

    inspect_site(site, at, as_json)
