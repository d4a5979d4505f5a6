"""How commands print: tables in which ids and names are only ever text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

PIPED_WIDTH = 120
NOTES = 12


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


def printable(text: str) -> str:
    """Text from a file or a feed, with nothing in it that a terminal would obey or refuse."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)


def say(console: Console, text: str, style: str | None = None) -> None:
    console.print(printable(text), style=style)


def print_rows(console: Console, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, if it has any rows."""
    listing = table(*headings)
    for row in rows:
        listing.add_row(*(printable(str(cell)) for cell in row))
    if listing.rows:
        console.print(listing, "")


def print_notes(console: Console, notes: Sequence[str]) -> None:
    more = [f"and {len(notes) - NOTES} more, which --json lists"] if len(notes) > NOTES else []
    print_rows(console, ["Notes"], ([note] for note in [*notes[:NOTES], *more]))


def print_reasons(console: Console, heading: str, reasons: Iterable[tuple[str, str]]) -> None:
    """List orders under their reasons, if there are any."""
    orders = defaultdict(list)
    for order_id, reason in reasons:
        orders[reason].append(order_id)
    if orders:
        listing = table(heading, "Reason")
        listing.columns[0].max_width = 36
        for reason in sorted(orders):
            listing.add_row(printable(", ".join(orders[reason])), printable(reason))
        console.print(listing, "")
