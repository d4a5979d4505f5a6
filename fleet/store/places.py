"""Where stores and sockets are kept. Light, so that a command finds its station quickly.

Records go by the site, and a socket by its file, so that a command meant for a copy never reaches
the original's aircraft. Real aircraft, external simulators and built-in vehicles each have a
folder of their own, and never share a store.
"""

import os
import stat
import tempfile
from datetime import datetime
from pathlib import Path

import platformdirs

from fleet.errors import FleetError, InputError
from fleet.store.identity import Identity, enrolled, identify, keyed

SITES, REAL, SITL, SIMULATIONS = "sites", "stations", "sitl", "simulations"


def site_key(site_file: Path, enrol: bool = False) -> str:
    return identify(site_file, _folder(SITES) if enrol else _data() / SITES, enrol)


def namesakes(site_file: Path) -> list[str]:
    """The keys of the other sites that have had its name."""
    (name,), key = Identity.of(site_file).names, site_key(site_file)
    return [k for k, site in enrolled(_data() / SITES).items() if k != key and name in site.names]


def station_store(site_file: Path, simulated: bool) -> Path:
    return _folder(SITL if simulated else REAL) / f"{site_key(site_file, enrol=True)}.db"


def token_file(site_file: Path) -> Path:
    return _folder(SITES) / f"{site_key(site_file, enrol=True)}.tokens"


def new_simulation_store() -> Path:
    stamp = f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-"
    try:
        handle, path = tempfile.mkstemp(".db", stamp, _folder(SIMULATIONS))
    except OSError as error:
        raise _no_room(SIMULATIONS, error) from error
    os.close(handle)
    return Path(path)


def find_store(path: Path | None) -> Path:
    """That store, or that site file's, or else the one that was written last."""
    if path and path.suffix.lower() != ".toml":
        return path
    if path:
        stores = [_data() / kind / f"{site_key(path)}.db" for kind in (REAL, SITL)]
        if store := next(filter(Path.exists, stores), None):
            return store
        raise InputError(f"{path}: no station has flown it on links; name a store in {_data()}")
    if stores := list(_data().glob("*/*.db")):
        return max(stores, key=_written_s)
    raise InputError(f"{_data()}: holds no records; fly or simulate a day first")


def socket_folder() -> Path:
    """Only its owner may enter it."""
    base = os.environ.get("XDG_RUNTIME_DIR")
    folder = Path(base, "roost") if base else Path(tempfile.gettempdir(), f"roost-{os.getuid()}")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError as error:
        raise FleetError(f"{folder}: {error.strerror}; set XDG_RUNTIME_DIR") from None
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise FleetError(f"{folder}: is not a folder of yours alone; remove it")
    return folder


def station_socket(site_file: Path) -> Path:
    """The file is not read, so a slip in editing it cannot cut an operator off."""
    path = site_file.resolve()
    return socket_folder() / f"{keyed(path.parent.name, str(path))}.sock"


def _written_s(store: Path) -> float:
    files = (store, store.with_name(f"{store.name}-wal"))
    return max(file.stat().st_mtime for file in files if file.exists())


def _data() -> Path:
    return platformdirs.user_data_path("roost")


def _folder(kind: str) -> Path:
    try:
        (_data() / kind).mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _no_room(kind, error) from error
    return _data() / kind


def _no_room(kind: str, error: OSError) -> FleetError:
    reason = f"cannot keep records there ({error.strerror}); set XDG_DATA_HOME"
    return FleetError(f"{_data() / kind}: {reason}")
