"""Tell which site a site file describes, so that it always gets the same records.

An empty store would have every order flown again, and neither a name nor a path can be relied on:
files are renamed, moved and copied, and two sites may share a name. A site is where its hubs are.
"""

import json
import math
import os
import re
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

from fleet.errors import FleetError, InputError
from fleet.text_file import read_toml

SAME_PAD_M = 10.0
SAME_REGION_M = 100_000.0  # hubs that have all moved by less may still have the same orders
_M_PER_DEG = 111_195.0


@dataclass(frozen=True)
class Identity:
    """All that a site has been known by."""

    names: list[str]
    files: list[str]
    pads: list[list[float]]  # of its hubs

    @classmethod
    def of(cls, site_file: Path) -> "Identity":
        file = read_toml(site_file)
        try:
            hubs = [site for site in file["sites"] if site["kind"] == "hub"]
            pads = [[float(lat), float(lon)] for hub in hubs for lat, lon in hub["pads"]]
            name = str(file["name"]).strip()
        except (LookupError, TypeError, ValueError):
            name, pads = "", []
        if not (name and pads and all(abs(degrees) <= 180 for pad in pads for degrees in pad)):
            remedy = "roost inspect site says what is wrong"
            raise InputError(f"{site_file}: needs a name, and a hub with pads; {remedy}")
        return cls([name], [str(site_file.resolve())], pads)

    def likeness(self, known: "Identity") -> int:
        """0 if that is another site."""
        apart_m = min(_apart_m(own, other) for own in self.pads for other in known.pads)
        same_file = self.files[0] in known.files
        moved = self.names[0] in known.names and not any(map(os.path.exists, known.files))
        signs = (4, same_file), (2, apart_m <= SAME_PAD_M), (1, moved)
        return sum(weight for weight, seen in signs if seen) if apart_m <= SAME_REGION_M else 0


def identify(site_file: Path, register: Path, enrol: bool) -> str:
    """The site's key, which names its files. With `enrol`, it keeps that key from now on."""
    own = Identity.of(site_file)
    known = enrolled(register)
    key = max(known, key=lambda each: own.likeness(known[each]), default="")
    if not (key and own.likeness(known[key])):
        key = keyed(own.names[0], json.dumps([own.names, own.pads[0]]))
    if enrol:
        _write(register / f"{key}.json", known.get(key, own), own)
    return key


def enrolled(register: Path) -> dict[str, Identity]:
    return {path.stem: _read(path) for path in sorted(register.glob("*.json"))}


def keyed(words: str, unique: str) -> str:
    slug = "-".join(re.findall("[a-z0-9]+", words.lower()))[:24] or "site"
    return f"{slug}-{zlib.crc32(unique.encode(errors='replace')):08x}"


def _apart_m(pad: list[float], other: list[float]) -> float:
    east_deg = ((pad[1] - other[1] + 180) % 360 - 180) * math.cos(math.radians(pad[0]))
    return _M_PER_DEG * math.hypot(pad[0] - other[0], east_deg)


def _read(path: Path) -> Identity:
    try:
        return Identity(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        remedy = "restore it, or remove it and give that site's store as --store"
        raise FleetError(f"{path}: cannot be read; {remedy}") from None


def _write(path: Path, before: Identity, now: Identity) -> None:
    merged = {
        part: old + [each for each in getattr(now, part) if each not in old]
        for part, old in asdict(before).items()
    }
    if path.exists() and merged == asdict(before):
        return
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        with draft.open("w") as file:
            json.dump(merged, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise FleetError(f"{path}: {error.strerror}; make room, or set XDG_DATA_HOME") from None
