import math
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from fleet.errors import InputError
from fleet.order_file import read_orders
from planner.order import Order

ZURICH = ZoneInfo("Europe/Zurich")
CLEAN = """\
id,lat,lon,weight_kg,ready,due,priority
Bäckerei,47.25,8.5,1.35,2027-03-01T08:30:00+01:00,2027-03-14T13:00:00+01:00,urgent
o2,47.5,8.75,0.5,,,
"""


def at(month, day, hour, minute=0):
    return datetime(2027, month, day, hour, minute, tzinfo=ZURICH).timestamp()


EXPECTED = [
    Order("Bäckerei", 47.25, 8.5, 1.35, ready_s=at(3, 1, 8, 30), due_s=at(3, 14, 13), urgent=True),
    Order("o2", 47.5, 8.75, 0.5),
]


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        path = tmp_path / "orders.csv"
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return read_orders(path, ZURICH, hubs=["enge"], near=(47.36, 8.53))

    return read


@pytest.fixture
def read_row(read):
    def read_row(**cells):
        row = {"id": "o1", "lat": "47.3", "lon": "8.5", "weight_kg": "1"} | cells
        return read(";".join(row) + "\n" + ";".join(row.values()))

    return read_row


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_give_the_same_orders(read, encoding):
    assert read(CLEAN.replace("\n", "\r\n"), encoding).orders == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "Lieferungen März;;\n;;\n"
        "Order No.;Latitude;Longitude;Weight (g);Ready;Deadline;Prio;Customer\n"
        "Bäckerei;47,25;8,5;1.350;01.03.2027 08:30;14.03.27 13:00;URGENT;x\n;;;\n"
        "o2;47,5;8,75;500;;;Normal;y\n",
        "ID\tLAT\tLNG\tweightKg\tready\tdue\tpriority\n"
        "Bäckerei\t47.25° N\t8°30'E\t1.35\t3/1/2027 8:30 AM\t3/14/2027 1:00 PM\thigh\n"
        "o2\t47.5\t8.75\t500 g\n",
        "sep=,\nid, lat, lon, weight, ready (UTC), due, priority\n# mornings\n"
        'Bäckerei, "47,25", "8,5", "1,35 kg", 1 March 2027 07:30, 2027-03-14 13:00 UTC+1, urgent\n'
        'o2, "47,5", "8,75", "0,5kg"\n',
    ],
    ids=["german spreadsheet", "american spreadsheet", "typed"],
)
def test_other_spellings_give_the_same_orders(read, text):
    found = read(text)
    assert (found.orders, found.rejected) == (EXPECTED, [])


def test_optional_columns(read_row):
    cells = {"not_before": "2027-07-01 09:00 CEST", "value": "1'200.50", "from": "Enge"}
    (order,) = read_row(**cells).orders
    assert (order.not_before_s, order.value, order.hub) == (at(7, 1, 9), 1200.5, "enge")
    assert order.due_s == math.inf


def test_a_day_runs_from_its_start_to_its_end(read_row):
    (order,) = read_row(ready="2027-03-01", due="2027-03-01").orders
    assert (order.ready_s, order.due_s) == (at(3, 1, 0), at(3, 2, 0))


def test_a_far_address_is_left_for_the_planner_to_explain(read_row):
    assert read_row(lat="33.9 S", lon="70.6 W").orders == [Order("o1", -33.9, -70.6, 1)]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"id": ""}, "id is empty"),
        ({"id": "\x1b[2Jo1"}, "control characters"),
        ({"lat": "NaN"}, "lat 'NaN' is not a number"),
        ({"lat": "8.5", "lon": "47.3"}, "look swapped"),
        ({"lat": "1247000", "lon": "2683000"}, "WGS 84"),
        ({"weight_kg": "-1"}, "above zero"),
        ({"weight_kg": "1e999"}, "not a number"),
        ({"weight_kg": "1,250"}, "could be 1250 or a decimal"),
        ({"due": "01/03/2027 10:00"}, "day first or month first"),
        ({"weight_kg": "12.500 g"}, "12 g or 12 kg"),
        ({"due": "9999-12-31"}, "not a real date"),
        ({"ready": "0001-01-01T00:00+05:00"}, "not a real date"),
        ({"due": "10:00"}, "lacks a full date"),
        ({"due": "46447.35"}, "is a number"),
        ({"due": "2027-03-01 10:00 PST"}, "unknown zone"),
        ({"due": "2027-03-28 02:30"}, "change of the clocks"),
        ({"due": "2027-10-31 02:30"}, "change of the clocks"),
        ({"ready": "2027-03-01 10:00", "due": "2027-03-01 09:00"}, "is before ready"),
        ({"priority": "1"}, "normal or urgent"),
        ({"from": "engee"}, "did you mean 'enge'"),
    ],
)
def test_a_bad_row_names_its_cause(read_row, cells, reason):
    found = read_row(**cells)
    assert found.orders == []
    assert reason in found.rejected[0].reason


