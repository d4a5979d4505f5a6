"""How commands print: tables in which ids and names are only ever text."""

from collections import defaultdict
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

PIPED_WIDTH = 120


def plain_console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    return console


def table(*headings: str) -> Table:
    """A heading that starts with `>` is for a column of numbers."""
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        numeric = heading.startswith(">")
        result.add_column(
            heading.lstrip(">"), justify="right" if numeric else "left", overflow="fold"
        )
    return result


def print_reasons(console: Console, heading: str, reasons: Iterable[tuple[str, str]]) -> None:
    """List orders under their reasons, if there are any."""
    orders = defaultdict(list)
    for order_id, reason in reasons:
        orders[reason].append(order_id)
    if orders:
        listing = table(heading, "Reason")
        listing.columns[0].max_width = 36
        for reason in sorted(orders):
            listing.add_row(", ".join(orders[reason]), reason)
        console.print(listing, "")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
