"""What an answer does, in the words that follow a drone's name."""

from planner.answers import Answer
from planner.diversion import Way
from planner.flight import Flight


def action(way: Way, before: Flight, held: bool) -> str:
    flight, pad = way.flight, way.flight.destination
    due = {order.id for order, _ in before.deliveries}
    left = ", ".join(order.id for order in flight.carried_on if order.id in due)
    words = {
        Answer.CARRY_ON: f"{'resumes its way' if held else 'carries on'} to {pad}",
        Answer.REROUTE: f"takes another way to {pad}",
        Answer.DROP_STOPS: f"goes on to {pad}",
        Answer.CHARGE: f"stops to charge at {pad}",
        Answer.RETURN: f"returns to {pad}",
        Answer.DIVERT: f"diverts to {pad}",
        Answer.LAND: "lands where it is",
    }[way.answer if pad else Answer.LAND]
    if left:
        words += f" without delivering {left}"
    if way.manner:
        words += f", passing {way.manner}"
    return f"{words} (landing with {max(way.charge, 0):.0%})"
