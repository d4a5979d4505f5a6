"""A plan as GeoJSON and KML: a line for each flight, and a point for each drop and pad.

Heights are above sea level, as the terrain's are.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from lxml import etree
from lxml.builder import ElementMaker

from app.tables import printable
from planner.flight import Flight
from planner.operation import Operation, Pad

_KML = "http://www.opengis.net/kml/2.2"
_FOLDERS = {"flight": "Flights", "drop": "Drops", "pad": "Pads"}


class _Feature(NamedTuple):
    kind: str
    name: str
    points: list[list[float]]  # longitude, latitude and height
    properties: dict[str, Any]


def numbered(flights: Iterable[Flight]) -> Iterator[tuple[Flight, int]]:
    """Each flight, and which of its drone's it is, counting from 1."""
    counts: Counter[str] = Counter()
    for flight in flights:
        counts[flight.drone.id] += 1
        yield flight, counts[flight.drone.id]


def geojson(operation: Operation, flights: Iterable[Flight]) -> str:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": points}
            if kind == "flight"
            else {"type": "Point", "coordinates": points[0]},
            "properties": {"kind": kind, "name": name, **properties},
        }
        for kind, name, points, properties in _features(operation, flights)
    ]
    return json.dumps({"type": "FeatureCollection", "name": operation.name, "features": features})


def kml(operation: Operation, flights: Iterable[Flight]) -> str:
    """Viewers read a description as HTML, so none is written."""
    tag = ElementMaker(namespace=_KML, nsmap={None: _KML})
    folders = {kind: tag.Folder(tag.name(title)) for kind, title in _FOLDERS.items()}
    for kind, name, points, properties in _features(operation, flights):
        mark = tag.Placemark(tag.name(printable(name)))
        coordinates = tag.coordinates(" ".join(",".join(f"{n:.7f}" for n in p) for p in points))
        shape = tag.Point(coordinates)
        if kind == "flight":
            mark.append(tag.TimeSpan(tag.begin(properties["start"]), tag.end(properties["end"])))
            mark.append(tag.styleUrl("#flight"))
            shape = tag.LineString(tag.altitudeMode("absolute"), coordinates)
        data = [tag.Data(tag.value(printable(str(v))), name=k) for k, v in properties.items()]
        mark.extend([tag.ExtendedData(*data), shape])
        folders[kind].append(mark)
    style = tag.Style(tag.LineStyle(tag.color("ffb86325"), tag.width("3")), id="flight")
    document = tag.kml(tag.Document(tag.name(printable(operation.name)), style, *folders.values()))
    return str(etree.tostring(document, encoding="UTF-8", xml_declaration=True).decode())


def _features(operation: Operation, flights: Iterable[Flight]) -> Iterator[_Feature]:
    def iso(time_s: float) -> str:
        return datetime.fromtimestamp(round(time_s), operation.timezone).isoformat()

    pads: dict[Pad | None, list[float]] = {}
    for flight, number in numbered(flights):
        points = flight.geographic_track(operation.world.projection)[:, [2, 1, 3]].tolist()
        name = f"{flight.drone.id} flight {number}"
        properties = {
            "drone": flight.drone.id,
            "from": str(flight.origin or ""),
            "to": str(flight.destination or ""),
            "start": iso(flight.start_s),
            "end": iso(flight.end_s),
            "energy_wh": round(flight.track.energy_wh, 1),
        }
        yield _Feature("flight", name, points, properties)
        for (order, at_s), point in zip(flight.deliveries, flight.track.drops, strict=True):
            about = {"flight": name, "at": iso(at_s), "weight_kg": order.weight_kg}
            yield _Feature("drop", order.id, [points[point]], about)
        pads |= {flight.origin: points[0], flight.destination: points[-1]}
    for pad, place in pads.items():
        if pad:  # a diversion begins in the air, and may end in a field
            yield _Feature("pad", str(pad), [place], {})
