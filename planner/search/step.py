"""What one leg and one flight cost. Everything that asks whether a route is flyable ends here."""

from maps.compiler import kernel
from planner.search.problem import Problem
from planner.search.routes import Routes

# Separation holds flights back by a few minutes, so plans pay for cutting it finer than this.
COMFORTABLE_SLACK_S = 600.0
TIGHT_WH_PER_S = 0.1

FLOWN, LATE, OUT_OF_REACH, REFUSED = range(4)


@kernel
def band_at(problem: Problem, time_s: float) -> int:
    """The band of a time, which is the last one from its start onwards."""
    band = 0
    while band + 2 < len(problem.band_edges_s) and time_s >= problem.band_edges_s[band + 1]:
        band += 1
    return band


@kernel
def step(
    problem: Problem, aircraft: int, band: int, here: int, there: int, payload_kg: float
) -> tuple[float, float]:
    """Seconds and watt-hours from the ground at one node to the ground at another."""
    leg = problem.legs[aircraft, band, problem.leg_between[here, there]]
    return leg["seconds"] + 0.0, leg["wh"] + leg["wh_per_kg"] * payload_kg


@kernel
def fly(
    problem: Problem, routes: Routes, d: int, row: int, payload_kg: float, earliest_s: float
) -> int:
    """Time the row's next flight, charge for it, and advance the day to its landing."""
    drone, day = problem.drones[d], routes.days[row]
    flight, sortie = routes.flights[row, day["flights"]], routes.sorties[row, day["sorties"]]
    rate = problem.nodes[flight["origin"]]["charge_wh_per_s"]
    takeoff_s = earliest_s
    while True:
        band = band_at(problem, takeoff_s)
        seconds, wh, wait_wh, wait_wh_per_s, latest_s = 0.0, 0.0, 0.0, 0.0, problem.band_edges_s[-1]
        here, aboard_kg = flight["origin"], payload_kg
        for position in range(flight["first"], flight["last"] + 1):
            landing = position == flight["last"]
            there = flight["destination"] if landing else routes.stops[row, position]
            leg_s, leg_wh = step(problem, drone["aircraft"], band, here, there, aboard_kg)
            seconds, wh, here = seconds + leg_s, wh + leg_wh, there
            if not landing:
                order = problem.nodes[there]
                aboard_kg -= order["weight_kg"]
                takeoff_s = max(takeoff_s, order["not_before_s"] - seconds)
                latest_s = min(latest_s, order["due_s"] - seconds)
                wait_wh += order["wait_wh_per_s"] * (seconds - order["not_before_s"])
                wait_wh_per_s += order["wait_wh_per_s"]

        short_wh = wh + drone["reserve_wh"] - day["battery_wh"]
        if wh + drone["reserve_wh"] > drone["battery_wh"] or (short_wh > 0 and rate == 0):
            flight["takeoff_s"] = takeoff_s
            return OUT_OF_REACH
        if short_wh > 0:
            takeoff_s = max(takeoff_s, day["landed_s"] + short_wh / rate)
        if rate > 0 and flight["origin"] == drone["home"] != flight["destination"]:
            # Pads away from home are scarce: what is charged here need not be charged there.
            full_s = day["landed_s"] + (drone["battery_wh"] - day["battery_wh"]) / rate
            takeoff_s = max(takeoff_s, min(full_s, latest_s - COMFORTABLE_SLACK_S))
        if takeoff_s > latest_s:
            return LATE
        if band_at(problem, takeoff_s) == band:
            break

    charged_wh = day["battery_wh"] + rate * (takeoff_s - day["landed_s"])
    slack_s = latest_s - takeoff_s
    flight["takeoff_s"] = takeoff_s
    sortie["wh"] += wh
    sortie["slack_s"] = min(sortie["slack_s"], slack_s)
    day["battery_wh"] = min(charged_wh, drone["battery_wh"]) - wh
    day["landed_s"] = takeoff_s + seconds
    day["cost"] += wh + wait_wh + wait_wh_per_s * takeoff_s
    day["cost"] += TIGHT_WH_PER_S * max(0.0, COMFORTABLE_SLACK_S - slack_s)
    day["flights"] += 1
    return FLOWN