def test_good_rows_load_beside_bad_ones(read):
    found = read(
        "Monday\nid,lat,lon,kg\na,47.3,8.5,1\n\na,47.3,8.5,2\nb,47,3,8,5,1\n# 3,47.3,8.5,1"
    )
    assert [order.id for order in found.orders] == ["a", "# 3"]
    duplicate, unquoted = found.rejected
    assert (duplicate.row, unquoted.row) == (5, 6)
    assert "also on row 3" in duplicate.reason
    assert "decimal comma" in unquoted.reason


def test_a_weight_needs_a_unit(read):
    assert "no unit" in read("id,lat,lon,weight\na,47.3,8.5,2").rejected[0].reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column for lat, lon"),
        ("id,lat,weight_kg\n", "row 1: no column for lon"),
        ("id,lat,lon,weight_kg,priorty\n", "did you mean 'priority'"),
        ("id,lat,lon,weight_kg,weight_lb\n", "both give weight"),
        ("id,lat,lon,weight_kg,Due (PST)\n", "did you mean 'due'"),
        ("id,lat,lon,weight_kg,customer_deadline\n", "did you mean 'due'"),
        ("id,lat,lon,shipping_weight\n", "did you mean 'weight'"),
        (b"\xd0\xcf\x11\xe0\x00\x00\x00\x08\x00\x81", "not a text file"),
        (b"PK\x03\x04\x14\x00", "not a readable XLSX"),
        ("id,lat,lon\na,47.3,8.5\n", "default_weight_kg"),
        ("id,lat,lon,Fracht (kg)\n", "did you mean 'weight'"),
    ],
)
def test_a_file_with_no_usable_table_is_refused(read, content, message):
    with pytest.raises(InputError, match=f"orders.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("limit", "message"),
    [("order_table.MAX_ROWS", "split the file"), ("order_file.MAX_ORDERS_MB", "MB")],
)
def test_size_limits(read, monkeypatch, limit, message):
    monkeypatch.setattr(f"fleet.{limit}", 0)
    with pytest.raises(InputError, match=message):
        read(CLEAN)


def test_a_limit_aboard_is_read_in_minutes(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("id,lat,lon,kg,Max aboard (min)\na,47,8,1,20\nb,47,8,1,\nc,47,8,1,0\n")
    found = read_orders(path, ZoneInfo("UTC"))
    assert [order.most_aboard_s for order in found.orders] == [1200, float("inf")]
    assert "above zero" in found.rejected[0].reason


@pytest.mark.parametrize(
    ("grams", "kg"), [("453.592", 0.453592), ("1.250", 1.25), ("12,500", 12.5)]
)
def test_grams_with_three_decimals_are_not_kilograms(read_row, grams, kg):
    assert read_row(weight_kg=f"{grams} g").orders[0].weight_kg == kg


def test_a_stray_quote_costs_only_its_own_row(read):
    found = read(
        'id,lat,lon,kg,note\na,47.3,8.5,1,"two\nlines"\nb,47.3,8.5,1,"Big" box\n'
        'c,47.3,8.5,1,"open\nd,47.3,8.5,1,\n'
    )
    assert [order.id for order in found.orders] == ["a", "d"]
    assert [bad.row for bad in found.rejected if "quotation" in bad.reason] == [3, 4]


def test_headings_may_speak_of_the_delivery(read):
    header = "id,Delivery Latitude,dest_lng,total_weight_kg,delivery_deadline,amount_due"
    (order,) = read(f"{header}\na,47.3,8.5,2,2027-03-01 09:00,12").orders
    assert order == Order("a", 47.3, 8.5, 2, due_s=at(3, 1, 9))


def test_a_file_of_quotes_that_never_close_is_refused(read):
    with pytest.raises(InputError, match="quotes never close"):
        read("id,lat,lon,kg\n" + 'a","\n' * 50_000)


def test_utf_8_is_never_taken_for_another_encoding(read):
    rows = "".join(f"ö{n},47.3,8.5,1,\u2212{n}.59732\n" for n in range(15))
    assert read(f"id,lat,lon,weight_kg,note\n{rows}").orders[0].id == "ö0"


def test_full_width_cells_are_read_and_ids_are_left_as_typed(read_row):
    def wide(text):
        return "".join(chr(ord(each) + 0xFEE0) for each in text)

    (order,) = read_row(id=wide("o1"), lat=wide("47.3"), priority=wide("Urgent.")).orders
    assert (order.id, order.lat, order.urgent) == (wide("o1"), 47.3, True)
