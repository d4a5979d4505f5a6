"""Routes that show why dispatch chooses as it does."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api.calls import Call, reply
from planner.dispatch.value_map import value_map
from planner.dispatch.views import Explanation, ValueMap

router = APIRouter(tags=["looking"])


@router.get("/explain", response_model=Explanation)
def explain(call: Call, order: str) -> Response:
    """The terms of an order's edge to each drone that could take it, as it was last planned."""
    with call.station.looking() as control:
        round_ = control.station.replanner.rounds.that_weighed(order)
    return reply(round_.explain(order))


@router.get("/values", response_model=ValueMap)
def values(call: Call, charge: Annotated[float, Query(ge=0, le=1)] = 1.0) -> Response:
    """What a drone with this share of its charge is now worth, in each hexagon round the hubs."""
    with call.station.looking() as control:
        desk = control.desk
        known = desk.operation, desk.values, desk.now_s
    return reply(value_map(*known, charge))
