"""The rows of a JSON or GeoJSON file: one for each record or feature, counted from 1.

A record's keys are its headings. A feature's geometry outranks any position in its properties.
"""

import json
import re
from typing import Any

import shapely
from shapely.errors import ShapelyError

from fleet.errors import InputError
from fleet.order_cells import Numeral, tidy
from fleet.order_columns import Column, columns_named, place_columns
from fleet.order_table import POSITION, Row, cells_of, check_count

MAX_DEPTH = 32

_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')  # which no title above a table has
_PLACE_KEYS = {"location", "position", "coordinates", "address", "destination", "dropoff", "to"}
_TERMS = {"weight", "weight_unit", "ready", "not_before", "due"}
_NESTED_COLUMNS = {
    **dict.fromkeys(_PLACE_KEYS | {"delivery"}, _TERMS.union(POSITION)),
    **dict.fromkeys(["parcel", "package", "window", "timewindow", "deliverywindow"], _TERMS),
}


def is_json(text: str) -> bool:
    return bool(_OPENING.match(text))


def json_rows(where: str, text: str) -> list[Row]:
    records = _records(where, _parse(where, text))
    check_count(where, len(records))
    rows = []
    for number, record in enumerate(records, start=1):
        try:
            rows.append(_row(number, record))
        except ValueError as error:
            rows.append(Row(number, fault=str(error)))
    if rows and not any(row.fault or row.columns.keys() >= set(POSITION) for row in rows):
        raise InputError(f"{where}: no record has a position; give each order a lat and a lon")
    return rows


def _parse(where: str, text: str) -> Any:
    too_deep = InputError(f"{where}: nested more than {MAX_DEPTH} deep; check the path")
    try:
        document = json.loads(text, parse_int=Numeral, parse_float=Numeral, parse_constant=Numeral)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{where}, {place}: {error.msg}; correct the JSON there") from None
    except RecursionError:
        raise too_deep from None
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        members = (node.values() if isinstance(node, dict) else node for node in level)
        level = [node for each in members for node in each if isinstance(node, dict | list)]
    if level:
        raise too_deep
    return document


def _records(where: str, document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    document = document if isinstance(document, dict) else {}
    if document.get("type") == "Feature" or columns_named(document).issuperset(POSITION):
        return [document]
    lists = {key.lower(): value for key, value in document.items() if isinstance(value, list)}
    for key in ("orders", "features", "deliveries", "data", "items", "results", "records"):
        if key in lists:
            return lists[key]
    raise InputError(f'{where}: holds no list of orders; write it like {{"orders": [...]}}')


def _row(number: int, record: Any) -> Row:
    is_feature = isinstance(record, dict) and record.get("type") == "Feature"
    fields = (record.get("properties") or {}) if is_feature else record
    if not isinstance(fields, dict):
        raise ValueError('is not an object; write it like {"id": "o1", "lat": 47.3, ...}')
    fields = _nested(fields) | fields
    columns = place_columns(tuple(fields))
    cells = cells_of([_text(value) for value in fields.values()], columns)
    if is_feature and record.get("id") is not None:
        cells.setdefault("id", _text(record["id"]))
    if geometry := record.get("geometry"):
        cells["lon"], cells["lat"] = _point_in(geometry)
    return Row(number, dict.fromkeys(cells, Column(0, None)) | columns, cells)


def _nested(fields: dict[str, Any]) -> dict[str, Any]:
    """As in {"location": {"lat": 47.3, "lng": 8.5}, "parcel": {"weight_kg": 2}}."""
    return {
        key: value
        for name, part in fields.items()
        if isinstance(part, dict)
        for key, value in part.items()
        if columns_named([key]) & _NESTED_COLUMNS.get(name.lower().replace("_", ""), set())
    }


def _text(value: Any) -> str:
    if isinstance(value, Numeral):
        return value
    return "" if value is None else tidy(str(value))


def _point_in(geometry: Any) -> tuple[Numeral, Numeral]:
    """Longitude and latitude. A centroid would not do, as it can fall outside an area."""
    try:
        shape = shapely.geometry.shape(geometry)
        if shapely.get_dimensions(shape) == 2:
            shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
            shape = shape.point_on_surface()
        ((lon, lat),) = shapely.get_coordinates(shape).tolist()
    except (ShapelyError, AttributeError, LookupError, TypeError, ValueError):
        raise ValueError("its geometry is not one place; give a Point or a Polygon") from None
    return Numeral(lon), Numeral(lat)
