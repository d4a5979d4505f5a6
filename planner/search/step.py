"""One step of a flight: what a leg does to its load, time and battery.

Everything that asks whether a route is flyable ends here. A flight is a label that is
opened at a site, advanced over each leg, and closed at its landing.
"""

import math

import numpy as np

from maps.compiler import inline
from planner.search.battery import charged_wh, charging_s
from planner.search.bookings import PAD_CLEARING_S, pad_free_s, sky_free_s
from planner.search.leg_index import leg_between
from planner.search.problem import Problem
from planner.search.routes import Routes

FLOWN, LATE, OUT_OF_REACH = range(3)


@inline
def band_at(problem: Problem, time_s: float) -> int:
    """The band of a time, which is the last one from its start onwards."""
    band = 0
    while band + 2 < len(problem.band_edges_s) and time_s >= problem.band_edges_s[band + 1]:
        band += 1
    return band


@inline
def step(
    problem: Problem, aircraft: int, band: int, here: int, there: int, payload_kg: float
) -> tuple[float, float]:
    """Seconds and watt-hours from the ground at one node to the ground at another."""
    leg = problem.legs[aircraft, band, leg_between(problem.leg_index, here, there)]
    return leg["seconds"] + 0.0, leg["wh"] + leg["wh_per_kg"] * payload_kg


@inline
def replenishes(site: np.void) -> bool:
    return bool(site["charge_wh_per_s"] > 0 or site["swaps"])


@inline
def seconds_to_charge(site: np.void, drone: np.void, have_wh: float, need_wh: float) -> float:
    swap_s = site["swap_s"] if site["swaps"] else math.inf
    knee_wh = drone["battery_wh"] - drone["taper_wh"]
    return charging_s(site["charge_wh_per_s"], swap_s, knee_wh, have_wh, need_wh)


@inline
def battery_after_wh(site: np.void, drone: np.void, have_wh: float, ground_s: float) -> float:
    swap_s, full_wh = site["swap_s"] if site["swaps"] else math.inf, drone["battery_wh"]
    knee_wh = full_wh - drone["taper_wh"]
    return charged_wh(site["charge_wh_per_s"], swap_s, knee_wh, have_wh, ground_s, full_wh)


@inline
def takeoff_wh(problem: Problem, drone: np.void, label: np.void, takeoff_s: float) -> float:
    site, ground_s = problem.nodes[label["site"]], takeoff_s - label["landed_s"]
    return battery_after_wh(site, drone, label["landed_wh"], ground_s)


@inline
def open_flight(problem: Problem, drone: np.void, label: np.void, hold_s: float) -> None:
    """Start a flight from the label's site, landing time and charge, no sooner than `hold_s`."""
    site, takeoff_s = problem.nodes[label["site"]], label["landed_s"] + drone["turnaround_s"]
    if problem.terms.always_fills and replenishes(site):
        filling_s = seconds_to_charge(site, drone, label["landed_wh"], drone["battery_wh"])
        takeoff_s = max(takeoff_s, label["landed_s"] + filling_s)
    label["earliest_s"], label["latest_s"] = max(takeoff_s, hold_s), problem.band_edges_s[-1]
    label["band"] = band_at(problem, label["earliest_s"])
    label["seconds"], label["wh"], label["wait_wh_per_s"] = 0.0, 0.0, 0.0
    most_wh = drone["battery_wh"] if replenishes(site) else label["landed_wh"]
    label["range_wh"] = most_wh - drone["reserve_wh"]


