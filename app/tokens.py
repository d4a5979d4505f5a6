"""Who may use a station over TCP. Only a digest of each token is kept."""

import hashlib
import json
import os
import re
import secrets
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from fleet.errors import InputError


class Role(str, Enum):
    ORDERS = "orders"  # its own orders, and the stream
    WATCH = "watch"  # sees everything, changes nothing
    OPERATOR = "operator"


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role


class Tokens:
    """The file is read for each question, so a token works, or stops working, at once."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def callers(self) -> dict[str, Caller]:
        """By digest."""
        try:
            saved = json.loads(self._path.read_bytes())
            return {digest: Caller(name, Role(role)) for digest, (name, role) in saved.items()}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError, AttributeError):
            raise InputError(f"{self._path}: cannot be read; remove it and add tokens") from None

    def holder(self, token: str) -> Caller | None:
        return self.callers().get(_digest(token))

    def add(self, caller: Caller) -> str:
        """A name that is used again keeps its orders, and its old token stops working."""
        if not re.fullmatch(r"\w[\w.-]{0,39}", caller.name):
            raise InputError(f"{caller.name!r}: name a token with up to 40 letters and digits")
        token = f"roost_{secrets.token_urlsafe(32)}"
        self._write(self._without(caller.name) | {_digest(token): caller})
        return token

    def remove(self, name: str) -> None:
        if (kept := self._without(name)) == self.callers():
            raise InputError(f"there is no token {name!r}; roost token list names them")
        self._write(kept)

    def _without(self, name: str) -> dict[str, Caller]:
        return {digest: each for digest, each in self.callers().items() if each.name != name}

    def _write(self, callers: dict[str, Caller]) -> None:
        draft = self._path.with_suffix(f".{os.getpid()}")
        draft.touch(0o600)
        draft.write_text(json.dumps({key: [c.name, c.role.value] for key, c in callers.items()}))
        draft.replace(self._path)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
