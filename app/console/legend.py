"""How each thing looks and reads, the same in every pane.

Every state has a symbol or a word as well as a colour. Names from files go through `plain`,
and are only ever put in `Text`, so they are never read as markup or as escape sequences.
"""

from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from rich.text import Text

from fleet.view import DroneView, OrderState, Phase, Severity

WHITE = "#e6edf3"
GREY = "#8b98a5"
BLUE = "#6cb6ff"
CYAN = "#56d4dd"
GREEN = "#6bd47e"
AMBER = "#f0b849"
RED = "#ff7b72"
VIOLET = "#d2a8ff"

LINK_STALE_S = 5.0
AIRBORNE = frozenset({Phase.FLYING, Phase.DIVERTING, Phase.FAILSAFE})


class Mark(NamedTuple):
    symbol: str
    colour: str

    def before(self, words: str) -> Text:
        return Text(f"{self.symbol} {plain(words)}", self.colour)


SITES = {"hub": Mark("H", VIOLET), "charger": Mark("C", VIOLET), "alternate": Mark("A", VIOLET)}
ORDERS = {
    OrderState.WAITING: Mark("○", WHITE),
    OrderState.PLANNED: Mark("●", BLUE),
    OrderState.ABOARD: Mark("◆", CYAN),
    OrderState.DELIVERED: Mark("✓", GREEN),
    OrderState.DOUBTFUL: Mark("?", AMBER),
    OrderState.UNSERVED: Mark("✗", RED),
    OrderState.CANCELLED: Mark("-", GREY),
}
SEVERITIES = {
    Severity.INFO: Mark(" ", WHITE),
    Severity.WARNING: Mark("!", AMBER),
    Severity.ALARM: Mark("‼", RED),
}
_PHASES = {
    Phase.PARKED: Mark("■", GREY),
    Phase.CHARGING: Mark("+", GREEN),
    Phase.LAUNCHING: Mark("▲", CYAN),
    Phase.FLYING: Mark("", CYAN),
    Phase.HOLDING: Mark("", AMBER),
    Phase.DIVERTING: Mark("", AMBER),
    Phase.FAILSAFE: Mark("", RED),
    Phase.GROUNDED: Mark("▼", RED),
}


def is_silent(drone: DroneView) -> bool:
    return drone.link_age_s is None or drone.link_age_s > LINK_STALE_S


def drone_mark(drone: DroneView) -> Mark:
    if is_silent(drone):
        return Mark("?", AMBER)
    mark = _PHASES[drone.phase]
    return Mark(arrow(drone.heading_deg), mark.colour) if drone.phase in AIRBORNE else mark


def arrow(towards_deg: float) -> str:
    return "↑↗→↘↓↙←↖"[round(towards_deg / 45) % 8]


def clock(time_s: float, zone: ZoneInfo, *, seconds: bool = False) -> str:
    return datetime.fromtimestamp(time_s, zone).strftime("%H:%M:%S" if seconds else "%H:%M")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def summary(subject: str, facts: list[str]) -> Text:
    return Text.assemble((plain(subject), "bold"), "  ", plain(" · ".join(facts)))


def plain(words: str) -> str:
    return "".join(character if character.isprintable() else " " for character in words)
