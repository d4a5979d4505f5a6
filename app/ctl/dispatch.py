"""The twins that show why dispatch chooses as it does."""

from typing import Annotated, Any

import typer

from app.ctl.twin import Answer, Line, clock, table, twin
from app.dispatch_words import NO_EDGES, NO_VALUES, verdict


@twin("explain")
def explain(line: Line, order: Annotated[str, typer.Argument(metavar="ORDER")]) -> Answer:
    """Why an order has its drone, or waits. Lists the terms for each drone that could take it."""
    found, at = line.ask("GET", "/explain", order=order), clock(line)

    def row(edge: dict[str, Any]) -> tuple[object, ...]:
        terms = (f"{edge[term]:.3f}" for term in ("value", "cost", "ends", "leaves", "weight"))
        drone = edge["drone"] + " *" * edge["chosen"]
        return drone, at(edge["takeoff_s"]), f"{edge['cost_wh']:.0f}", *terms

    edges = found["edges"]
    rows = table("drone takeoff wh value cost ends leaves weight", map(row, edges), NO_EDGES)
    chosen = next((edge["drone"] for edge in edges if edge["chosen"]), None)
    notes = verdict(chosen, found["urgent"], found["learned"]) if edges else []
    return found, "\n".join([rows, *notes])


@twin("values")
def values(
    line: Line,
    charge: Annotated[float, typer.Option(min=0, max=100, metavar="PERCENT")] = 100,
) -> Answer:
    """What a drone is now worth in each hexagon. The best come first."""
    found = line.ask("GET", "/values", charge=charge / 100)
    rows = (
        (each["cell"], *(f"{metres:.0f}" for metres in each["position"]), f"{each['worth']:.2f}")
        for each in sorted(found["hexagons"], key=lambda each: -each["worth"])
    )
    return found, table("cell east_m north_m worth", rows, NO_VALUES)
