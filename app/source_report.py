"""What a result rests on: its sources and their ages, what was assumed, and the rows left out."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich.console import Console

from app.tables import print_notes, print_rows, printable
from maps.sources import SourceStatus, duration

if TYPE_CHECKING:
    from fleet.site_file import LoadedSite


def inputs_json(site: LoadedSite, now_s: float) -> dict[str, Any]:
    return {
        "rejected": [asdict(row) for row in site.rejected],
        "sources": [source_json(source, now_s) for source in site.sources],
        "notes": site.notes,
    }


def source_json(source: SourceStatus, now_s: float) -> dict[str, Any]:
    return {
        "kind": source.kind,
        "name": source.name,
        "age_s": round(source.age_s(now_s)),
        "trouble": source.trouble,
    }


def print_inputs(console: Console, site: LoadedSite, now_s: float) -> None:
    rows = [(source.kind, source.name, freshness(source, now_s)) for source in site.sources]
    print_rows(console, ("Source", "From", "Age"), rows)
    print_notes(console, site.notes)


def freshness(source: SourceStatus, now_s: float) -> str:
    if source.trouble:
        return f"last good copy, {duration(source.age_s(now_s))} old"
    if source.saved_s is not None:
        return f"saved {duration(max(now_s - source.saved_s, 0))} ago"
    return f"confirmed {duration(source.age_s(now_s))} ago"


def troubles(sources: Iterable[SourceStatus], now_s: float) -> list[str]:
    return [f"{s.trouble}; using the {freshness(s, now_s)}" for s in sources if s.trouble]


def warn_about(site: LoadedSite, now_s: float) -> None:
    warn([*troubles(site.sources, now_s), *site.rejected])


def warn(faults: Iterable[object]) -> None:
    for fault in faults:
        print(f"roost: {printable(str(fault))}", file=sys.stderr)
