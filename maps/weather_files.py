"""Read a weather file, telling its format by what it holds."""

import json
from pathlib import Path
from typing import Any

from maps.errors import MapError
from maps.forecast import Forecast
from maps.metar import read_stations
from maps.open_meteo import read_place
from maps.projection import Projection
from maps.text import decoded
from maps.weather_series import Series
from maps.wind import Wind

LARGEST_BYTES = 32 * 2**20
_FORMATS = "use an Open-Meteo response, or METAR reports from aviationweather.gov with format=json"


def read_weather(path: Path, projection: Projection) -> Wind:
    """The weather round the projection's centre."""
    records, remarks = _records(path), list[str]()
    try:
        places = _places(records, remarks)
    except ValueError as error:
        raise MapError(f"{path}: {error}; correct it or fetch it again") from error
    return Forecast(str(path), places, projection, list(dict.fromkeys(remarks)))


def _records(path: Path) -> list[dict[str, Any]]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
        if len(content) > LARGEST_BYTES:
            raise MapError(f"{path}: is over {LARGEST_BYTES >> 20} MB; save fewer days or places")
        document = json.loads(decoded(content) or "")
    except OSError as error:
        raise MapError(f"{path}: {error.strerror}; check the path") from error
    except (ValueError, RecursionError) as error:
        raise MapError(f"{path}: is not JSON ({error}); {_FORMATS}") from error

    records = document if isinstance(document, list) else [document]
    if not records:
        raise MapError(f"{path}: lists no places or reports; ask for a wider area")
    for record in records:
        if isinstance(record, dict) and record.get("error"):
            reason = record.get("reason", record["error"])
            raise MapError(f"{path}: is an error from the service: {reason!r:.300}; fetch it again")
        if not (isinstance(record, dict) and record.keys() & {"latitude", "icaoId"}):
            raise MapError(f"{path}: is not weather that Roost reads; {_FORMATS}")
    return records


def _places(records: list[dict[str, Any]], remarks: list[str]) -> list[Series]:
    if "icaoId" in records[0]:
        return read_stations(records, remarks)
    places = []
    for number, record in enumerate(records, 1):
        try:
            places.append(read_place(record, remarks))
        except ValueError as error:
            raise ValueError(f"place {number}: {error}") from error
    return places
