"""Routes for orders. None answers with success until the change is on disk."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response, status
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field, StrictFloat, StrictInt

from app.api.calls import Call, reply
from fleet.control import orders
from fleet.control.control import Control
from fleet.control.snapshots import order_views
from fleet.entry import OPERATORS, Entry
from fleet.errors import InputError
from fleet.plan_view import Imported
from fleet.shift.words import for_sender
from fleet.shift_view import Fate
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
    with call.durably("add order", **order.cells) as control:
        entry, new = orders.add(control.desk, order.cells, call.source)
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
    with call.durably("edit order", **amendment.cells | {"id": order}) as control:
        return _view(call, control, orders.edit(control.desk, order, amendment.cells, call.source))


@router.delete("/order")
def cancel(call: Call, order: Id) -> OrderView:
    """Cancel an order. A parcel that has left is brought back, unless it is too late."""
    with call.durably("cancel order", id=order) as control:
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
        with call.durably("import orders", name=name, orders=len(found.orders)) as control:
            return orders.take_file(control.desk, found)

    return await run_in_threadpool(take, await request.body())


@router.post("/settle")
def settle(
    call: Call,
    order: Annotated[str, Body()],
    fate: Annotated[Fate, Body()],
    note: Annotated[str, Body()] = "",
    again: Annotated[bool, Body(alias="replace")] = False,
) -> OrderView:
    """Say what became of a parcel after a fault. With `replace`, a linked order is issued too."""
    if again and fate is Fate.DELIVERED:
        raise InputError("A parcel that was delivered needs no replacement.")
    with call.durably("settle", order=order, fate=fate.value, note=note, replace=again) as control:
        control.shift.settling.settle(order, fate, call.caller.name, note)
        if again:
            control.shift.settling.replace(order, call.caller.name)
        return _view(call, control, control.desk.ledger[order])


@router.post("/replace", status_code=status.HTTP_201_CREATED)
def issue_replacement(call: Call, order: Annotated[str, Body(embed=True)]) -> OrderView:
    """Issue a linked order in place of one that was recovered or lost. Gives the new one."""
    with call.durably("replace", order=order) as control:
        return _view(call, control, control.shift.settling.replace(order, call.caller.name))


def _view(call: Call, control: Control, entry: Entry) -> OrderView:
    desk, links = control.desk, control.shift.settling.links
    (view,) = order_views([entry], desk.operation.world.projection, desk.pins, links)
    if call.source == OPERATORS:
        return view
    first, second = (name and desk.ledger[name].order.key[1] for name in links.of(view.id))
    view = replace(view, id=entry.order.key[1], reason=for_sender(view.reason))
    return replace(view, replaces=first, replaced_by=second)
