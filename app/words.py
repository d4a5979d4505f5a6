"""Counts and shares, as commands, reports and the console all write them."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"
