"""A made-up day in full swing, with something in every pane. It is the same on every machine."""

import math
import random
from dataclasses import replace

from fleet.decisions import Answer, Closure, Decision, Rejected, Trigger
from fleet.plan_view import (
    Activity,
    Assignment,
    Changes,
    Check,
    Comparison,
    OrderChange,
    Preflight,
    Profile,
    ProfilePoint,
    Schedule,
    SortieState,
    SortieView,
    Span,
    Totals,
)
from fleet.shift_view import Board, Note, Parcel, PermitView, Step, Task, TaskState, WeatherHour
from fleet.view import OrderState, Phase, Severity, SiteView, SourceView
from tests.app.console.fake_client import CHART, NOON_S, FakeClient, drone, order

HUBS = {"depot": (-1000, 0), "mill": (1500, 2300)}
FLIGHT_S, TURN_S = 700, 1200
STATES = [SortieState.FLOWN, SortieState.FLYING, SortieState.APPROVED, SortieState.PLANNED]
ORDER_STATES = [OrderState.DELIVERED, OrderState.ABOARD, OrderState.PLANNED, OrderState.PLANNED]


def ground_m(x, y):
    return round(400 + 260 / (1 + ((x + 300) ** 2 + (y - 2600) ** 2) / 2.5e6))


