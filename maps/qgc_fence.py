"""The geofence of a QGroundControl plan. Positions are [latitude, longitude]; it has no heights.

Each keep-in area closes everything outside itself, so several leave only their overlap open.
That is how ArduPilot reads them by default.
"""

from collections.abc import Iterator

from maps.errors import MapError
from maps.zone_features import MALFORMED, Feature, Layer, explain
from maps.zone_limits import Json


def read_fence(plan: Json, source: str) -> Layer:
    try:
        features = list(_features(plan.get("geoFence") or {"version": 2}))
    except MALFORMED as error:
        raise MapError(
            f"{source}: its geoFence cannot be read: {explain(error)}; "
            "save the plan again in QGroundControl"
        ) from error
    notes = [] if features else ["the plan has no fence"]
    if sum(feature.keep_in for feature in features) > 1:
        notes.append("there are several keep-in areas, and only their overlap is open")
    return Layer(source, "QGroundControl plan", features, notes=notes)


def _features(fence: Json) -> Iterator[Feature]:
    if fence.get("version") not in (1, 2):
        raise ValueError("only versions 1 and 2 are known")
    if fence.get("polygon"):  # version 1: a single keep-in area
        yield _feature("polygon", 1, _polygon(fence), True)
    for number, item in enumerate(fence.get("polygons", ()), start=1):
        yield _feature("polygon", number, _polygon(item), item["inclusion"])
    for number, item in enumerate(fence.get("circles", ()), start=1):
        circle = item["circle"]
        geometry = {"type": "Point", "coordinates": circle["center"][1::-1], "extent": circle}
        yield _feature("circle", number, geometry, item["inclusion"])


def _polygon(item: Json) -> Json:
    return {"type": "Polygon", "coordinates": [[point[1::-1] for point in item["polygon"]]]}


def _feature(kind: str, number: int, geometry: Json, inclusion: object) -> Feature:
    if not isinstance(inclusion, bool):
        raise ValueError(f"`inclusion` of {kind} {number} is neither true nor false")
    name = f"outside keep-in {kind}" if inclusion else f"keep-out {kind}"
    return Feature(f"{kind} {number}", geometry, {"name": name}, keep_in=inclusion)
