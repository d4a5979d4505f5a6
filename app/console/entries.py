"""Reading what the operator typed in a form. A mistake is a `ValueError` fit to show."""

import math
from pathlib import Path

from app.console.context import Context
from app.console.dialogs import Field
from app.console.map_pane import MapPane


def number(typed: str, what: str, least: float = -math.inf, most: float = math.inf) -> float:
    if "," in typed and len(typed.partition(",")[2]) == 3:
        raise ValueError(f"{what}: {typed} can be read two ways. Leave out the comma.")
    try:
        value = float(typed.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{what} must be a number.")
    if value < least or value > most:
        bound = f"at least {least:g}" if value < least else f"at most {most:g}"
        raise ValueError(f"{what} must be {bound}.")
    return value


def typed_place(typed: dict[str, str]) -> tuple[float, float]:
    """From the fields that `place_fields` gives."""
    lat = number(typed["lat"], "The latitude", -90, 90)
    return lat, number(typed["lon"], "The longitude", -180, 180)


def typed_path(typed: str) -> Path:
    try:
        return Path(typed.strip("'\"")).expanduser()  # quoted, as a file manager pastes it
    except RuntimeError:
        raise ValueError(f"{typed} names a user who has no home folder here.") from None


def place_fields(lat: float | None = None, lon: float | None = None) -> list[Field]:
    return [
        Field("lat", "Latitude", "" if lat is None else f"{lat:.6f}", "degrees north"),
        Field("lon", "Longitude", "" if lon is None else f"{lon:.6f}", "degrees east"),
    ]


async def fields_at_crosshair(context: Context) -> list[Field]:
    """Filled in only if the operator is pointing at a place, with the map in focus."""
    pane = context.pane
    if isinstance(pane, MapPane) and pane.viewport:
        return place_fields(*await context.client.locate(pane.viewport.centre))
    return place_fields()
