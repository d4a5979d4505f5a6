"""How each thing looks, the same in every pane. Every state has a symbol as well as a colour."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from app.console.spans import Line, Span, joined
from fleet.plan_view import SortieState
from fleet.view import DroneView, OrderState, Phase, Severity

WHITE = "#e6edf3"
GREY = "#8b98a5"
DIM = "#66707b"
RULE = "#3d444d"
BLUE = "#6cb6ff"
CYAN = "#56d4dd"
GREEN = "#6bd47e"
AMBER = "#f0b849"
RED = "#ff7b72"
VIOLET = "#d2a8ff"
PAPER = "#0d1117"
SURFACE = "#161b22"
PANEL = "#21262d"
SELECTED = "#1f3f63"
FADED = f"not bold italic {DIM}"

LINK_STALE_S = 5.0
RESTING = frozenset({Phase.PARKED, Phase.CHARGING})
AIRBORNE = frozenset({Phase.FLYING, Phase.HOLDING, Phase.DIVERTING, Phase.FAILSAFE})


class Mark(NamedTuple):
    symbol: str
    colour: str

    def before(self, words: str) -> Span:
        return Span(f"{self.symbol} {words}", self.colour)


SITES = {"hub": Mark("H", VIOLET), "charger": Mark("C", VIOLET), "alternate": Mark("A", VIOLET)}
ORDERS = {
    OrderState.WAITING: Mark("○", WHITE),
    OrderState.PLANNED: Mark("●", BLUE),
    OrderState.ABOARD: Mark("◆", CYAN),
    OrderState.DELIVERED: Mark("✓", GREEN),
    OrderState.DOUBTFUL: Mark("?", AMBER),
    OrderState.UNSERVED: Mark("✗", RED),
    OrderState.CANCELLED: Mark("-", GREY),
    OrderState.RECOVERED: Mark("«", GREY),
    OrderState.LOST: Mark("X", RED),
}
SORTIES = {
    SortieState.PLANNED: Mark("○", AMBER),
    SortieState.APPROVED: Mark("●", BLUE),
    SortieState.FLYING: Mark("▲", CYAN),
    SortieState.FLOWN: Mark("✓", GREY),
}
SEVERITIES = {
    Severity.INFO: Mark(" ", WHITE),
    Severity.WARNING: Mark("!", AMBER),
    Severity.ALARM: Mark("‼", RED),
}
PHASES = {  # with no symbol, a drone is an arrow along its heading
    Phase.PARKED: Mark("■", GREY),
    Phase.CHARGING: Mark("+", GREEN),
    Phase.LAUNCHING: Mark("▲", CYAN),
    Phase.FLYING: Mark("", CYAN),
    Phase.HOLDING: Mark("‖", AMBER),
    Phase.DIVERTING: Mark("", AMBER),
    Phase.FAILSAFE: Mark("", RED),
    Phase.GROUNDED: Mark("▼", RED),
}
NO_LINK = Mark("?", AMBER)
_KEY_NAMES = {
    "colon": ":",
    "down": "↓",
    "equals_sign": "=",
    "escape": "esc",
    "left": "←",
    "left_curly_bracket": "{",
    "left_square_bracket": "[",
    "minus": "-",
    "plus": "+",
    "question_mark": "?",
    "right": "→",
    "right_curly_bracket": "}",
    "right_square_bracket": "]",
    "slash": "/",
    "up": "↑",
}


def is_silent(drone: DroneView) -> bool:
    return drone.link_age_s is None or drone.link_age_s > LINK_STALE_S


def drone_mark(drone: DroneView) -> Mark:
    if is_silent(drone):
        return NO_LINK
    symbol, colour = PHASES[drone.phase]
    colour = AMBER if drone_state(drone) in ("faulty", "excluded") else colour
    return Mark(symbol or arrow(drone.heading_deg), colour)


def drone_state(drone: DroneView) -> str:
    """Its phase, unless something matters more."""
    if is_silent(drone):
        return "no link"
    if drone.defect and drone.phase is Phase.FLYING:
        return "faulty"
    return "excluded" if drone.excluded and drone.phase in RESTING else drone.phase.value


def arrow(towards_deg: float) -> str:
    return "↑↗→↘↓↙←↖"[round(towards_deg / 45) % 8]


def inverse(colour: str) -> str:
    return f"bold {PAPER} on {colour}"


def badge(words: str, colour: str, key: str = "") -> Span:
    return Span(f" {words} ", inverse(colour), key)


def gauge(share: float, cells: int) -> str:
    return ("▰" * round(min(max(share, 0), 1) * cells)).ljust(cells, "▱")


def key_name(key: str) -> str:
    return _KEY_NAMES.get(key, key)


def key_hint(key: str, words: str, *, enabled: bool = True) -> Line:
    inks = (f"bold {CYAN}", "") if enabled else (FADED, FADED)
    return [Span(key_name(key), inks[0], key), Span(f" {words}", inks[1], key)]


def keys(meanings: Mapping[str, str]) -> Line:
    return joined((key_hint(key, words) for key, words in meanings.items()), "   ")


def summary(subject: str, facts: Iterable[str]) -> Line:
    return [Span(subject, "bold"), Span("  " + " · ".join(filter(None, facts)))]
