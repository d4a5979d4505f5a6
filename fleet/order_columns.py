"""What each heading of an order file means.

Columns that mean nothing here (a customer, an address) are ignored, but one that looks like a
misspelling of ours is an error, since ignoring it would silently drop a deadline or a weight.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from fleet.order_cells import KG_PER_UNIT

# In lower case, without spaces, punctuation or units. An earlier group outranks a later one.
HEADINGS = {
    "id": ("id", "orderid order orderno ordernumber ordernr orderref", "reference ref parcelid"),
    "lat": ("lat", "latitude", "breite breitengrad latitud y"),
    "lon": ("lon", "lng long longitude", "längengrad longitud x"),
    "weight": (
        "weight",
        "mass payload wt parcelweight packageweight grossweight totalweight gewicht poids peso",
    ),
    "weight_unit": ("weightunit weightunits", "unit"),
    "ready": ("ready", "readyat readytime readyfrom readydate release releasetime"),
    "not_before": ("notbefore", "earliest deliverafter windowstart"),
    "due": ("due", "dueat dueby duetime duedate deadline latest deliverby windowend"),
    "most_aboard_min": ("mostaboardmin", "maxaboardmin"),
    "priority": ("priority", "prio urgency"),
    "value": ("value", "ordervalue"),
    "from": ("from", "hub fromhub depot origin"),
}
_COLUMN_OF = {word: name for name, groups in HEADINGS.items() for word in " ".join(groups).split()}
_PLAIN_UNITS = {"in", "deg", "degrees", "decimal", "dd", "wgs84", "local", "chf", "eur", "usd"}
_OF_THE_DROP = re.compile(r"^(delivery|destination|dest|dropoff|drop)(?=lat|lon|lng|due|deadline)")
# A heading that is none of ours, but is too like one to ignore. Not so "amount due",
# or the "maxweight" of a road in OpenStreetMap.
_TELLTALES = {"weight": re.compile("(?<!max)weight|gewicht"), "due": re.compile("^due|deadline")}


class Column(NamedTuple):
    place: int
    unit: str | None  # where the heading gives one


def columns_named(header: Iterable[str]) -> set[str]:
    return {_COLUMN_OF[name] for name, _ in map(_read_heading, header) if name in _COLUMN_OF}


@lru_cache(maxsize=256)  # each record of a JSON file brings its own header
def place_columns(header: tuple[str, ...]) -> dict[str, Column]:
    """Our columns that the header has. Raises `ValueError` if it can be read two ways."""
    headings = [_read_heading(heading) for heading in header]
    columns: dict[str, Column] = {}
    for column, groups in HEADINGS.items():
        for group in map(str.split, groups):
            found = [Column(at, unit) for at, (name, unit) in enumerate(headings) if name in group]
            if len(found) > 1:
                rivals = " and ".join(repr(header[each.place]) for each in found)
                raise ValueError(f"columns {rivals} both give {column}; keep one")
            if found:
                columns[column] = found[0]
                break
    for heading, (name, unit) in zip(header, headings, strict=True):
        if name not in _COLUMN_OF and (meant := _resembles(name, unit)) and meant not in columns:
            raise ValueError(
                f"unknown column {heading!r}; did you mean {meant!r}? Rename or remove it"
            )
    return columns


@lru_cache(maxsize=4096)
def _read_heading(heading: str) -> tuple[str, str | None]:
    """Split "Weight (kg)", "weightKg" or "WEIGHT_KG" into a name and a unit."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=weight))", " ", heading)
    words = re.findall(r"[^\W_]+", spaced.lower())
    units = [word for word in words if word in KG_PER_UNIT or word == "utc"]
    name = "".join(word for word in words if word not in units and word not in _PLAIN_UNITS)
    name = _OF_THE_DROP.sub("", name)
    unit = units[0] if units else None
    return ("weight" if not name and unit in KG_PER_UNIT else name), unit


@lru_cache(maxsize=4096)
def _resembles(name: str, unit: str | None) -> str | None:
    if unit in KG_PER_UNIT or sorted(name) == sorted("weight"):
        return "weight"
    close = [column for column, telltale in _TELLTALES.items() if telltale.search(name)]
    close += get_close_matches(name, HEADINGS, 1, cutoff=0.85)
    return close[0] if close else None
