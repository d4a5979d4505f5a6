"""Zone files in JSON: ED-269, ED-318, plain GeoJSON and QGroundControl plans."""

import json
import re
from typing import Any

from maps import shapes
from maps.errors import MapError
from maps.qgc_fence import read_fence
from maps.zone_features import Feature, Layer, check_count
from maps.zone_limits import Json

_ED269_LIMITS = ("uom", "lower", "upper")
_RADIUS_IN_DOUBT = "its heights are in feet; its radius is taken as metres, the larger reading"


def read_json(text: str, source: str) -> Layer:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise MapError(
            f"{source}: line {error.lineno}, column {error.colno}: the JSON is invalid or cut "
            "short; correct it or download it again"
        ) from error
    except (RecursionError, ValueError) as error:
        raise MapError(
            f"{source}: the JSON is nested too deeply or has a huge number; download it again"
        ) from error
    if not isinstance(document, dict):
        document = {"features": document}
    if document.get("fileType") == "Plan":
        return read_fence(document, source)
    records = _records(document, source)
    numbered = [(f"feature {number}", record) for number, record in enumerate(records, start=1)]
    if any("restriction" in record and "properties" not in record for record in records):
        return Layer(source, "ED-269", [_from_ed269(*each) for each in numbered])
    features = [_from_geojson(*each) for each in numbered]
    name = "ED-318" if any(map(_has_layer, records)) else "GeoJSON"
    return Layer(source, name, features, _crs(document, source))


def _records(document: Json, source: str) -> list[Json]:
    records = document.get("features", document.get("UASZoneList"))
    if "geometry" in document:
        records = [document]
    elif "coordinates" in document or "geometries" in document:
        records = [{"geometry": document}]
    if not isinstance(records, list) or not all(isinstance(each, dict) for each in records):
        raise MapError(
            f"{source}: this JSON has no list of zones; "
            "use ED-269, ED-318, GeoJSON or a QGroundControl plan"
        )
    check_count(source, len(records))
    # How ArcGIS and WFS servers say that an answer is only the first page.
    paged = (document | _member(document, "properties")).get("exceededTransferLimit")
    matched = document.get("numberMatched")
    if paged or (isinstance(matched, int) and matched > len(records)):
        raise MapError(
            f"{source}: the server sent only the first {len(records)} features; "
            "ask it for a smaller region, or download the whole file"
        )
    return records


def _member(parent: Json, key: str) -> Json:
    """The object under `key`, or an empty one."""
    member = parent.get(key)
    return member if isinstance(member, dict) else {}


def _has_layer(record: Json) -> bool:
    geometry = _member(record, "geometry")
    parts = geometry.get("geometries")
    parts = parts if isinstance(parts, list) else []
    return any(isinstance(part, dict) and "layer" in part for part in [geometry, *parts])


def _crs(document: Json, source: str) -> shapes.Crs | None:
    """The `crs` member of GeoJSON from before 2016, which many servers still write."""
    if not document.get("crs"):
        return None
    name = str(_member(_member(document, "crs"), "properties").get("name", document["crs"]))
    if name.endswith(("CRS84", ":4326")):
        return None
    try:
        if not (code := re.search(r"EPSG\b.*\b(\d+)$", name, re.IGNORECASE)):
            raise ValueError("its `crs` is not an EPSG code")
        return shapes.Crs(f"EPSG:{code[1]}")
    except ValueError as error:
        raise MapError(f"{source}: {error}; export it in EPSG:4326") from error


def _from_geojson(place: str, record: Json) -> Feature:
    properties, geometry = _member(record, "properties"), record.get("geometry")
    # Estonia publishes GeoJSON with an ED-269 volume among the properties.
    if isinstance(geometry, dict) and (limits := _limits(_member(properties, "geometry"))):
        geometry = {"layer": limits, **geometry}
    return Feature(place, geometry, {"id": record.get("id"), **properties})


def _from_ed269(place: str, record: Json) -> Feature:
    listed = record.get("geometry")
    volumes = [_volume(each) for each in (listed if isinstance(listed, list) else [listed])]
    in_feet = any("extent" in v and v["layer"].get("uomDimensions") == "FT" for v in volumes)
    geometry = {"type": "GeometryCollection", "geometries": volumes}
    return Feature(place, geometry, record, remarks=(_RADIUS_IN_DOUBT,) if in_feet else ())


def _volume(volume: Any) -> Json:
    if not isinstance(volume, dict) or not (outline := _member(volume, "horizontalProjection")):
        return {}
    if outline.get("type") == "Circle":
        outline = {"type": "Point", "coordinates": outline.get("center"), "extent": outline}
    return {**outline, "layer": _limits(volume)}


def _limits(volume: Json) -> Json:
    return {key: value for key, value in volume.items() if key.startswith(_ED269_LIMITS)}
