"""EUROCAE ED-318 geographical zones: GeoJSON with vertical limits and times of applicability.

Every feature becomes at least one `Zone`. One whose limits or times cannot be read is closed at
all heights, always, and says so in its remarks. One that cannot be placed on the map makes the
whole file an error, since there is no safe way to fly without it.
"""

import json
import math
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from maps import shapes
from maps.errors import MapError
from maps.schedule import ALWAYS, DAY_S, NEVER, Period, WeeklySlot
from maps.zones import GROUND, UNLIMITED, Limit, Reference, Zone

Json = dict[str, Any]

_METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048}
_NO_CEILING = 99_999
_DAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_TIME_OF_DAY = re.compile(
    r"([01]\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?:Z|([+-])([01]\d):?([0-5]\d))"
)
# What walking JSON of the wrong shape raises.
_MALFORMED = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


def parse_ed318(content: bytes, source: str) -> list[Zone]:
    """The zones of a file, in longitude and latitude. `source` names it in errors."""
    zones: list[Zone] = []
    for number, feature in enumerate(_features(content, source), start=1):
        properties = _member(feature, "properties")
        zone_id = str(properties.get("identifier") or f"#{number}")
        try:
            volumes = list(_volumes(feature["geometry"], None))
        except _MALFORMED as error:
            raise MapError(
                f"{source}: zone {zone_id} (feature {number}) has no usable outline: "
                f"{_explain(error)}; correct it or get a new copy from the publisher"
            ) from error
        zones += [_zone(zone_id, properties, shape, layer) for shape, layer in volumes]
    return zones


def _features(content: bytes, source: str) -> list[Any]:
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise MapError(
            f"{source}: line {error.lineno}, column {error.colno}: the JSON is invalid or cut "
            "short; download the ED-318 file again"
        ) from error
    except (RecursionError, ValueError) as error:
        raise MapError(f"{source}: not a JSON file; zones must be in ED-318 format") from error
    features = document.get("features") if isinstance(document, dict) else None
    if features == []:
        raise MapError(
            f"{source}: the file holds no zones; download it again, "
            "or write `zones = []` if there really are none"
        )
    if not isinstance(features, list) or not any(map(_is_ed318, features)):
        raise MapError(
            f"{source}: not an ED-318 file (GeoJSON features with an `identifier`, a `type` and "
            "a `layer`); use the publisher's ED-318 edition"
        )
    return features


def _is_ed318(feature: object) -> bool:
    named = {"identifier", "type"} <= _member(feature, "properties").keys()
    return named or "layer" in _member(feature, "geometry")


def _member(parent: object, key: str) -> Json:
    """The object under `key`, or an empty one."""
    member = parent.get(key) if isinstance(parent, dict) else None
    return member if isinstance(member, dict) else {}


def _explain(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error) if isinstance(error, ValueError) else "a field is empty or of the wrong type"


def _volumes(geometry: Json, outer_layer: Any) -> Iterator[tuple[BaseGeometry, Any]]:
    layer, kind = geometry.get("layer", outer_layer), geometry["type"]
    if kind == "Polygon":
        yield shapes.polygon(geometry["coordinates"]), layer
    elif kind == "MultiPolygon" and geometry["coordinates"]:
        yield shapely.MultiPolygon(list(map(shapes.polygon, geometry["coordinates"]))), layer
    elif kind == "Point":
        yield shapes.circle(geometry["coordinates"], float(geometry["extent"]["radius"])), layer
    elif kind == "GeometryCollection" and geometry["geometries"]:
        for part in geometry["geometries"]:
            yield from _volumes(part, layer)
    else:
        raise ValueError(f"its {kind} encloses no area")


def _zone(zone_id: str, properties: Json, shape: BaseGeometry, layer: Any) -> Zone:
    remarks = []
    if not shape.is_valid:
        remarks.append(f"outline repaired: {shapely.is_valid_reason(shape)}")
        shape = shapes.repaired(shape)
    try:
        floor, ceiling = _limits(layer)
        periods = tuple(map(_period, properties.get("limitedApplicability") or ())) or ALWAYS
    except _MALFORMED as error:
        floor, ceiling, periods = GROUND, UNLIMITED, ALWAYS
        remarks.append(f"limits or times unreadable, so taken as unlimited: {_explain(error)}")
    if properties.get("type") == "NO_RESTRICTION":
        periods = NEVER
    name = _name(properties.get("name")) or zone_id
    return Zone(zone_id, name, shape, floor, ceiling, periods, tuple(remarks))


def _name(names: object) -> str:
    """The English name if there is one, otherwise the first."""
    if not isinstance(names, list):
        return str(names or "")
    texts = [name for name in names if isinstance(name, dict) and name.get("text")]
    english = [name for name in texts if str(name.get("lang")).startswith("en")]
    return str((english or texts)[0]["text"]) if texts else ""


def _limits(layer: Json) -> tuple[Limit, Limit]:
    unit = str(layer["uom"]).lower()
    if unit not in _METRES_PER_UNIT:
        raise ValueError(f"{layer['uom']!r} is not m or ft")
    lower, upper = float(layer["lower"]), float(layer["upper"])
    if not (math.isfinite(lower) and math.isfinite(upper) and lower < _NO_CEILING):
        raise ValueError(f"{lower} to {upper} is not a range of heights")
    floor = Limit(lower * _METRES_PER_UNIT[unit], Reference(layer["lowerReference"]))
    if upper >= _NO_CEILING:
        return floor, UNLIMITED
    ceiling = Limit(upper * _METRES_PER_UNIT[unit], Reference(layer["upperReference"]))
    if floor.reference is ceiling.reference and lower >= upper:
        raise ValueError(f"the floor, {floor}, is not below the ceiling, {ceiling}")
    return floor, ceiling


def _period(period: Json) -> Period:
    start, end = period.get("startDateTime"), period.get("endDateTime")
    start_s = _instant_s(start) if start else -math.inf
    end_s = _instant_s(end) if end else math.inf
    if start_s > end_s:
        raise ValueError(f"the period from {start} ends before it starts")
    slots = (slot for daily in period.get("schedule") or () for slot in _slots(daily))
    return Period(start_s, end_s, tuple(slots))


def _instant_s(text: str) -> float:
    date, _, time = text.partition("T")
    midnight = datetime.strptime(f"{date}Z", "%Y-%m-%d%z")
    return midnight.timestamp() + _after_utc_midnight_s(time)


def _after_utc_midnight_s(text: str) -> float:
    """A time of day with an offset. It falls outside 0-24 h when the UTC date is another."""
    match = _TIME_OF_DAY.fullmatch(text)
    if match is None:
        raise ValueError(f"{text!r} is not a time of day with a UTC offset")
    hour, minute, second, sign, offset_hour, offset_minute = match.groups("0")
    offset_s = (int(offset_hour) * 3600 + int(offset_minute) * 60) * (-1 if sign == "-" else 1)
    return int(hour) * 3600 + int(minute) * 60 + float(second) - offset_s


def _slots(daily: Json) -> list[WeeklySlot]:
    days = _DAYS if "ANY" in daily["day"] else daily["day"]
    if not days or not set(days) <= set(_DAYS):
        raise ValueError(f"{days!r} is not a list of weekdays")
    opens_s = _after_utc_midnight_s(daily["startTime"])
    # An earlier end is on the next day; equal times, as in the Swiss file, mean all day.
    lasts_s = (_after_utc_midnight_s(daily["endTime"]) - opens_s) % DAY_S or DAY_S
    return [WeeklySlot(_DAYS.index(day) * DAY_S + opens_s, lasts_s) for day in days]
