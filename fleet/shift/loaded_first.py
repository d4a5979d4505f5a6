"""Plan the drones that are being loaded before all others, so that no search can touch a load."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fleet.succession import planned_round
from planner.flight import Flight, Situation
from planner.operation import SiteKind
from planner.planning import Planner
from planner.search.budget import Budget

NO_SEARCH = Budget(iterations=1, chains=1)


class Loaded(NamedTuple):
    flights: Sequence[Flight]  # the first of each
    situation: Situation  # once those have left
    stuck: Sequence[str]  # the drones whose loads cannot be delivered


def plan_loaded(planner: Planner, situation: Situation) -> Loaded:
    sites = planner.operation.sites
    loaded = {
        name: stand
        for name, stand in situation.stands.items()
        if stand.aboard and stand.in_service and sites[stand.pad.site].kind is SiteKind.HUB
    }
    if not loaded:
        return Loaded((), situation, ())
    alone = planner.plan(replace(situation, orders=[]), NO_SEARCH, 0, modelled=False).flights
    served = {order for flight in alone for order, _ in flight.deliveries}
    stuck = [name for name, stand in loaded.items() if not served.issuperset(stand.aboard)]
    firsts = {flight.drone.id: flight for flight in reversed(alone)}
    leaving = sorted((firsts[n] for n in loaded if n not in stuck), key=lambda each: each.start_s)
    flights, situation = planned_round(planner.operation, situation, leaving)
    # The others sit this plan out: to be unloaded, or until their way is clear.
    waiting = loaded.keys() - {flight.drone.id for flight in flights}
    stands = {name: replace(loaded[name], in_service=False) for name in waiting}
    return Loaded(flights, replace(situation, stands={**situation.stands, **stands}), stuck)
