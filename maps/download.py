"""One HTTP download, bounded in time and size.

A token goes only to the origin that it was given for, and only encrypted unless that origin is
this machine. It is added to each request as it is sent, so no URL that is kept or shown holds it.
"""

import asyncio
import gzip
import json
import logging
import ssl
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

import httpx

from maps.errors import MapError
from maps.tokens import Token, is_loopback

CONNECT_S = 5.0
SILENCE_S = 15.0
MAX_REDIRECTS = 5
_BLOCK = 1 << 20

# These log whole URLs and headers, and either may hold a token.
for _library in ("httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class DownloadError(MapError):
    """The message is a clause, to follow the name of the source."""

    def __init__(self, message: str, wait_s: float = 0.0) -> None:
        super().__init__(message)
        self.wait_s = wait_s  # that the server asked for


@dataclass(frozen=True)
class Download:
    url: str
    token: Token | None
    limit_mb: int
    deadline_s: float

    def save(
        self, target: Path, conditions: Mapping[str, str], now_s: float
    ) -> httpx.Headers | None:
        """Write the body to `target` and return its headers, or None if it is not modified."""
        # Timeouts alone restart with every byte, so a server that trickles would never end.
        work = asyncio.wait_for(self._save(target, conditions, now_s), self.deadline_s)
        try:
            return asyncio.run(work)
        except asyncio.TimeoutError:
            raise DownloadError(f"not finished after {self.deadline_s:g} s") from None
        except httpx.TimeoutException:
            raise DownloadError("the server does not answer") from None
        except httpx.ConnectError as error:
            raise DownloadError(f"cannot connect ({error})") from None
        except (httpx.InvalidURL, httpx.ProxyError, ValueError, ImportError):
            raise DownloadError("the address, or the proxy set for it, cannot be used") from None
        except (httpx.HTTPError, ssl.SSLError, EOFError, gzip.BadGzipFile, zlib.error):
            raise DownloadError("the answer was cut short or damaged") from None

    async def _save(
        self, target: Path, conditions: Mapping[str, str], now_s: float
    ) -> httpx.Headers | None:
        async with httpx.AsyncClient(
            headers={"User-Agent": "roost", "Accept-Encoding": "gzip", **conditions},
            timeout=httpx.Timeout(SILENCE_S, connect=CONNECT_S),
            verify=httpx.create_ssl_context(),  # so that SSL_CERT_FILE holds on loopback too
            trust_env=not is_loopback(self.url),  # a proxy would carry the token off the machine
        ) as client:
            answer = await self._follow(client)
            if answer.status_code == httpx.codes.NOT_MODIFIED and conditions:
                return None
            if answer.status_code != httpx.codes.OK:
                raise DownloadError(await _refusal(answer), _wait_s(answer.headers, now_s))
            await self._receive(answer, target)
            return answer.headers

    async def _follow(self, client: httpx.AsyncClient) -> httpx.Response:
        url = httpx.URL(self.url)
        for _ in range(MAX_REDIRECTS + 1):
            answer = await client.send(self._request(client, url), stream=True)
            if not answer.has_redirect_location:
                return answer
            await answer.aclose()
            source, url = url, url.join(answer.headers["Location"])
            if url.scheme not in ("https", source.scheme):
                raise DownloadError(f"redirected from {source.scheme} to {url.scheme}")
        raise DownloadError(f"redirected more than {MAX_REDIRECTS} times")

    def _request(self, client: httpx.AsyncClient, url: httpx.URL) -> httpx.Request:
        token, home = self.token, httpx.URL(self.url)
        if token is None:
            return client.build_request("GET", url)
        if (url.scheme, url.netloc) == (home.scheme, home.netloc):
            if token.parameter:
                return client.build_request("GET", url.copy_set_param(token.parameter, token.value))
            return client.build_request("GET", url, headers=token.headers)
        if (
            token.parameter and token.parameter in url.params
        ):  # redirects often carry the query along
            url = url.copy_remove_param(token.parameter)
        if token.hide(str(url)) != str(url):
            raise DownloadError("redirected to another host, with the token in the address")
        return client.build_request("GET", url)

    async def _receive(self, answer: httpx.Response, target: Path) -> None:
        """httpx would inflate without limit and accept half a gzip stream, so take raw bytes."""
        encoding = answer.headers.get("Content-Encoding", "identity").lower()
        if encoding not in ("identity", "gzip"):
            raise DownloadError(f"sent as {encoding[:20]!r}, though only gzip was offered")
        self._check_size(int(answer.headers.get("Content-Length", 0)))
        with target.open("wb") as file:
            async for block in answer.aiter_raw():
                self._check_size(file.tell() + len(block))
                file.write(block)
        if encoding == "gzip":
            packed = target.rename(target.with_name(f"{target.name}.gz"))
            with gzip.open(packed) as stream, target.open("wb") as file:
                while block := stream.read(_BLOCK):
                    self._check_size(file.tell() + len(block))
                    file.write(block)

    def _check_size(self, size: int) -> None:
        if size > self.limit_mb * 1_000_000:
            raise DownloadError(f"larger than the limit of {self.limit_mb} MB")


async def _refusal(answer: httpx.Response) -> str:
    """The status, with the reason that services such as Open-Meteo put in the body."""
    status = f"HTTP {answer.status_code} {httpx.codes.get_reason_phrase(answer.status_code)}"
    if answer.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return f"{status}, so the token is missing or wrong"
    with suppress(ValueError, LookupError, TypeError, RecursionError, httpx.HTTPError):
        start = await anext(answer.aiter_raw(), b"")
        return f"{status}: {json.loads(start[:1000])['reason']!r}"
    return status


def _wait_s(headers: httpx.Headers, now_s: float) -> float:
    """Retry-After is a number of seconds or a date (RFC 9110, section 10.2.3)."""
    text = headers.get("Retry-After", "")
    if text.isdecimal():
        return float(text)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(text):
            return mktime_tz(date) - now_s
    return 0.0