@inline
def advance(
    problem: Problem, drone: np.void, label: np.void, here: int, there: int, payload_kg: float
) -> int:
    """Fly on to an order or a site, narrowing the window in which the flight can take off."""
    leg_s, leg_wh = step(problem, drone["aircraft"], label["band"], here, there, payload_kg)
    if leg_wh > label["range_wh"]:
        return OUT_OF_REACH
    label["wh"] += leg_wh
    label["range_wh"] -= leg_wh
    label["cost"] += leg_wh
    if not problem.terms.timed:
        return FLOWN

    seconds, latest_s = label["seconds"] + leg_s, label["latest_s"]
    site, need_wh = problem.nodes[label["site"]], label["wh"] + drone["reserve_wh"]
    takeoff_s = label["landed_s"] + seconds_to_charge(site, drone, label["landed_wh"], need_wh)
    if there < problem.sites:
        latest_s = min(latest_s, problem.terms.home_by_s - seconds)
    else:
        order = problem.nodes[there]
        latest_s = min(latest_s, order["due_s"] - seconds)
        if problem.terms.waits_at_stops:
            seconds = max(seconds, order["not_before_s"] - latest_s)
            takeoff_s = max(takeoff_s, min(latest_s, order["not_before_s"] - seconds))
        else:
            takeoff_s = max(takeoff_s, order["not_before_s"] - seconds)
        if order["most_aboard_s"]:
            if seconds > order["most_aboard_s"]:
                return LATE
            latest_s = min(latest_s, label["loaded_s"] + order["most_aboard_s"] - seconds)
        waited_s = label["earliest_s"] + seconds - order["not_before_s"]
        label["cost"] += order["wait_wh_per_s"] * waited_s
        label["wait_wh_per_s"] += order["wait_wh_per_s"]
    label["seconds"], label["latest_s"] = seconds, latest_s
    _hold_until(label, takeoff_s)
    return FLOWN if label["earliest_s"] <= latest_s else LATE


@inline
def _hold_until(label: np.void, takeoff_s: float) -> None:
    if takeoff_s > label["earliest_s"]:
        label["cost"] += label["wait_wh_per_s"] * (takeoff_s - label["earliest_s"])
        label["earliest_s"] = takeoff_s


@inline
def appraise(problem: Problem, drone: np.void, label: np.void) -> None:
    """Set the two figures by which labels at one stop are compared, beside cost and time."""
    label["refilled_s"] = 0.0
    if problem.terms.timed:
        unused_wh = takeoff_wh(problem, drone, label, label["latest_s"]) - label["wh"]
        label["range_wh"] = min(label["range_wh"], unused_wh - drone["reserve_wh"] + 1e-9)
        left_wh = takeoff_wh(problem, drone, label, label["earliest_s"]) - label["wh"]
        filling_s = seconds_to_charge(
            problem.nodes[label["site"]], drone, left_wh, drone["battery_wh"]
        )
        label["refilled_s"] = label["earliest_s"] + label["seconds"] + filling_s


@inline
def fix_takeoff(problem: Problem, routes: Routes, d: int, label: np.void, site: int) -> int:
    """Choose the take-off of a flight that has been advanced to its landing site."""
    drone, comfortable_s = problem.drones[d], problem.terms.comfortable_slack_s
    if not routes.busy.shape[1]:
        return FLOWN
    origin = problem.nodes[label["site"]]
    if label["site"] == drone["home"] != site and replenishes(origin):
        # Pads away from home are scarce: what is charged here need not be charged there.
        knee_wh = drone["battery_wh"] - drone["taper_wh"]
        filled_s = label["landed_s"] + seconds_to_charge(origin, drone, label["landed_wh"], knee_wh)
        _hold_until(label, min(filled_s, label["latest_s"] - comfortable_s))
    stay_s = label["seconds"] + drone["turnaround_s"] + PAD_CLEARING_S
    while label["earliest_s"] <= label["latest_s"]:
        takeoff_s = pad_free_s(problem, routes, d, site, label["earliest_s"], stay_s)
        takeoff_s = sky_free_s(
            problem, routes, min(takeoff_s, label["latest_s"] + 1), label["seconds"]
        )
        if takeoff_s == label["earliest_s"]:
            short_s = max(0.0, takeoff_s + comfortable_s - label["latest_s"])
            label["cost"] += problem.terms.tight_wh_per_s * short_s
            return FLOWN
        _hold_until(label, takeoff_s)
    return LATE


@inline
def land(problem: Problem, drone: np.void, label: np.void, site: int) -> None:
    """Close a flight, leaving the label on the ground at `site`."""
    takeoff_s = label["earliest_s"]
    label["landed_wh"] = takeoff_wh(problem, drone, label, takeoff_s) - label["wh"]
    label["landed_s"], label["site"] = takeoff_s + label["seconds"], site
    label["loaded_s"] = min(label["loaded_s"], takeoff_s)
