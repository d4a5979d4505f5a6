import pytest

from fleet.errors import InputError
from fleet.site_file import load_site
from fleet.site_links import open_links
from tests.firmware_bridge.wires import Wires, free_port

SITE = """\
name = "Links"
timezone = "UTC"
sources = {{ orders = "orders.csv", zones = [], terrain = "flat", wind = "open-meteo" }}
sites = [{{ id = "hub", kind = "hub", pads = [[47.0, 8.0], [47.001, 8.0]] }}]
drones = [
  {{ id = "d1", aircraft = "quad", sysid = 1, site = "hub", pad = 0, link = {first} }},
  {{ id = "d2", aircraft = "quad", sysid = 2, site = "hub", pad = 1, link = {second} }},
]

[aircraft.quad]
mass_kg = 9.5
payload_kg = 3
battery_wh = 700
hover_w = 1050
rotors = 4
rotor_diameter_m = 0.56
airspeed_ms = 16
climb_ms = 3
descent_ms = 2
wind_limit_ms = 10

[links]
{links}
""".replace('"open-meteo"', "{{ speed_ms = 0, from_deg = 0 }}")


@pytest.fixture
def site(tmp_path):
    def write(first="[]", second="[]", links=""):
        folder = tmp_path / "site"
        folder.mkdir(exist_ok=True)
        (folder / "orders.csv").write_text("id,lat,lon,weight_kg\no1,47.01,8,1\n")
        (folder / "roost.toml").write_text(SITE.format(first=first, second=second, links=links))
        return folder / "roost.toml"

    return write


def test_drones_that_name_one_link_share_it_and_it_is_recorded_and_forwarded(site, tmp_path):
    port, watch = free_port(), free_port()
    path = site(
        f'"udp:127.0.0.1:{port}"', f'["udpin:127.0.0.1:{port}"]', f'forward = "127.0.0.1:{watch}"'
    )
    with Wires() as wires:
        onlooker = wires.open(f"udpin:127.0.0.1:{watch}")
        wires.attach(open_links(path, tmp_path / "data"), [[1, 2]])
        wires.copters(f"udpout:127.0.0.1:{port}", 1, 2)
        wires.run(3)
        assert [health.sysids for health in wires.links.health()] == [(1, 2)]
        assert onlooker.receive(0)
    assert len(list((tmp_path / "data/tlogs").glob("*.tlog"))) == 1
    assert {each.name for each in path.parent.iterdir()} == {"roost.toml", "orders.csv"}


def test_a_key_beside_the_site_file_turns_signing_on(site, tmp_path):
    port = free_port()
    path = site(f'"udp:127.0.0.1:{port}"', links='signing_key_file = "key"')
    (path.parent / "key").touch(0o600)
    (path.parent / "key").write_text("correct horse\n")
    with Wires() as wires:
        wires.attach(open_links(path, tmp_path), [[1]])
        wires.copters(f"udpout:127.0.0.1:{port}", 1)
        wires.run(3)
        assert not wires.hears(1) and "does not sign" in wires.links.health()[0].problem


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"second": '"COM3"'}, r"drones\[d2\].link: 'COM3' is not a connection; write it like"),
        ({"first": '"/no/radio"', "second": '"/no/radio,9600"'}, "two baud rates"),
        ({"first": '":14550"', "links": 'forward = "localhost:14550"'}, "links.forward: .* port"),
        ({"links": 'signing_key_file = "s3cret"'}, "links.signing_key_file: No such file"),
        ({"links": 'signing_key_file = ["s3cret"]'}, "links.signing_key_file: write the name"),
        ({"links": 'signing_key = "s3cret"'}, "did you mean 'signing_key_file'"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_never_shows_a_key(site, tmp_path, keys, message):
    with pytest.raises(InputError, match=message) as raised:
        open_links(site(**keys), tmp_path)
    assert "s3cret" not in str(raised.value)


def test_a_site_plans_without_its_radios_or_its_key(site):
    assert load_site(site('"the radio"', links='signing_key_file = "absent"'), 0).orders
