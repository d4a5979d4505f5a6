"""The secret that a feed asks for. It comes from the environment, and lives only in memory."""

import json
import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import quote, quote_plus, urlsplit

from maps.errors import MapError


@dataclass(frozen=True)
class Token:
    """Sent as a bearer token, unless it has a `header` or a query `parameter` of its own."""

    variable: str
    value: str = field(repr=False)
    header: str | None = None
    parameter: str | None = None

    @classmethod
    def from_environment(
        cls, variable: str, header: str | None = None, parameter: str | None = None
    ) -> "Token":
        value = os.environ.get(variable, "").strip()
        if not value:
            # Unnamed, because people paste the token itself where its variable belongs.
            raise MapError("the token's environment variable is not set; export it, then try again")
        if not (value.isascii() and value.isprintable()):
            raise MapError(f"{variable} holds characters that no token has; copy the token again")
        return cls(variable, value, header, parameter)

    @property
    def headers(self) -> dict[str, str]:
        if self.header:
            return {self.header: self.value}
        return {"Authorization": f"Bearer {self.value}"}

    def hide(self, text: str) -> str:
        """`text` without the token, which a server may have echoed."""
        value = self.value
        for form in (value, quote(value), quote_plus(value), json.dumps(value)[1:-1]):
            text = text.replace(form, "***")
        return text


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
