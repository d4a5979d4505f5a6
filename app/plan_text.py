"""A plan as an operator reads it: each drone's flights, then what is left and why."""

from itertools import groupby

from app.source_report import print_inputs
from app.tables import plain_console, print_reasons, table
from app.words import counted
from fleet.site_file import LoadedSite
from planner.flight import Flight, Plan
from planner.operation import Operation


def print_plan(site: LoadedSite, plan: Plan, now_s: float) -> None:
    console, operation = plain_console(), site.operation
    console.print(
        f"{operation.name}, {operation.clock(plan.start_s, '%a %d %b %Y %H:%M %Z')}\n", style="bold"
    )
    if plan.flights:
        flights = table("Drone", "Time", "Route", ">km", ">kg", ">Battery")
        by_drone = sorted(
            plan.flights, key=lambda each: list(operation.drones).index(each.drone.id)
        )
        for drone, day in groupby(by_drone, key=lambda each: each.drone):
            for number, flight in enumerate(day):
                flights.add_row("" if number else drone.id, *_cells(operation, flight))
        console.print(flights, "")
    print_reasons(console, "Unserved", plan.unserved.items())
    print_inputs(console, site, now_s)

    served = sum(len(flight.deliveries) for flight in plan.flights)
    energy_kwh = sum(flight.track.energy_wh for flight in plan.flights) / 1000
    console.print(
        f"{served} of {counted(served + len(plan.unserved), 'order')} served in "
        f"{counted(len(plan.flights), 'flight')}, using {energy_kwh:.1f} kWh. Validated.",
        style="bold",
    )
    if site.rejected:
        console.print(f"Left out: {counted(len(site.rejected), 'bad order row')}.", style="bold")
    why_not = f" ({plan.model_why_not})" if plan.model_why_not else ""
    console.print(f"Route model: {plan.model_backend}, {plan.model_ms:.0f} ms{why_not}.")


def _cells(operation: Operation, flight: Flight) -> list[str]:
    assert flight.origin and flight.destination
    drops = [f"{order.id} {operation.clock(at_s)}" for order, at_s in flight.deliveries]
    battery_wh = flight.drone.aircraft.battery_wh
    return [
        f"{operation.clock(flight.start_s)}-{operation.clock(flight.end_s)}",
        " > ".join([flight.origin.site, *drops, flight.destination.site]),
        f"{flight.track.length_m / 1000:.1f}",
        f"{sum(order.weight_kg for order in flight.aboard):.1f}",
        f"{flight.battery_start_wh / battery_wh:.0%}>{flight.battery_end_wh / battery_wh:.0%}",
    ]
