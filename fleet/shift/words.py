"""Text that people type, and lists of names for them to read."""

from collections.abc import Sequence

from fleet.errors import InputError

MOST_NAMES = 5
ON_THE_WORD = ", on the word of "  # in a settled order's reason, before the name and the note


def one_line(typed: str, what: str, most: int, least: int = 1) -> str:
    text = " ".join(typed.split())
    if not (least <= len(text) <= most and text.isprintable()):
        size = f"{least} to {most}" if least else f"at most {most}"
        raise InputError(f"{what} must be {size} printable characters.")
    return text


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMES
    return ", ".join(names[:MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def for_sender(reason: str) -> str:
    """Who settled a parcel, and their note, are not for whoever sent it."""
    return reason.partition(ON_THE_WORD)[0]
