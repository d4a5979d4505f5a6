"""What the tests of every zone format share."""

import io
import zipfile

NOW_S = 1.8e9  # Friday 15 January 2027, 08:00 UTC


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def closing(file, lat, lon, agl_m=60, time_s=NOW_S, ground_m=None):
    return [zone.id for zone in file.closing(lat, lon, agl_m, time_s, ground_m)]


def ring(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]
