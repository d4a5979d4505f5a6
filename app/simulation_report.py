"""What came of simulated days, as figures and as text."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from app.tables import plain_console, print_reasons, table
from app.words import counted
from fleet.sim.scenario import Run
from fleet.view import OrderState
from planner.operation import Operation

COUNTS = {
    "flights": "Flights",
    "delivered": "Delivered",
    "late": "Delivered late",
    "undelivered": "Undelivered",
    "cancelled": "  of them cancelled",
    "orders_unaccounted": "Orders unaccounted for",
    "aircraft_lost": "Aircraft lost",
    "off_pad_landings": "Landings off a pad",
    "avoidable_off_pad_landings": "  of them with a pad in reach",
    "closed_pad_landings": "Landings on a closed pad",
    "zone_incursions": "Zone incursions",
    "caught_by_zones": "Caught by a new zone, and left at once",
    "separation_losses": "Losses of separation",
    "near_misses": "Near misses with other traffic",
    "breakdowns": "Breakdowns of the station",
    "excused": "Excused by a motor or GPS fault",
}
ROUTINE = {"launch", "delivery", "landing", "approval"}


def report(days: Sequence[Run], wall_s: float) -> dict[str, Any]:
    counts = sum((day.verdict.counts for day in days), Counter[str]())
    answer_ms = [each for day in days for each in day.answer_ms]
    plan_ms = [each for day in days for each in day.plan_ms]
    return {
        "runs": len(days),
        "simulated_s": sum(day.simulated_s for day in days),
        "wall_s": round(wall_s, 2),
        **{name: int(counts[name]) for name in COUNTS},
        "replans": len(answer_ms) + len(plan_ms),
        "replan_ms_p99": round(float(np.percentile(answer_ms or plan_ms or [0], 99)), 1),
        "fleet_replan_ms_p99": round(float(np.percentile(plan_ms or [0], 99)), 1),
        "min_landing_charge": round(min(day.verdict.min_landing_charge for day in days), 3),
        "failures": [
            {"seed": day.seed, "kind": each.kind, "time_s": each.time_s, "who": each.who}
            for day in days
            for each in day.verdict.failures
        ],
        "stores": [str(day.store) for day in days],
    }


def print_report(operation: Operation, start_s: float, days: Sequence[Run], wall_s: float) -> None:
    console, figures = plain_console(), report(days, wall_s)
    console.print(f"{operation.name}, simulated\n", style="bold")
    if len(days) == 1:
        events = table("Time", "Level", "Event")
        for event in days[0].events:
            if event.kind not in ROUTINE or event.severity != "info":
                events.add_row(
                    operation.clock(event.time_s, "%H:%M:%S"), event.severity.value, event.text
                )
        console.print(events, "")
        left = [entry for entry in days[0].orders if entry.state is not OrderState.DELIVERED]
        reasons = [(e.order.id, e.reason or f"{e.state.value} when the run ended") for e in left]
        print_reasons(console, "Undelivered", reasons)

    totals = table("Outcome", ">")
    for name, label in COUNTS.items():
        totals.add_row(label, str(figures[name]))
    totals.add_row("Replans", str(figures["replans"]))
    totals.add_row("Least charge on landing", f"{figures['min_landing_charge']:.0%}")
    console.print(totals, "")
    if figures["failures"]:
        failures = table("Seed", "Time", "What went wrong", "To whom")
        for each in figures["failures"]:
            clock, what = (
                operation.clock(each["time_s"], "%H:%M:%S"),
                each["kind"].replace("_", " "),
            )
            failures.add_row(str(each["seed"]), clock, what, each["who"])
        console.print(failures, "")
        at = operation.clock(start_s, "%Y-%m-%dT%H:%M:%S%z")
        console.print(f"To fly one again, give its --seed and --at {at}, and leave out --runs.")
    hours = figures["simulated_s"] / 3600
    console.print(f"{counted(len(days), 'run')}, {hours:.1f} h, flown in {wall_s:.0f} s.")
    records = days[0].store if len(days) == 1 else days[0].store.parent
    console.print(f"Records: {records}", soft_wrap=True)
