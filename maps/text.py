"""The text in a file's bytes, however an editor or a spreadsheet saved it."""

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decoded(content: bytes) -> str | None:
    """None if it is not text."""
    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    return None if match is None else str(match)