def busy_day(drones=5, turns=4):
    """Each drone flies `turns` sorties with two orders each, and is now on its second."""
    posts = range(-5000, 5001, 250)
    pads = range((drones + 1) // 2)
    sites = [SiteView(hub, "hub", [(x + 40 * n, y) for n in pads]) for hub, (x, y) in HUBS.items()]
    ground = [[ground_m(x, y) for x in posts] for y in posts]
    client = FakeClient(replace(CHART, sites=sites, ground_m=ground))
    client.plans, client.now = Schedule([], []), replace(client.now, drones=[], orders=[])
    draw = random.Random(3).random
    for turn in range(turns):
        for number in range(drones):
            stops = [(round(8400 * draw() - 4200), round(7000 * draw() - 3000)) for _ in range(2)]
            _add_sortie(client, number, turn, stops)
    _add_trouble(client)
    return client


def _add_sortie(client, number, turn, stops):
    name, hub, stage = f"d{number + 1}", list(HUBS)[number % 2], min(turn, 3)
    start_s = NOON_S + (turn - 1) * TURN_S - 150 - number % 5 * 70
    path = [HUBS[hub], *stops, HUBS[hub]]
    drops = [(f"o{len(client.now.orders) + n}", start_s + n * FLIGHT_S / 3) for n in (1, 2)]
    ids = [each for each, _ in drops]
    for (each, time_s), place in zip(drops, stops, strict=True):
        progress = {"state": ORDER_STATES[stage], "drone": name, "delivery_s": time_s}
        due_s = time_s // 1800 * 1800 + 3600
        client.now.orders.append(order(each, place, due_s=due_s, lat=47.1, lon=8.2, **progress))
    times = start_s, start_s + FLIGHT_S
    sortie = SortieView(
        f"{name}-{turn}", name, STATES[stage], hub, hub, [*ids, hub], ids, *times, 310, 0.45
    )
    client.plans.sorties.append(sortie)
    charged_s, pad = times[1] + 360, {"site": hub, "pad": number // 2}
    client.plans.spans.append(Span(name, Activity.FLIGHT, *times, sortie.id))
    client.plans.spans.append(Span(name, Activity.CHARGE, times[1], charged_s, **pad))
    client.plans.spans.append(Span(name, Activity.PARKED, charged_s, start_s + TURN_S, **pad))
    planned = [_point(path, start_s, step / 60) for step in range(61)]
    flown = [replace(p, charge=1.1 * p.charge - 0.1) for p in planned if p.time_s <= NOON_S]
    client.profiles[sortie.id] = Profile(sortie, planned, flown, drops, 0.25, 30, 120)
    if sortie.state is SortieState.FLYING:
        client.now.drones.append(_flying(sortie, planned, flown))


def _point(path, start_s, share):
    leg = min(int(share * 3), 2)
    x, y = (
        round(a + (b - a) * (share * 3 - leg)) for a, b in zip(*path[leg : leg + 2], strict=True)
    )
    agl_m = 0 if round(share * 60) % 20 == 0 else 70
    time_s, charge = start_s + share * FLIGHT_S, 1 - 0.55 * share
    return ProfilePoint(time_s, (x, y), ground_m(x, y) + agl_m, ground_m(x, y), charge)


def _flying(sortie, planned, flown):
    (x, y), ahead = flown[-1].position, [point.position for point in planned[len(flown) - 1 :]]
    return drone(
        sortie.drone,
        phase=Phase.FLYING,
        position=(x, y),
        agl_m=70,
        heading_deg=math.degrees(math.atan2(ahead[1][0] - x, ahead[1][1] - y)),
        charge=flown[-1].charge,
        landing_charge=0.42,
        parcels=sortie.orders,
        next_stop=sortie.orders[0],
        route=ahead,
        trail=[point.position for point in flown],
        mode="AUTO",
        sortie=sortie.id,
    )


def _add_trouble(client):
    drones, orders = client.now.drones, client.now.orders
    drones[2] = replace(drones[2], link_age_s=42)
    drones[3] = replace(drones[3], phase=Phase.DIVERTING, landing_charge=0.18, next_stop="mill")
    reason = "weighs 4.8 kg, and no drone in service lifts more than 2.5 kg"
    orders.insert(3, order("heavy", weight_kg=4.8, state=OrderState.UNSERVED, reason=reason))
    orders[1] = replace(orders[1], urgent=True)
    client.report("d1 delivered o1")
    client.report("d3 has been silent for 30 s", Severity.WARNING, "d3")
    rejected = [Rejected(Answer.CARRY_ON, "to mill with 2 drops", "lands with 4%, under 10%")]
    cause, action = "its battery suddenly lost 28%", "returns to mill pad 1, to land with 18%"
    figures = {"charge_wh": 212.0, "needed_wh": 240.0}
    decision = Decision(
        3, NOON_S, "d4", Trigger.BATTERY, cause, Answer.RETURN, action, figures, rejected
    )
    client.report(decision.sentence, Severity.ALARM, "d4", decision)
    sources = [SourceView(kind, kind, "current", "", "") for kind in ("orders", "zones")]
    waiting = sum(each.start_s > NOON_S for each in client.plans.sorties)
    client.change(flights_planned=waiting, launching=True, model="onnxruntime", sources=sources)
    client.change(closures=[Closure("mill", 0)])
    fence = Check("Its fence is off", "Switch it on.", True, "FENCE_ENABLE 0 -> 1")
    client.answers["preflight"] = [Preflight(d.id, True, [fence] * (d.id == "d2")) for d in drones]
    changes = [
        OrderChange("o27", Assignment("d4", NOON_S + 900), Assignment("d1", NOON_S + 1500)),
        OrderChange("heavy", Assignment("d4", NOON_S + 2100), Assignment(None, None, reason)),
    ]
    before, after = Totals(21, 0, 11, 3400, NOON_S + 2700), Totals(20, 1, 10, 3100, NOON_S + 2950)
    client.answers["changes"] = Changes(
        Comparison("d4 is out of service", before, after, changes), None
    )
    _add_shift(client)


def _add_shift(client):
    gusts = "gusts of 12.0 m/s are over the aircraft's limit of 10 m/s"
    weather = [
        WeatherHour(NOON_S + 3600 * n, 4 + n, 8 + 2 * n, None, None, gusts * (n > 1), n > 1)
        for n in range(4)
    ]
    out = [
        Parcel("o11", "aboard", "aboard d1"),
        Parcel("o17", "doubtful", "in doubt after d4's drop"),
    ]
    permits, notes = [PermitView("Z1", NOON_S + 5400)], [Note(NOON_S, "Anna", "Van on call")]
    grounded = {"d4": "its battery suddenly lost 28%"}
    cautions = [f"from 15:00, {gusts}"]
    client.answers["board"] = Board(True, [], cautions, weather, out, grounded, permits, notes)
    client.answers["tasks"] = [
        Task(Step.SWAP, TaskState.LATE, "mill", "d2", NOON_S - 60),
        Task(Step.LOAD, TaskState.LATER, "depot", "d1", NOON_S + 990, "o21", 1, 1.2, NOON_S + 1020),
    ]
