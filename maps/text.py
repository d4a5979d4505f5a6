"""The text in a file's bytes, however an editor or a spreadsheet saved it."""

import math

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decoded(content: bytes) -> str | None:
    """None if it is not text. Valid UTF-8 is UTF-8, though another reading may look likelier."""
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    return None if match is None else str(match)
