"""A source at a URL, with its last good copy in a cache folder that only the user can enter.

A download replaces the copy only when it is whole and its reader has accepted it. Messages name
a feed without its query, which may hold a secret of the user's own.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from platformdirs import user_cache_path

from maps.errors import MapError
from maps.sources import HOUR_S, Policy, Source, T, duration
from maps.tokens import Token, is_loopback

FIRST_RETRY_S = 15.0
LAST_RETRY_S = 900.0
MAX_WAIT_S = 24 * HOUR_S  # of a server's Retry-After

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def is_url(location: str) -> bool:
    return "://" in location


def public_name(url: str) -> str:
    """Without its user, password or query."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)


@dataclass(frozen=True)
class _Record:
    """What is remembered between runs."""

    digest: str = ""
    confirmed_s: float | None = None
    conditions: dict[str, str] = field(default_factory=dict)
    quiet_until_s: float = 0.0  # as the server asked


class Feed(Source[T]):
    """Readers that differ in what they accept must keep their copies on different shelves."""

    def __init__(
        self,
        url: str,
        policy: Policy,
        read: Callable[[Path], T],
        token: Token | None = None,
        name: str | None = None,
        shelf: str = "feeds",
    ) -> None:
        _check(url, token)
        super().__init__(name or public_name(url), policy, read)
        self._url, self._policy, self._token = url, policy, token
        identity = json.dumps([policy.kind, url, token and token.variable])
        self._cache = user_cache_path("roost")
        self._folder = self._cache / shelf / _digest(identity.encode())[:32]
        # Readers go by the name: it gives the format, and the position of an .hgt tile.
        file_name = re.sub(r"[^\w.-]", "_", unquote(urlsplit(url).path.rpartition("/")[2]))
        self.path = self._folder / "copy" / (file_name.strip(".")[-60:] or policy.kind)
        self._record = _Record()
        self._asked_s: float | None = None
        self._pause_s = 0.0
        self._failures = 0

    def is_due(self, now_s: float) -> bool:
        return self._asked_s is None or abs(now_s - self._asked_s) >= self._pause_s

    def refresh(self, now_s: float) -> bool:
        if not self.is_due(now_s):
            return False
        before = self._value
        if self._asked_s is None:
            self._recall()
        self._asked_s = now_s
        trouble = self._ask(now_s)
        self._failures = self._failures + 1 if trouble else 0
        backoff_s = min(FIRST_RETRY_S * 2 ** min(self._failures - 1, 16), LAST_RETRY_S)
        self._pause_s = max(backoff_s if trouble else self._policy.every_s, self._quiet_s(now_s))
        trouble = trouble and self._hide(trouble)
        self.status = replace(self.status, confirmed_s=self._record.confirmed_s, trouble=trouble)
        return self._value is not before

    def require(self, now_s: float) -> T:
        if self._value is None:
            raise MapError(f"{self.status.trouble}; there is no earlier copy, so check the source")
        return super().require(now_s)

    def _quiet_s(self, now_s: float) -> float:
        wait_s = self._record.quiet_until_s - now_s
        return wait_s if 0 < wait_s <= MAX_WAIT_S else 0.0

    def _recall(self) -> None:
        """Take up the copy of an earlier run, unless it is damaged."""
        with suppress(OSError, ValueError, TypeError, MapError):
            record = _Record(**json.loads((self._folder / "record.json").read_bytes()))
            self._record = _Record(quiet_until_s=record.quiet_until_s)
            if _digest(self.path.read_bytes()) == record.digest:
                self._value, self._record = self._parse(self.path, self.status.name), record

    def _ask(self, now_s: float) -> str | None:
        """Bring the copy up to date, or say why not."""
        name = self.status.name
        if wait_s := self._quiet_s(now_s):
            return f"{name}: the server asked not to be called for another {duration(wait_s)}"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._cache.chmod(0o700)  # all of it, since readers cache what they make of a copy
            with TemporaryDirectory(dir=self._folder) as drafts:
                try:
                    self._fetch(Path(drafts, self.path.name), now_s)
                finally:
                    self._remember(Path(drafts, "record"))
        except MapError as error:
            return str(error)
        except OSError as error:
            return f"{name}: cannot keep a copy in {self._cache} ({error.strerror})"
        return None

    def _fetch(self, draft: Path, now_s: float) -> None:
        from maps.download import Download, DownloadError

        download = Download(self._url, self._token, self._policy.limit_mb, self._policy.deadline_s)
        try:
            headers = download.save(draft, self._record.conditions, now_s)
        except DownloadError as error:
            if error.wait_s > 0:
                quiet_until_s = now_s + min(error.wait_s, MAX_WAIT_S)
                self._record = replace(self._record, quiet_until_s=quiet_until_s)
            raise MapError(f"{self.status.name}: {error}") from None
        if headers is not None:
            self._adopt(draft, headers)
        self._record = replace(self._record, confirmed_s=now_s)

    def _adopt(self, draft: Path, headers: Mapping[str, str]) -> None:
        content, name = draft.read_bytes(), self.status.name
        if not content.strip():
            raise MapError(f"{name}: the answer is empty")
        if (digest := _digest(content)) != self._record.digest:
            # With no stated length, a broken connection looks like the end of the file.
            framed = "Content-Length" in headers or "Transfer-Encoding" in headers
            if not framed and self._record.digest and self.path.read_bytes().startswith(content):
                raise MapError(f"{name}: the answer was cut short")
            value = self._parse(draft, name)
            draft.chmod(0o600)
            draft.replace(self.path)
            self._value = value
        conditions = {
            condition: text
            for key, condition in _CONDITIONS.items()
            if (text := headers.get(key)) and text.isascii() and self._hide(text) == text
        }
        self._record = _Record(digest, None, conditions)

    def _hide(self, text: str) -> str:
        return self._token.hide(text) if self._token else text

    def _remember(self, draft: Path) -> None:
        draft.touch(0o600)
        draft.write_text(json.dumps(asdict(self._record)))
        draft.replace(self._folder / "record.json")


def _check(url: str, token: Token | None) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise MapError("not a usable URL; write it like https://example.org/zones.json")
    if "@" in parts.netloc:
        raise MapError(
            f"{public_name(url)}: the URL holds a password; put it in an environment variable, "
            "and name that as the token's"
        )
    if token and parts.scheme != "https" and not is_loopback(url):
        raise MapError(f"{public_name(url)}: the token would travel in clear text; use https")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
