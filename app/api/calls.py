"""What every handler is given."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any

from fastapi import Body, Depends, Request, Response, status
from fastapi.security import HTTPBearer
from pydantic import TypeAdapter

from app.tokens import Caller, Role
from fleet.control.control import Control
from fleet.control.service import Service
from fleet.entry import OPERATORS, SENDERS

DONE, STARTED = status.HTTP_204_NO_CONTENT, status.HTTP_202_ACCEPTED
Name = Annotated[str, Body(embed=True)]
Number = Annotated[float, Body(embed=True, allow_inf_nan=False)]

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_bearer = HTTPBearer(auto_error=False)  # for the docs alone, as the guard has checked the token


class Who(Enum):
    """Which operators may do something while a shift is open."""

    IN_CONTROL = auto()
    CREW = auto()
    ANYONE = auto()


@dataclass(frozen=True)
class _Call:
    station: Service
    caller: Caller

    @property
    def source(self) -> str:
        """Whose orders these are."""
        return SENDERS + self.caller.name if self.caller.role is Role.ORDERS else OPERATORS

    @contextmanager
    def acting(
        self, action: str, who: Who = Who.IN_CONTROL, /, **details: Any
    ) -> Iterator[Control]:
        with self.station.acting(self.caller.name, action, details) as control:
            if who is not Who.ANYONE and self.caller.role is not Role.ORDERS:
                control.shift.duty.require_control(self.caller.name, or_crew=who is Who.CREW)
            yield control

    @contextmanager
    def durably(
        self, action: str, who: Who = Who.IN_CONTROL, /, **details: Any
    ) -> Iterator[Control]:
        """For what must not be answered with success until it is on disk."""
        self.station.require_saved()
        with self.acting(action, who, **details) as control:
            yield control
        self.station.require_saved()


async def _call(request: Request, _: Annotated[object, Depends(_bearer)]) -> _Call:
    return _Call(request.app.state.station, request.user)


Call = Annotated[_Call, Depends(_call)]


def reply(view: object, status_code: int = 200) -> Response:
    """Encoded here, in the handler's thread, and with no second check of the station's own data."""
    return Response(_adapter(type(view)).dump_json(view), status_code, None, "application/json")
