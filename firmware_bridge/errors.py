"""How a request fails inside the bridge. The station sees a `Failed` event instead."""


class RequestError(Exception):
    """A request cannot be carried out; the message is the reason, fit for an operator."""


class SitlError(Exception):
    """SITL cannot be run as asked. The message names the binary and the remedy."""


class LinkError(Exception):
    """A link cannot be set up as described. The message gives the remedy, and never a key."""
