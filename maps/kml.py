"""The placemarks of a KML file, from every folder, visible or not.

Only `ExtendedData` is read for heights and times. Descriptions are prose, and altitudes and time
spans say how to draw a placemark, not when it is safe to enter. Links are never followed.
"""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from lxml import etree

from maps.errors import MapError
from maps.zone_features import Feature, Layer, check_count
from maps.zone_limits import Json

_NOT_ZONES = ("GroundOverlay", "Model", "Track")


def read_kml(text: str, source: str, also_read: Collection[str] = ()) -> Layer:
    """`also_read` names the other files of a KMZ, to which this one may link."""
    root = _parse(text, source)
    _refuse_links(root, source, {PurePosixPath(name).name for name in also_read})
    placemarks = list(root.iter("{*}Placemark"))
    check_count(source, len(placemarks))
    features = []
    for placemark in placemarks:
        if parts := list(_geometries(placemark)):
            geometry = {"type": "GeometryCollection", "geometries": parts}
            features.append(Feature(f"line {placemark.sourceline}", geometry, _fields(placemark)))
    unread = {f"{tag} elements": sum(1 for _ in root.iter("{*}" + tag)) for tag in _NOT_ZONES}
    unread["placemarks with no outline or point"] = len(placemarks) - len(features)
    notes = [f"{what}, not taken as zones: {count}" for what, count in unread.items() if count]
    return Layer(source, "KML", features, notes=notes)


def _parse(text: str, source: str) -> Any:
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise MapError(
            f"{source}: the XML is invalid or cut short ({error.msg}); download the KML file again"
        ) from error
    if root.tag.rpartition("}")[2] not in ("kml", "Document", "Folder"):
        raise MapError(f"{source}: a web page or other XML, not KML; check the path or address")
    if next(root.iter(etree.Entity), None) is not None:
        raise MapError(f"{source}: XML entities are not expanded; save the file again as plain KML")
    return root


def _refuse_links(root: Any, source: str, also_read: set[str]) -> None:
    """Zones behind a link would be missing without a trace."""
    for link in root.iter("{*}NetworkLink"):
        target = link.findtext(".//{*}href", "").strip()
        if "//" in target or PurePosixPath(unquote(urlsplit(target).path)).name not in also_read:
            raise MapError(
                f"{source}: line {link.sourceline}: a NetworkLink, which is not followed; "
                "remove it, and list the file it points to as a source of its own"
            )


def _geometries(placemark: Any) -> Iterator[Json]:
    for element in placemark.iter("{*}Polygon", "{*}LineString", "{*}LinearRing", "{*}Point"):
        kind = etree.QName(element).localname
        if kind == "Polygon":
            holes = [_positions(ring) for ring in element.iterfind("{*}innerBoundaryIs/*")]
            outlines = element.findall("{*}outerBoundaryIs/*") or [element]
            parts = [[_positions(outline), *holes] for outline in outlines]
            yield {"type": "MultiPolygon", "coordinates": parts}
        elif kind == "LineString":
            yield {"type": kind, "coordinates": _positions(element)}
        elif kind == "Point":
            yield {"type": "MultiPoint", "coordinates": _positions(element) or [[]]}
        elif next(element.iterancestors("{*}Polygon"), None) is None:
            yield {"type": "Polygon", "coordinates": [_positions(element)]}


def _positions(element: Any) -> list[list[str]]:
    """Longitudes and latitudes as text; none at all if decimal commas make them ambiguous."""
    text = re.sub(" ?, ?", ",", " ".join(element.findtext("{*}coordinates", "").split()))
    tuples = [position.split(",") for position in text.split()]
    return [] if any(len(each) > 3 for each in tuples) else [each[:2] for each in tuples]


def _fields(placemark: Any) -> Json:
    fields = {"id": placemark.get("id")}
    for data in placemark.iter("{*}Data", "{*}SimpleData"):
        fields[data.get("name", "")] = (data.findtext("{*}value") or data.text or "").strip()
    if name := placemark.findtext("{*}name"):
        fields["name"] = name
    return fields
