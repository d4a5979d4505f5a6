"""What the console and `roost ctl` both say of dispatch."""

NO_VALUES = "This station has no learned values. See roost train --model values."
NO_EDGES = "No drone could take it in the last plan."


def verdict(chosen: str | None, urgent: bool, learned: bool) -> list[str]:
    lines = ["weight = value - cost + ends - leaves, and waiting weighs 0."]
    if learned:
        lines.append("A drone is worth ends with the order, and leaves without it.")
    else:
        lines.append("No values are learned, so only the cost tells the drones apart.")
    if urgent:
        lines.append("It is urgent, so it goes first whatever its weight.")
    lines.append(
        f"{chosen} has it, in the best plan for all the orders." if chosen else "It waits."
    )
    return lines
