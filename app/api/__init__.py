"""The station's HTTP API, which the console and every other client go through.

It holds no state and makes no decisions. Every refusal has the station's sentence for the
operator as `detail`. Handlers run in threads, so a slow one delays no other.
"""

import warnings
from importlib.metadata import version

from fastapi import FastAPI, Request, status
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from app.api import dispatch, flying, orders, planning, shift, views
from app.api.guard import Guard
from app.tokens import Tokens
from fleet.control.service import Service
from fleet.errors import FleetError, InputError, NotInControlError, UnknownError, UnrecordedError
from fleet.order_file import TIME_COLUMNS

# FastAPI silences this false alarm with `catch_warnings`, which any other thread's can undo.
warnings.filterwarnings("ignore", "The '(validation_)?alias' attribute with value")

DESCRIPTION = """\
Times ending in `_s` are POSIX seconds, and positions are metres east and north of the chart's
origin. Over TCP, send `Authorization: Bearer TOKEN`. A refusal's `detail` is for a person.
"""
_STATUS = {
    InputError: 422,
    NotInControlError: status.HTTP_403_FORBIDDEN,
    UnknownError: status.HTTP_404_NOT_FOUND,
    UnrecordedError: status.HTTP_503_SERVICE_UNAVAILABLE,
}
_NOT_AN_OBJECT = "send one JSON object, with Content-Type: application/json"
_PROBLEMS = {
    "json_invalid": _NOT_AN_OBJECT,
    "model_attributes_type": _NOT_AN_OBJECT,
    "missing": "is missing",
    "extra_forbidden": "is not a field; /openapi.json lists them",
}


def create_api(station: Service, tokens: Tokens | None = None) -> FastAPI:
    """Without `tokens` every caller is the owner, which is right only for a private socket."""
    api = FastAPI(
        title="Roost station",
        version=version("roost"),
        description=DESCRIPTION,
        redoc_url=None,
        exception_handlers={FleetError: _refusal, RequestValidationError: _malformed},
    )
    api.state.station, api.state.closing = station, False
    for module in (views, dispatch, orders, planning, flying, shift):
        api.include_router(module.router)
    api.add_middleware(Guard, tokens=tokens)
    return api


async def _refusal(_: Request, error: FleetError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, _STATUS.get(type(error), status.HTTP_409_CONFLICT))


async def _malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    fault = error.errors()[0]
    place = next((step for step in fault["loc"][1:] if isinstance(step, str)), fault["loc"][0])
    problem = _PROBLEMS.get(fault["type"], fault["msg"])
    if place in TIME_COLUMNS:
        problem = 'write it as text, like "2027-03-01T10:30+01:00"'
    elif "constrained-str" in fault["loc"] and fault["type"] == "string_type":
        problem = "give a number, or text"
    return JSONResponse({"detail": f"{place!s:.60}: {problem}"}, _STATUS[InputError])
