"""The errors that `fleet` raises. Each message is written for an operator, and shown as it is."""

from collections.abc import Iterable
from difflib import get_close_matches


class FleetError(Exception):
    """The station cannot do what was asked."""


class InputError(FleetError):
    """A file or an option is wrong. The message names the file, the place and the remedy."""


class UnknownError(FleetError):
    """The station has nothing of that name."""


class NotInControlError(FleetError):
    """Somebody else holds control of the shift."""


class UnrecordedError(FleetError):
    """The store cannot be written just now, so the request should be made again."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the `known` ones."""
    names = list(known)
    if close := get_close_matches(word.lower(), names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"use one of {', '.join(names)}"
