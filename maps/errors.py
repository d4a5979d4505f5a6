"""The one error this package raises for bad input."""


class MapError(Exception):
    """A map source cannot be used. The message names the file, the place and the remedy."""
