"""Scenario files: a simulated day's faults, and what is expected to come of them.

A safety count that a file does not mention is expected to be zero.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator

from app import options
from app.demo import town
from app.simulation_report import COUNTS
from fleet.errors import InputError, suggest
from fleet.sim.scenario import Run, TimedFault
from fleet.toml_tables import Count, Fraction, Name, NonNegative, Number, Table, read_table
from fleet.view import OrderState
from planner.operation import Operation

EXAMPLES = Path(__file__).parent / "demo" / "scenarios"
FIGURES = (*COUNTS, "replans", "min_landing_charge", "simulated_s")
ZERO_UNLESS_SAID = (
    "orders_unaccounted",
    "aircraft_lost",
    "off_pad_landings",
    "zone_incursions",
    "separation_losses",
    "breakdowns",
)


class Bounds(Table):
    at_least: Number = -math.inf
    at_most: Number = math.inf

    @model_validator(mode="before")
    @classmethod
    def _exactly(cls, bounds: object) -> object:
        return bounds if isinstance(bounds, dict) else {"at_least": bounds, "at_most": bounds}

    @model_validator(mode="after")
    def _can_be_met(self) -> "Bounds":
        if not self.model_fields_set or self.at_least > self.at_most:
            raise ValueError("write a number, or bounds like { at_least = 1, at_most = 3 }")
        return self

    def miss(self, what: str, value: float) -> Iterator[str]:
        if not self.at_least <= value <= self.at_most:
            side = "at least " if value < self.at_least else "at most "
            side = "" if self.at_least == self.at_most else side
            nearest = min(max(value, self.at_least), self.at_most)
            yield f"{what}: expected {side}{nearest:g}, got {value:g}"


class EventTable(Table):
    says: Name  # words that it contains, in any case
    drone: Name | None = None
    times: Bounds = Bounds(at_least=1)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _iso(moment: object) -> object:
    return moment.isoformat() if isinstance(moment, date) else moment


class ScenarioFile(Table):
    site: Name | None = None
    at: Annotated[Name, BeforeValidator(_iso)] | None = None
    seed: Annotated[Count, Field(ge=0)] = 0
    hours: NonNegative | None = None
    link_loss: Fraction = 0.0
    faults: list[Name] = Field(default_factory=list)
    expect: dict[str, Bounds] = Field(default_factory=dict)
    expect_orders: dict[str, OrderState] = Field(default_factory=dict)
    expect_events: list[EventTable] = Field(default_factory=list)

    @field_validator("expect", mode="before")
    @classmethod
    def _only_known_figures(cls, expect: object) -> object:
        for name in expect if isinstance(expect, dict) else ():
            if name not in FIGURES:
                raise ValueError(f"unknown figure {name!r}; {suggest(name, FIGURES)}")
        return expect

    def unmet(self, day: Run, figures: Mapping[str, Any]) -> Iterator[str]:
        """A sentence for each expectation that a run falls short of."""
        nothing = Bounds(at_least=0, at_most=0)
        for name, bounds in (dict.fromkeys(ZERO_UNLESS_SAID, nothing) | self.expect).items():
            yield from bounds.miss(name, figures[name])
        states = {entry.order.id: entry.state for entry in day.orders}
        for name, state in self.expect_orders.items():
            if states[name] is not state:
                yield f"order {name}: expected {state.value}, got {states[name].value}"
        for each in self.expect_events:
            texts = [event.text for event in day.events if each.drone in (None, event.drone)]
            times = sum(_plain(each.says) in _plain(text) for text in texts)
            whose = f" of {each.drone}" if each.drone else ""
            yield from each.times.miss(f"events{whose} that say {each.says!r}", times)


class Script:
    """A scenario file and the site that it is flown at. With no file, a day with no faults."""

    def __init__(self, path: Path | None, site: Path | None) -> None:
        if path is None and site is None:
            raise InputError("give a site file, or a --scenario")
        self.path = path and _found(path)
        missing = {"says": "give words from the event's text"}
        self.file = read_table(self.path, ScenarioFile, missing) if self.path else ScenarioFile()
        if site is None and self.path and self.file.site:
            site = self.path.parent / self.file.site
        self._in_demo_town = site is None
        self.site = site or town.site_path()

    def start_s(self, operation: Operation) -> float:
        if self.file.at is None and self._in_demo_town:
            return town.START.timestamp()
        with self._blamed("--at", "at"):
            return options.moment_s(self.file.at, operation.timezone)

    def faults(self, drones: Collection[str]) -> list[TimedFault]:
        with self._blamed("--fault", "faults:"):
            return [options.timed_fault(text, drones) for text in self.file.faults]

    def check_names(self, drones: Collection[str], orders: Collection[str]) -> None:
        """Before the day is flown, since that can take minutes."""
        events = self.file.expect_events
        named = [("expect_orders", "order", name, orders) for name in self.file.expect_orders]
        named += [("expect_events", "drone", each.drone, drones) for each in events if each.drone]
        for place, kind, name, known in named:
            if name not in known:
                remedy = suggest(name, known)
                raise InputError(f"{self.path}: {place}: unknown {kind} {name!r}; {remedy}")

    @contextmanager
    def _blamed(self, option: str, key: str) -> Iterator[None]:
        """A key is written like the option that it stands for, so only the place differs."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {key}{str(error).removeprefix(option)}") from None


def _found(path: Path) -> Path:
    """The file, or else the example of that name."""
    if path.suffix or len(path.parts) > 1 or path.is_file():
        return path
    examples = sorted(each.stem for each in EXAMPLES.glob("*.toml"))
    if path.name not in examples:
        remedy = suggest(path.name, examples)
        raise InputError(f"--scenario {path}: no such file or example; {remedy}")
    return EXAMPLES / f"{path.name}.toml"
