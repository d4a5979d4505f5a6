"""Workbooks, JSON, GeoJSON and lists of places give the orders that a clean CSV file would."""

import io
import json
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import shapely

from fleet.errors import InputError
from fleet.order_file import read_orders
from planner.order import Order, merged
from tests.fleet.test_order_file import EXPECTED, ZURICH, at

HEADER = ["id", "lat", "lon", "weight_kg"]
RECORDS = [
    {
        "id": "Bäckerei",
        "weight_g": 1350,
        "ready": "2027-03-01 08:30",
        "due": "2027-03-14T12:00Z",
        "priority": "urgent",
    },
    {"id": "o2", "weight_kg": "0,5", "due": None},
]
PLACES = [{"lat": order.lat, "lon": order.lon} for order in EXPECTED]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "download"  # as from a URL, with no suffix
        content = json.dumps(content) if isinstance(content, dict | list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_orders(path, ZURICH, **options)

    return read


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def rewritten(content, old, new):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    assert file.getvalue() != content
    return file.getvalue()


def feature(geometry, **properties):
    mapping = geometry.__geo_interface__ if hasattr(geometry, "wkt") else geometry
    return {"type": "Feature", "geometry": mapping, "properties": properties}


def collection(*features):
    return {"type": "FeatureCollection", "features": features}


def test_a_workbook_is_read_from_its_sheet_of_orders(read):
    ready, due = datetime.fromisoformat("2027-03-01 08:30"), "14.03.2027 13:00"
    rows = [
        ["March"],
        [],
        ["Order No.", "Latitude", "Longitude", "Weight (g)", "Ready", "Deadline", "Prio"],
        ["Bäckerei", 47.25, 8.5, 1350, ready, due, "urgent"],
        ["o2", "47,5", "8,75", "0,5 kg"],
        ["o3", 47.5, "#N/A", 1],
    ]
    found = read(workbook(Notes=[["call first"]], March=rows))
    assert (found.orders, [each.row for each in found.rejected]) == (EXPECTED, [6])


def test_a_workbook_keeps_the_meaning_of_numbers_and_dates(read):
    rows = [["id", "lat", "lon", "g", "due"], [1001, 47.25, 8.5, 1.125, date(2027, 3, 1)]]
    found = read(workbook(Sheet1=rows))
    assert found.orders == [Order("1001", 47.25, 8.5, 0.001125, due_s=at(3, 2, 0))]


def test_a_formula_counts_as_its_saved_value_and_never_as_empty(read):
    unsaved = workbook(Sheet1=[[*HEADER, "value"], ["a", 47.3, 8.5, 1, "=2*3"]])
    assert "value '=2*3' is not a number" in read(unsaved).rejected[0].reason
    assert read(rewritten(unsaved, b"</f><v></v>", b"</f><v>6</v>")).orders[0].value == 6


def test_a_workbook_that_understates_its_size_loses_no_rows(read):
    content = workbook(Sheet1=[HEADER, ["a", 47.3, 8.5, 1], ["b", 47.3, 8.5, 1]])
    assert len(read(rewritten(content, b'ref="A1:D3"', b'ref="A1:D2"')).orders) == 2


def test_two_sheets_of_orders_are_not_guessed_between(read):
    old, new = [HEADER, ["old", 47.3, 8.5, 1]], [HEADER, ["new", 47.3, 8.5, 1]]
    with pytest.raises(InputError, match="sheets 'Done' and 'Today'"):
        read(workbook(Done=old, Today=new))
    assert [order.id for order in read(workbook(Done=old, Orders=new)).orders] == ["new"]


def test_a_workbook_that_expands_too_far_is_refused(read, monkeypatch):
    content = workbook(Sheet1=[HEADER, ["a", 47.3, 8.5, 1]])
    with pytest.raises(InputError, match="expands beyond the limit of 50 MB"):
        read(rewritten(content, b'<row r="2"', b" " * 50_000_000 + b'<row r="2"'))
    monkeypatch.setattr("fleet.order_workbook.MAX_CELLS", 1000)
    with pytest.raises(InputError, match="spans more than 1,000 cells"):
        read(rewritten(content, b'<row r="2"', b'<row r="999999999"'))


@pytest.mark.parametrize(
    "document",
    [
        [record | place for record, place in zip(RECORDS, PLACES, strict=True)],
        {"orders": [r | {"location": p} for r, p in zip(RECORDS, PLACES, strict=True)]},
        collection(
            feature(shapely.Point(8.5, 47.25, 410), **RECORDS[0]),
            feature(None, **RECORDS[1], **PLACES[1]),
        ),
    ],
    ids=["list", "nested", "geojson"],
)
def test_json_gives_the_same_orders(read, document):
    found = read("\ufeff" + json.dumps(document, indent=2))
    assert (found.orders, found.rejected) == (EXPECTED, [])


def test_bad_records_are_listed_while_good_ones_load(read):
    point = shapely.Point(8.5, 47.3)
    found = read(
        collection(
            feature(point, kg=1) | {"id": 7},
            "text",
            feature(shapely.LineString([(8, 47), (9, 47)]), id="line", kg=1),
            feature({"type": "Point", "coordinates": [8.5]}, id="half", kg=1),
            feature(point, id="light"),
            feature(point, id="nan", kg=float("nan")),
            feature(point, id="typo", kg=1, priorty="urgent"),
        )
    )
    assert found.orders == [Order("7", 47.3, 8.5, 1)]
    causes = ["an object", "one place", "one place", "weight is empty", "a number", "'priority'"]
    for row, (rejection, cause) in enumerate(zip(found.rejected, causes, strict=True), start=2):
        assert rejection.row == row and cause in rejection.reason


@pytest.mark.parametrize(
    "area",
    [
        shapely.box(8.0, 47.0, 8.3, 47.3) - shapely.box(8.1, 47.1, 8.2, 47.2),
        shapely.box(8.0, 47.0, 8.1, 47.1) | shapely.box(8.2, 47.2, 8.3, 47.3),
        shapely.Polygon([(8, 47), (8.1, 47.1), (8.1, 47), (8, 47.1)]),
    ],
    ids=["courtyard", "two wings", "bow tie"],
)
def test_an_area_means_a_point_inside_it(read, area):
    (order,) = read(feature(area, id="a", kg=1)).orders
    assert shapely.contains_xy(shapely.make_valid(area), order.lon, order.lat)


@pytest.mark.parametrize("near", [None, (43.46, -80.52)])
def test_geojson_written_latitude_first_is_named_as_swapped(read, near):
    found = read(feature(shapely.Point(43.47, -80.54), id="campus", kg=1), near=near)
    assert "look swapped" in found.rejected[0].reason


def test_a_swapped_row_stands_out_from_the_others_without_a_site(read):
    found = read("id,lat,lon,kg\na,47.3,8.5,1\nb,8.6,47.4,1\nc,47.2,8.4,1")
    assert [(each.row, "swapped" in each.reason) for each in found.rejected] == [(3, True)]


def test_places_where_latitude_and_longitude_are_alike(read):
    found = read("id,lat,lon,kg\na,30.1,31.3,1\nb,31.3,30.1,1", near=(30.05, 31.25))
    assert ([order.id for order in found.orders], found.rejected[0].row) == (["a"], 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 100_000, "nested more than 32 deep"),
        ("[" * 33 + "]" * 33, "nested more than 32 deep"),
        ('{"orders": [{"id": "a", "la', "line 1, column 25"),
        ('{"error": true}', "no list of orders"),
        ('[{"id": "a"}]', "no record has a position"),
    ],
    ids=["endless", "deep", "truncated", "no list", "no places"],
)
def test_json_with_no_usable_list_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_places_keep_their_names_however_the_file_is_sorted(read):
    first = read("lat,lon\n47.3,8.5\n47.4,8.6\n47.3,8.5", default_weight_kg=0.4)
    second = read("lat,lon\n47.1,8.1\n47.4,8.6\n47.3,8.5\n47.3,8.5", default_weight_kg=0.4)
    assert len(set(first.orders)) == 3 and set(first.orders) < set(second.orders)
    assert "weigh 0.4 kg" in first.notes[0] and "no ids" in first.notes[1]


