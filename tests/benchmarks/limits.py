"""Time the refusal of input that is just beyond each stated limit.

    python -m tests.benchmarks.limits

Each figure is as in `commands`, and is followed by what the command said.
"""

import json
import os
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from fleet import flight_logs, log_table, order_table, site_sources, text_file
from maps import weather_files, zone_features, zone_files
from tests.benchmarks import large_site
from tests.benchmarks.commands import measured
from tests.station_site import place

ZONE_FILE_MB = 200


def padded(name, size):
    with Path(name).open("wb") as file:
        file.write(b"{" if name.endswith("json") else b"id,lat,lon,kg\n")
        file.truncate(size + 1)
    return name


def written(name, text):
    Path(name).write_text(text)
    return name


def dots(count):
    point = {"type": "Point", "coordinates": place(9000, 0)[::-1]}
    features = (
        {"type": "Feature", "geometry": point, "properties": {"id": n, "radius": 9}}
        for n in range(count)
    )
    return json.dumps({"type": "FeatureCollection", "features": list(features)})


def zipped(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members:
            archive.writestr(member, content)
    return name


def site(drones=5):
    return large_site.write_site(
        Path(), large_site.Size(drones, 30, 10, 0), 0, "udpin:127.0.0.1:1", 44
    )


def refusals():
    orders, zones = ("inspect", "orders"), ("inspect", "zones")
    rows = "".join(f"o{n},50,10,1\n" for n in range(order_table.MAX_ROWS + 1))
    yield "order rows", *orders, written("rows.csv", f"id,lat,lon,kg\n{rows}")
    yield "order file", *orders, padded("large.csv", text_file.MAX_ORDERS_MB * 2**20)
    yield "workbook", *orders, zipped("a.xlsx", [("xl/workbook.xml", b" " * 60_000_000)])
    yield "zone file", *zones, padded("large.json", ZONE_FILE_MB * 2**20)
    yield "zones unzipped", *zones, zipped("a.zip", [("a.json", b" " * (ZONE_FILE_MB * 2**20 + 1))])
    members = ((f"{n}.json", "{}") for n in range(zone_files.MOST_MEMBERS + 1))
    yield "files in a zip", *zones, zipped("many.zip", members)
    yield "zone features", *zones, written("dots.json", dots(zone_features.MOST_FEATURES + 1))
    wind = padded("wind.json", weather_files.LARGEST_BYTES)
    yield "forecast", "inspect", "wind", wind, "--point", "50,10", "--agl", "50"
    yield "site file", "plan", padded("large.toml", text_file.MAX_TOML_MB * 2**20)
    yield "drones", "plan", site(255)
    for log, most_mb in (("a.tlog", flight_logs.MAX_MB), ("a.csv", log_table.MAX_MB)):
        yield f"log, {log}", "calibrate", site(), "courier", padded(log, most_mb * 2**20)
    crowded = site()
    written("zones.json", dots(site_sources.MOST_ZONES + 1))
    yield "zones within reach", "plan", crowded


def main():
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= {"XDG_CACHE_HOME": folder, "XDG_DATA_HOME": folder}
        for name, *words in refusals():
            print(f"{name}: {measured(words, status=2)}", flush=True)


if __name__ == "__main__":
    main()
