"""Who is calling, and whether they ask too much. It decides before a request's body is read."""

import getpass
import math
import time
from dataclasses import dataclass
from urllib.parse import unquote

from fastapi import HTTPException, status
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.tokens import Caller, Role, Tokens
from fleet.text_file import MAX_ORDERS_MB

MOST_BYTES = 100_000
MOST_FILE_BYTES = MAX_ORDERS_MB * 1_000_000
RATE_PER_S = 500.0  # for each token
BURST = 1000.0
FILE_PATH = "/orders/import"
OPEN_PATHS = {"/docs", "/openapi.json"}
ORDER_PATHS = {"/orders", "/order", "/stream"}  # all that a token for orders may reach


@dataclass
class _Bucket:
    room: float = BURST
    filled_s: float = -math.inf

    def take(self, now_s: float) -> bool:
        self.room = min(BURST, self.room + RATE_PER_S * (now_s - self.filled_s))
        self.filled_s, allowed = now_s, self.room >= 1
        self.room -= allowed
        return allowed


class Guard:
    def __init__(self, app: ASGIApp, tokens: Tokens | None) -> None:
        self._app, self._tokens = app, tokens
        self._buckets: dict[str, _Bucket] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and scope["path"] not in OPEN_PATHS:
            try:
                scope["user"] = self._admit(scope)
            except HTTPException as refusal:
                app = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        await app(scope, receive, send)

    def _admit(self, scope: Scope) -> Caller:
        headers, path = Headers(scope=scope), scope["path"]
        caller = self._bearer(self._tokens, headers) if self._tokens else _owner(headers)
        allowed = {Role.ORDERS: path in ORDER_PATHS, Role.WATCH: scope.get("method") == "GET"}
        if not allowed.get(caller.role, True):
            reason = (
                f"The token {caller.name} has the role {caller.role.value}, which cannot do that."
            )
            raise HTTPException(status.HTTP_403_FORBIDDEN, reason)
        if "transfer-encoding" in headers:
            raise HTTPException(status.HTTP_411_LENGTH_REQUIRED, "Send a Content-Length.")
        most_bytes = MOST_FILE_BYTES if path == FILE_PATH else MOST_BYTES
        if int(headers.get("content-length", 0)) > most_bytes:
            raise HTTPException(413, f"The request is over the limit of {most_bytes:,} bytes.")
        return caller

    def _bearer(self, tokens: Tokens, headers: Headers) -> Caller:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or (caller := tokens.holder(token.strip())) is None:
            reason = "Send a token from `roost token add`, as Authorization: Bearer TOKEN."
            raise HTTPException(
                status.HTTP_401_UNAUTHORIZED, reason, {"WWW-Authenticate": "Bearer"}
            )
        if not self._buckets.setdefault(caller.name, _Bucket()).take(time.monotonic()):
            reason = f"The limit is {RATE_PER_S:g} requests a second."
            raise HTTPException(status.HTTP_429_TOO_MANY_REQUESTS, reason, {"Retry-After": "1"})
        return caller


def _owner(headers: Headers) -> Caller:
    """People who share an account may say which of them it is."""
    name = unquote(headers.get("roost-operator", ""))[:64]
    return Caller(name if name and name.isprintable() else getpass.getuser(), Role.OPERATOR)