def test_the_default_weight_never_fills_a_gap_among_weights(read):
    found = read("id,lat,lon,weight,unit\na,47.3,8.5,,\nb,47.3,8.5,2,LB", default_weight_kg=0.4)
    assert "weight is empty" in found.rejected[0].reason
    assert found.orders[0].weight_kg == pytest.approx(0.907, abs=1e-3)


def test_ids_stay_as_they_are_unless_two_sources_collide(read):
    shop = read("id,lat,lon,kg\na,47.3,8.5,1", source="shop").orders
    lab = read("id,lat,lon,kg\na,47.3,8.5,1\nb,47.3,8.5,1", source="lab").orders
    names = {order.id: order.key for order in merged(shop + lab)}
    assert names == {"a": ("shop", "a"), "a~2": ("lab", "a"), "b": ("lab", "b")}


@pytest.mark.parametrize(("country", "rows", "repeats"), [("CH", 358, 27), ("BG", 673, 333)])
def test_published_lists_of_hospitals(read, shared, country, rows, repeats):
    content = (shared / f"data/orders/eurostat_hospitals_{country}.csv").read_bytes()
    found = read(content, default_weight_kg=1)
    assert (len(found.orders), found.rejected) == (rows, [])
    assert len({(order.lat, order.lon) for order in found.orders}) == rows - repeats


@pytest.mark.parametrize(("kind", "count"), [("pharmacies", 91), ("hospitals", 88)])
def test_published_maps_of_places(read, shared, kind, count):
    content = (shared / f"data/orders/osm_{kind}_canton_zurich.geojson").read_bytes()
    found = read(content, default_weight_kg=1)
    assert (len(found.orders), found.rejected) == (count, [])
    for order, place in zip(found.orders, json.loads(content)["features"], strict=True):
        assert order.id == place["id"]
        assert shapely.intersects_xy(
            shapely.geometry.shape(place["geometry"]), order.lon, order.lat
        )


def test_a_nested_weight_or_deadline_is_not_lost(read):
    terms = {"parcel": {"id": "box", "weight_kg": 2.5}, "time_window": {"due": "2027-03-01 09:00"}}
    found = read([{"id": "a", "lat": 47.3, "lon": 8.5, **terms}], default_weight_kg=0.4)
    assert found.orders == [Order("a", 47.3, 8.5, 2.5, due_s=at(3, 1, 9))]


def test_a_swap_shows_even_beside_one_good_row_and_with_no_site(read):
    found = read("id,lat,lon,kg\na,47.37,8.54,1\nb,8.55,47.38,1")
    assert [order.id for order in found.orders] == ["a"]
    assert "swapped" in found.rejected[0].reason
