"""The test town as a site file, for whatever needs a whole station."""

import json
import socket

from tests.town import PROJECTION

AIRCRAFT = """
[aircraft.courier]
mass_kg = 10
payload_kg = 3
parcels = 3
battery_wh = 800
hover_w = 1200
rotors = 4
rotor_diameter_m = 0.56
airspeed_ms = 16
climb_ms = 3
descent_ms = 2
wind_limit_ms = 10
"""


def place(east_m, north_m=0.0):
    return [round(float(degrees), 7) for degrees in PROJECTION.to_lat_lon((east_m, north_m))]


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def write_site(folder, drones=1, orders=((400, 0),), link=None, simulated=True, name="Town"):
    """Pads are 50 m apart in rows of ten. The zone Z1 lies 1 km north of them."""
    pads = [place(50.0 * (n // 10), -50.0 * (n % 10)) for n in range(drones)]
    extra = f', link = "{link}", simulated = {json.dumps(simulated)}' if link else ""
    fleet = ", ".join(
        f'{{ id = "d{n}", aircraft = "courier", sysid = {n}, site = "depot", pad = {pad}{extra} }}'
        for pad, n in enumerate(range(1, drones + 1))
    )
    rows = (f"o{n + 1},{lat},{lon},1\n" for n, (lat, lon) in enumerate(place(*xy) for xy in orders))
    (folder / "orders.csv").write_text("id,lat,lon,kg\n" + "".join(rows))
    ring = [place(*xy)[::-1] for xy in ((-200, 1000), (200, 1000), (0, 1400), (-200, 1000))]
    layer = {"lower": 0, "upper": 200, "lowerReference": "AGL", "upperReference": "AGL", "uom": "m"}
    zone = {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": [ring], "layer": layer},
        "properties": {"identifier": "Z1", "type": "PROHIBITED"},
    }
    (folder / "zones.json").write_text(
        json.dumps({"type": "FeatureCollection", "features": [zone]})
    )
    (folder / "roost.toml").write_text(
        f'name = "{name}"\ntimezone = "UTC"\ndrones = [{fleet}]\n'
        f'sites = [{{ id = "depot", kind = "hub", pads = {pads}, charger_w = 2400 }}]\n'
        '[sources]\norders = "orders.csv"\nzones = ["zones.json"]\nterrain = "flat"\n'
        f"wind = {{ speed_ms = 0, from_deg = 0 }}\n{AIRCRAFT}"
    )
    return folder / "roost.toml"
