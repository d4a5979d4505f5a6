"""From the features of any zone file to zones. Nothing in a file is dropped unreported.

Every reader describes its features as ED-318 does: GeoJSON, in which a geometry may carry a
`layer` of vertical limits and a point an `extent`. A feature whose limits or times cannot be read
is closed at all heights, always. One that cannot be placed on the map makes the whole file an
error, since there is no safe way to fly without it.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from maps import shapes
from maps.errors import MapError
from maps.schedule import ALWAYS, NEVER
from maps.zone_limits import Json, attributes_of, read_limits, read_radius_m
from maps.zone_times import read_periods
from maps.zones import GROUND, UNLIMITED, Zone, ZoneFile

MOST_FEATURES = 500_000
MOST_VERTICES = 20_000_000
# What walking JSON of the wrong shape raises.
MALFORMED = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)

_NAME_COLUMN = re.compile(r"(zone)?name|title|label|naam|navn|nom|nome|nombre|namn|nimi")
_WIDEST_GAP = 0.25  # of its length, between the ends of a line that is meant as an outline


@dataclass(frozen=True)
class Feature:
    place: str
    """Where to find it in the file."""
    geometry: Any
    properties: Json
    keep_in: bool = False
    remarks: tuple[str, ...] = ()

    @cached_property
    def attributes(self) -> Json:
        return attributes_of(self.properties)


@dataclass(frozen=True)
class Layer:
    """Features that share a format and a coordinate system."""

    source: str
    format: str
    features: Sequence[Feature]
    crs: shapes.Crs | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def standard(self) -> bool:
        """Whether every feature must be a volume with limits."""
        return self.format in ("ED-269", "ED-318")


class _Part(NamedTuple):
    shape: BaseGeometry
    limits: Any
    remark: str | None = None


def zone_file(layers: Sequence[Layer], notes: Sequence[str] = ()) -> ZoneFile:
    published: list[tuple[Feature, list[Zone]]] = []
    labels = vertices = 0
    for layer in layers:
        check_count(layer.source, len(published) + labels + len(layer.features))
        for feature in layer.features:
            if not (volumes := _volumes(feature, layer)):
                labels += 1
                continue
            published.append((feature, volumes))
            vertices += sum(int(shapely.get_num_coordinates(zone.shape)) for zone in volumes)
            if vertices > MOST_VERTICES:
                raise _too_many(layer.source, f"{MOST_VERTICES:,} vertices")
    notes = [*notes, *(note for layer in layers for note in layer.notes)]
    if labels:
        notes.append(f"points with no radius, taken as labels and not as zones: {labels}")
    formats = ", ".join(dict.fromkeys(layer.format for layer in layers))
    return ZoneFile(formats, len(published), tuple(_told_apart(published)), tuple(notes))


def check_count(source: str, features: int) -> None:
    if features > MOST_FEATURES:
        raise _too_many(source, f"{MOST_FEATURES:,} features")


def _too_many(source: str, limit: str) -> MapError:
    return MapError(f"{source}: more than the limit of {limit}; export only your region")


def explain(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error) if isinstance(error, ValueError) else "a field is empty or of the wrong type"


def _told_apart(published: list[tuple[Feature, list[Zone]]]) -> Iterator[Zone]:
    """A permit goes by id, so a missing or shared one is completed by a hash of the outline.

    A running number would pass to another zone when the file changed. An authority's own
    `identifier` is never altered.
    """
    uses = Counter(volumes[0].id for _, volumes in published)
    for feature, volumes in published:
        zone_id = volumes[0].id
        if not zone_id or (uses[zone_id] > 1 and "identifier" not in feature.attributes):
            digest = hashlib.sha256(volumes[0].shape.wkb).hexdigest()[:8]
            zone_id = f"{zone_id or 'zone'}~{digest}"
        yield from (replace(zone, id=zone_id, name=zone.name or zone_id) for zone in volumes)


def _volumes(feature: Feature, layer: Layer) -> list[Zone]:
    """One zone for each different set of limits; none for a label."""
    zone_id, name = _id_and_name(feature.attributes)
    storeys: dict[str, list[_Part]] = {}
    try:
        for part in _parts(feature.geometry, None, feature, layer):
            storeys.setdefault(repr(part.limits), []).append(part)
    except MALFORMED as error:
        which = f"zone {zone_id} ({feature.place})" if zone_id else feature.place
        raise MapError(
            f"{layer.source}: {which} has no usable outline: {explain(error)}; "
            "correct it or get a new copy from the publisher"
        ) from error
    volumes = []
    for parts in storeys.values():
        area, remarks = _area(parts, feature.keep_in)
        closed = Zone(zone_id, name, area, remarks=(*feature.remarks, *remarks))
        volumes.append(_with_rules(closed, parts[0].limits, feature.attributes, layer.standard))
    return volumes


def _id_and_name(attributes: Json) -> tuple[str, str]:
    names = (_text(value) for key, value in attributes.items() if _NAME_COLUMN.fullmatch(key))
    name = _text(attributes.get("name")) or next(names, "")
    official = _text(attributes.get("identifier", attributes.get("zoneid")))
    plain = _text(attributes.get("id"))
    # A bare number is usually the row's, and changes with every export.
    return official or (name if plain.isdigit() else plain) or name or plain, name


def _text(value: object) -> str:
    """Plain text, or from a list of translations the English one, otherwise the first."""
    if isinstance(value, list):
        texts = [each for each in value if isinstance(each, dict) and each.get("text")]
        english = [each for each in texts if str(each.get("lang")).startswith("en")]
        value = (english or texts)[0]["text"] if texts else None
    return "" if value is None else " ".join(str(value).split())


def _parts(geometry: Json, limits: Any, feature: Feature, layer: Layer) -> Iterator[_Part]:
    if not geometry:
        raise ValueError("it has no geometry")
    limits, kind = geometry.get("layer", limits), geometry["type"]
    members = geometry["geometries" if kind == "GeometryCollection" else "coordinates"]
    if len(members) == 0:
        raise ValueError(f"its {kind} is empty")
    if kind == "GeometryCollection":
        for member in members:
            yield from _parts(member, limits, feature, layer)
        return
    drawings = members if kind.startswith("Multi") else [members]
    match kind.removeprefix("Multi"):
        case "Polygon":
            for rings in drawings:
                yield _Part(shapes.polygon([shapes.positions(r, layer.crs) for r in rings]), limits)
        case "LineString":
            yield from _outlines(drawings, limits, layer.crs)
        case "Point" if radius_m := read_radius_m(geometry.get("extent"), feature.attributes):
            for point in drawings:
                centre = shapes.positions([point], layer.crs)[0]
                yield _Part(shapes.circle(centre, radius_m, inscribed=feature.keep_in), limits)
        case "Point" if layer.standard:
            raise ValueError("it is a point with no radius")
        case "Point":
            pass
        case _:
            raise ValueError(f"{kind!r} is not a kind of geometry")


def _outlines(drawings: list[Any], limits: Any, crs: shapes.Crs | None) -> Iterator[_Part]:
    """Lines, joined where they meet end to end: areas if they close, otherwise fences."""
    runs = [shapes.unwrapped(shapes.positions(drawing, crs)) for drawing in drawings]
    # Repeating the first point lets a line of one point through.
    lines = [shapely.LineString([run[0], *run]) for run in runs]
    rings = [line for line in lines if line.is_closed]
    loose = shapely.MultiLineString([line for line in lines if not line.is_closed])
    for line in [*rings, *shapely.get_parts(shapely.line_merge(loose))]:
        points = shapely.get_coordinates(line)
        gap = shapely.LineString(points[[0, -1]]).length
        if gap > _WIDEST_GAP * line.length:
            yield _Part(shapes.repaired(line), limits, "an open line, taken as a fence")
        else:
            remark = "the ends of its outline do not meet, and were joined" if gap else None
            yield _Part(shapes.polygon([points]), limits, remark)


def _area(parts: list[_Part], keep_in: bool) -> tuple[BaseGeometry, list[str]]:
    """The valid area that the parts close, and what had to be done to get it."""
    areas, remarks = [], [part.remark for part in parts if part.remark]
    for shape, _, _ in parts:
        if not (valid := shape.is_valid):
            remarks.append(f"outline repaired: {shapely.is_valid_reason(shape)}")
        if max(map(abs, shape.bounds)) > 180:
            remarks.append("taken as crossing the date line")
        if keep_in:
            areas.append(shapes.outside(shape))
        else:
            areas.append(shapes.folded(shape if valid else shapes.repaired(shape)))
    return areas[0] if len(areas) == 1 else shapely.union_all(areas), list(dict.fromkeys(remarks))


def _with_rules(closed: Zone, layer: Any, attributes: Json, standard: bool) -> Zone:
    """The zone opened at the heights and times that its publisher clearly leaves free."""
    remarks = list(closed.remarks)
    try:
        limits = read_limits(attributes if layer is None else attributes_of(layer))
        if limits is None and (standard or layer is not None):
            raise ValueError("it states no heights")
        periods = read_periods(attributes, remarks)
    except MALFORMED as error:
        limits, periods = None, ALWAYS
        remarks.append(f"limits or times unreadable, so taken as unlimited: {explain(error)}")
    if attributes.get("restriction", attributes.get("type")) == "NO_RESTRICTION":
        periods = NEVER
    floor, ceiling = limits or (GROUND, UNLIMITED)
    return replace(closed, floor=floor, ceiling=ceiling, periods=periods, remarks=tuple(remarks))
