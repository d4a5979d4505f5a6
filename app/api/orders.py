"""Routes for orders. None answers with success until the change is on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response, status
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field, StrictFloat, StrictInt

from app.api.calls import Call, reply
from fleet.control import orders
from fleet.control.control import Control
from fleet.control.snapshots import order_views
from fleet.ledger import Entry
from fleet.plan_view import Imported
from fleet.view import OrderView

router = APIRouter(tags=["orders"])

Id = Annotated[str, Query(alias="id")]
Text = Annotated[str, Field(max_length=200)]
Cell = Text | StrictInt | StrictFloat
Time = Annotated[Text | None, Field(examples=["2027-03-01T10:30:00+01:00"])]


class Amendment(BaseModel):
    """Fields are read as an order file's cells are, so text such as "2 lb" will do for a number."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    id: Text | StrictInt | None = None
    lat: Cell | None = None
    lon: Cell | None = None
    weight_kg: Cell | None = None
    ready: Time = None
    not_before: Time = None
    due: Time = None
    priority: Cell | None = Field(None, examples=["urgent"])
    value: Cell | None = None
    hub: Text | None = Field(None, alias="from", examples=[None])
    most_aboard_min: Cell | None = None

    @property
    def cells(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_unset=True)


class NewOrder(Amendment):
    id: Text | StrictInt = Field(examples=["A-1042"])
    lat: Cell = Field(examples=[47.3782])
    lon: Cell = Field(examples=[8.5403])
    weight_kg: Cell = Field(examples=[1.2])


@router.post("/orders", response_model=OrderView, status_code=status.HTTP_201_CREATED)
def add(call: Call, order: NewOrder) -> Response:
    """Take an order. The same one again gives 200, and its id with other details gives 409."""
    with _durably(call, "add order", **order.cells) as control:
        entry, new = orders.add(control.desk, order.cells, call.source)
        if new:
            control.plan_after_rush()
        view = _view(call, control, entry)
    return reply(view, status.HTTP_201_CREATED if new else status.HTTP_200_OK)


@router.get("/order")
def look_up(call: Call, order: Id) -> OrderView:
    """Where an order is."""
    with call.station.looking() as control:
        return _view(call, control, orders.find(control.desk, order, call.source))


@router.patch("/order")
def edit(call: Call, order: Id, amendment: Amendment) -> OrderView:
    """Change an order that is still at a hub. Fields left out stay, and null clears one."""
    with _durably(call, "edit order", **amendment.cells | {"id": order}) as control:
        return _view(call, control, orders.edit(control.desk, order, amendment.cells, call.source))


@router.delete("/order")
def cancel(call: Call, order: Id) -> OrderView:
    """Cancel an order. A parcel that has left is brought back, unless it is too late."""
    with _durably(call, "cancel order", id=order) as control:
        name = orders.find(control.desk, order, call.source).order.id
        control.station.intake.cancel(name)
        return _view(call, control, control.desk.ledger[name])


@router.post(
    "/orders/import", openapi_extra={"requestBody": {"content": {"application/octet-stream": {}}}}
)
async def import_file(call: Call, request: Request, name: str = "orders") -> Imported:
    """Take a CSV, XLSX, JSON or GeoJSON file. Orders that were imported before are amended."""

    def take(content: bytes) -> Imported:
        with call.station.looking() as control:
            operation = control.desk.operation
        found = orders.read_file(operation, name, content, call.source)
        with _durably(call, "import orders", name=name, orders=len(found.orders)) as control:
            return orders.take_file(control.desk, found)

    return await run_in_threadpool(take, await request.body())


@router.post("/settle", status_code=status.HTTP_204_NO_CONTENT)
def settle(call: Call, order: Annotated[str, Body()], delivered: Annotated[bool, Body()]) -> None:
    """Say that a doubtful parcel was delivered, or else that it is back at the hub."""
    with _durably(call, "settle", order=order, delivered=delivered) as control:
        control.settle(order, delivered)


@contextmanager
def _durably(call: Call, action: str, /, **details: Any) -> Iterator[Control]:
    call.station.require_saved()
    with call.acting(action, **details) as control:
        yield control
    call.station.require_saved()


def _view(call: Call, control: Control, entry: Entry) -> OrderView:
    (view,) = order_views([entry], control.desk.operation.world.projection, control.desk.pins)
    return view if call.source == orders.OPERATORS else replace(view, id=entry.order.key[1])
