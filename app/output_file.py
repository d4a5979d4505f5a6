"""Write a file that the user asked for."""

import re
import tempfile
from pathlib import Path

from fleet.errors import InputError


def write_output(path: Path, text: str) -> Path:
    """Whole or not at all, and for its owner alone, since it says where customers live."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            draft.write_text(text, "utf-8", errors="replace", newline="")
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; name another place to write") from None
    return path


def map_format(path: Path) -> str:
    if (form := path.suffix.lower()[1:]) not in ("geojson", "kml"):
        raise InputError(f"{path}: unknown format; end it in .geojson or .kml")
    return form


def file_name(text: str) -> str:
    """A user's name for something, as part of a file's."""
    return "-".join(re.findall(r"\w+", text))[:40]
