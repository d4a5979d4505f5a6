"""A zone's floor, ceiling and radius, from the fields of ED-269, ED-318 or an attribute table.

A height needs a unit and a reference, each from its value, its column's name or another column.
Neither is ever guessed: whatever is missing or contradictory raises `ValueError`.
"""

import math
import re
from functools import lru_cache
from typing import Any, TypeVar

from maps.zones import GROUND, UNLIMITED, Limit, Reference

Json = dict[str, Any]
_Meaning = TypeVar("_Meaning")

_FOOT_M = 0.3048
_UNITS_M = {
    **dict.fromkeys(["m", "meter", "meters", "metre", "metres"], 1.0),
    **dict.fromkeys(["ft", "feet"], _FOOT_M),
}
_REFERENCES = {
    **dict.fromkeys(["agl", "gnd", "sfc"], Reference.AGL),
    **dict.fromkeys(["amsl", "msl"], Reference.AMSL),
}
_WORDS = {
    **dict.fromkeys(["gnd", "ground", "sfc", "surface"], GROUND),
    **dict.fromkeys(["unl", "unlimited"], UNLIMITED),
}
_RADIUS_UNITS_M = {**_UNITS_M, "km": 1000.0, "nm": 1852.0, "mi": 1609.344, "miles": 1609.344}
_NO_CEILING = 99_999

_UNIT, _REFERENCE = "|".join(_UNITS_M), "|".join(_REFERENCES)
_SUFFIXES = rf"(?P<unit>{_UNIT})? ?(?P<reference>{_REFERENCE})?"
# Three decimals are refused: 1.500 may be fifteen hundred.
_HEIGHT = re.compile(rf"(?P<number>-?\d+(?:\.(?!\d{{3}}(?!\d))\d+)?) ?{_SUFFIXES}")
_SIDES = {"floor": "lower|floor|min(?=alt|height)", "ceiling": "upper|ceiling|max(?=alt|height)"}


def attributes_of(properties: Json) -> Json:
    """The fields that have a value, by names without case or punctuation."""
    return {_plain(key): value for key, value in properties.items() if value not in (None, "")}


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def read_limits(attributes: Json) -> tuple[Limit, Limit] | None:
    """The floor and the ceiling, or `None` if neither is stated."""
    floor, ceiling = (_limit(attributes, side) for side in _SIDES)
    if floor is None and ceiling is None:
        return None
    # On the FAA's facility maps, a lone "ceiling" is the height that flight must stay under.
    if floor is None or ceiling is None:
        raise ValueError("it states only one of floor and ceiling")
    if floor == UNLIMITED or (
        floor.reference is ceiling.reference and floor.height_m >= ceiling.height_m
    ):
        raise ValueError(f"the floor, {floor}, is not below the ceiling, {ceiling}")
    if ceiling.height_m <= 0:
        raise ValueError(f"its ceiling is {ceiling}")
    return floor, ceiling


def _limit(attributes: Json, side: str) -> Limit | None:
    stem = f"(?:{_SIDES[side]})"
    columns = _columns(attributes, rf"{stem}(?:limit|alt|altitude|height|val)?{_SUFFIXES}")
    if not columns:
        return None
    if len(columns) > 1:
        raise ValueError(f"several fields give its {side}")
    value = attributes[columns[0].string]
    text = f"{value:f}" if isinstance(value, float) else " ".join(str(value).lower().split())
    if text in _WORDS:
        return _WORDS[text]
    if not (height := _HEIGHT.fullmatch(text)):
        raise ValueError(f"{value!r} is not a height in metres or feet")
    if (number := float(height["number"])) >= _NO_CEILING:
        return UNLIMITED

    def stated(group: str, pattern: str) -> list[object]:
        elsewhere = [attributes[column.string] for column in _columns(attributes, pattern)]
        return [word for word in (height[group], columns[0][group], *elsewhere) if word]

    # The loose ends allow for a shapefile's names, which stop at ten letters.
    units = stated("unit", rf"{stem}?(?:uom(?:dim.*)?|units?)")
    references = stated("reference", rf"{stem}(?:ref|verti).*|verticalref.*")
    if number == 0 and not references:
        return GROUND
    unit_m = _agreed(units, _UNITS_M, f"the {side}'s unit", "m or ft")
    reference = _agreed(references, _REFERENCES, f"the {side}'s reference", "AGL or AMSL")
    return Limit(number * unit_m, reference)


def _columns(attributes: Json, pattern: str) -> list[re.Match[str]]:
    return [match for match in map(re.compile(pattern).fullmatch, attributes) if match]


def _agreed(words: list[object], known: dict[str, _Meaning], what: str, choice: str) -> _Meaning:
    meanings = {known.get(str(word).strip().lower()) for word in words}
    if len(meanings) != 1 or (meaning := meanings.pop()) is None:
        given = " and ".join(map(repr, words)) or "missing"
        raise ValueError(f"{what} is {given}, where {choice} is needed")
    return meaning


def read_radius_m(extent: Json | None, attributes: Json) -> float | None:
    """The radius round a point, or `None` if none is stated."""
    fields = attributes if extent is None else {"radius": extent["radius"]}
    stated = [fields[column.string] for column in _columns(fields, "radius(?:uom|units?)")]
    # A bare `unit` may be that of the heights, so it counts only as the larger reading.
    bare = (str(fields[column.string]).lower() for column in _columns(fields, "uom|units?"))
    usual_m = max([1.0, *(_RADIUS_UNITS_M.get(word, 1.0) for word in bare)])
    radii = []
    for column in _columns(fields, f"radius({'|'.join(_RADIUS_UNITS_M)})?"):
        words = [column[1]] if column[1] else stated
        unit_m = _agreed(words, _RADIUS_UNITS_M, "the radius's unit", "m") if words else usual_m
        radii.append(float(fields[column.string]) * unit_m)
    if not all(0 < radius < math.inf for radius in radii):
        raise ValueError("its radius is not a positive number")
    return max(radii, default=None)
