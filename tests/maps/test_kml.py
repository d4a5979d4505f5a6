import pytest

from maps.errors import MapError
from tests.maps.zone_builders import closing, ring, zipped


def coordinates(points):
    return f"<coordinates>\n{' '.join(f'{lon},{lat},0' for lon, lat in points)}\n</coordinates>"


def polygon(outline, *holes):
    rings = [f"<LinearRing>{coordinates(points)}</LinearRing>" for points in (outline, *holes)]
    inner = "".join(f"<innerBoundaryIs>{hole}</innerBoundaryIs>" for hole in rings[1:])
    return f"<Polygon><outerBoundaryIs>{rings[0]}</outerBoundaryIs>{inner}</Polygon>"


def placemark(name, body):
    return f"<Placemark><name>{name}</name>{body}</Placemark>"


def kml(*parts):
    namespace = "http://www.opengis.net/kml/2.2"
    return f'<kml xmlns="{namespace}"><Document>{"".join(parts)}</Document></kml>'


def link(href):
    return f"<NetworkLink><Link><href>{href}</href></Link></NetworkLink>"


SQUARE = placemark("A", polygon(ring(8, 47, 9, 48)))


def test_polygons_inside_multigeometry_keep_their_holes(read):
    inner = f"<MultiGeometry>{polygon(ring(0, 0, 3, 3), ring(1, 1, 2, 2))}</MultiGeometry>"
    body = f"<MultiGeometry>{inner}{polygon(ring(5, 0, 6, 3))}</MultiGeometry>"
    file = read(kml(placemark("A", body)))
    assert [closing(file, 1.5, lon) for lon in (0.5, 1.5, 4, 5.5)] == [["A"], [], [], ["A"]]
    assert file.count == 1


def test_every_folder_is_read_even_if_hidden(read):
    other = placemark("B", polygon(ring(8, 47, 9, 48)))
    folders = f"<Folder>{SQUARE}<Folder><visibility>0</visibility>{other}</Folder></Folder>"
    assert closing(read(kml(folders)), 47.5, 8.5) == ["A", "B"]


@pytest.mark.parametrize("tag", ["LineString", "LinearRing"])
@pytest.mark.parametrize("end", [47, 47.1], ids=["closed", "nearly closed"])
def test_an_outline_drawn_as_a_line_closes_its_inside(read, tag, end):
    line = f"<{tag}>{coordinates([*ring(8, 47, 9, 48)[:-1], [8, end]])}</{tag}>"
    assert closing(read(kml(placemark("A", line))), 47.5, 8.5) == ["A"]


def test_what_is_not_a_zone_is_accounted_for(read):
    label = placemark("label", f"<Point>{coordinates([[1, 1]])}</Point>")
    file = read(kml(SQUARE, label, label, placemark("legend", ""), "<GroundOverlay/>"))
    assert file.count == 1
    assert [(note.split()[0], note[-1]) for note in file.notes] == [
        ("GroundOverlay", "1"),
        ("placemarks", "1"),
        ("points", "2"),
    ]


def test_heights_come_from_extended_data(read):
    data = (
        '<ExtendedData><Data name="floor"><value>GND</value></Data><SchemaData>'
        '<SimpleData name="ceiling">100 ft AGL</SimpleData></SchemaData></ExtendedData>'
    )
    file = read(kml(placemark("A", data + polygon(ring(8, 47, 9, 48)))))
    assert [closing(file, 47.5, 8.5, agl_m) for agl_m in (30, 31)] == [["A"], []]


def test_spaces_and_comments_among_coordinates_change_nothing(read):
    untidy = SQUARE.replace(",", ", ").replace(" 9, 48", " <!-- corner -->\t9, 48")
    assert read(kml(untidy)) == read(kml(SQUARE))


def test_every_file_of_a_kmz_is_read(read):
    file = read(zipped({"index.kml": kml(link("files/a%20b.kml")), "files/a b.kml": kml(SQUARE)}))
    assert (file.format, closing(file, 47.5, 8.5)) == ("KMZ", ["A"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (kml(SQUARE, link("more.kml")), "line 3: a NetworkLink, which is not followed"),
        (kml(SQUARE)[:-9], "cut short"),
        (kml(SQUARE.replace("8,47", "8,5,47,5")), r"zone A \(line 1\) has no usable outline"),
        (kml(placemark("A", "<Polygon/>")), "no usable outline"),
        ('<!DOCTYPE kml [<!ENTITY more SYSTEM "more.kml">]>' + kml(SQUARE, "&more;"), "entities"),
    ],
    ids=["link", "cut short", "decimal commas", "empty polygon", "entity"],
)
def test_a_file_that_cannot_be_read_whole_is_refused(read, tmp_path, text, message):
    (tmp_path / "more.kml").write_text(SQUARE)
    with pytest.raises(MapError, match=message):
        read(text)
