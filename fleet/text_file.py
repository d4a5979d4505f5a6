"""The text of a file that a person wrote or a spreadsheet saved."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli

from fleet.errors import InputError
from maps.text import decoded

MAX_TOML_MB = 1
MAX_ORDERS_MB = 20


def read_toml(path: Path) -> dict[str, Any]:
    text = decode(path, read_bytes(path, MAX_TOML_MB))
    with suppress(tomli.TOMLDecodeError, RecursionError):
        return tomli.loads(text)
    try:
        return tomli.loads(text.replace("\u00a0", " "))  # as copied from a web page
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}; correct the TOML there") from None


def read_bytes(path: Path, limit_mb: int) -> bytes:
    limit_bytes = limit_mb * 1_000_000
    try:
        with path.open("rb") as file:
            content = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error
    if len(content) > limit_bytes:
        raise InputError(f"{path}: larger than the limit of {limit_mb} MB; check the path")
    return content


def decode(path: Path, content: bytes) -> str:
    text = decoded(content)
    if text is None or "\0" in text:
        raise InputError(f"{path}: not a text file; save it as UTF-8 (a workbook as XLSX or CSV)")
    return text
