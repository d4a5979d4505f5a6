"""How a request fails inside the bridge. The station sees a `Failed` event instead."""


class RequestError(Exception):
    """A request cannot be carried out; the message is the reason, fit for an operator."""
