"""Numbers and times as people and spreadsheets write them in a cell.

Each function gives the one value that a cell can mean, or raises `ValueError` with a phrase
that follows the cell in a message. Where a spelling has two readings, the rest of the file may
settle it (see `Notation`); nothing is guessed.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from dateutil import parser, tz

KG_PER_UNIT = {
    **dict.fromkeys(["kg", "kgs", "kilogram", "kilograms"], 1.0),
    **dict.fromkeys(["g", "gram", "grams"], 0.001),
    **dict.fromkeys(["lb", "lbs", "pound", "pounds"], 0.45359237),
    **dict.fromkeys(["oz", "ounce", "ounces"], 0.028349523125),
}
URGENT = {
    **dict.fromkeys(["urgent", "high", "express", "yes", "true"], True),
    **dict.fromkeys(["normal", "standard", "routine", "medium", "low", "no", "false"], False),
}

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,'\u2019 ])\d{3}((?P=mark)\d{3})*([.,]\d+)?")
_ANGLE = re.compile(
    r"(?P<deg>[+-]?[\d.,]+) ?(?:[°\u00ba] ?(?:(?P<min>[\d.,]+) ?['\u2019\u2032] ?"
    r"(?:(?P<sec>[\d.,]+) ?(?:[\"\u201d\u2033]|''))?)?)?"
)
_NUMERIC_DATE = re.compile(r"(?<![\d.:/-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b")
_DEFAULTS = (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))  # noqa: DTZ001
_YEARS = range(1971, 3000)  # databases write "none" as 1900, 1970 or 9999
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TIME_EXAMPLE = "write it like 2027-03-01 08:30"


class Numeral(str):
    """A cell that its file stores as a number, so that it has only one reading."""


@dataclass(frozen=True)
class Notation:
    """The habits of one file, as its unmistakable cells show them."""

    timezone: ZoneInfo
    decimal_mark: str
    day_first: bool | None  # None when no date settles it, or the dates disagree

    @classmethod
    def of(cls, zone: ZoneInfo, coordinates: Iterable[str], times: Iterable[str]) -> "Notation":
        # Coordinates always have decimals and never thousands.
        digits = "".join(coordinates)
        dates = [date for time in times if (date := _NUMERIC_DATE.search(time))]
        orders = {_day_comes_first(date) for date in dates} - {None}
        return cls(
            timezone=zone,
            decimal_mark="," if digits.count(",") > digits.count(".") else ".",
            day_first=orders.pop() if len(orders) == 1 else None,
        )


def tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).replace("\u2212", "-").split())


def narrow(cell: str) -> str:
    """For the full-width digits and letters that East Asian keyboards type."""
    return cell if cell.isascii() else cell.translate(_NARROW)


def name(cell: str) -> str:
    # Names are printed, and a terminal would obey an escape sequence.
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in cell):
        raise ValueError("holds control characters; remove them")
    return cell


def number(cell: str, notation: Notation, *, grams: bool = False) -> float:
    grouped = _GROUPED.fullmatch(cell)
    if grouped and not isinstance(cell, Numeral):
        mark = grouped["mark"]
        could_be_decimal = mark in ".," and sum(not c.isdigit() for c in cell.lstrip("+-")) == 1
        if not could_be_decimal or (grams and _is_thousands_of_grams(cell, mark, notation)):
            cell = cell.replace(mark, "")
        elif mark != notation.decimal_mark:
            raise ValueError(
                f"could be {cell.replace(mark, '')} or a decimal; "
                f"use {notation.decimal_mark!r} for decimals, as the coordinates do"
            )
    return _decimal(cell)


def _is_thousands_of_grams(cell: str, mark: str, notation: Notation) -> bool:
    """No parcel weighs 1.250 grams, and none 453,592."""
    leading = abs(int(cell.partition(mark)[0]))
    if leading < 10 or mark != notation.decimal_mark:
        return True
    if leading < 100:
        raise ValueError(f"could be {leading} g or {leading} kg; write whole grams, with no mark")
    return False


def weight_kg(cell: str, column_unit: str | None, notation: Notation) -> float:
    """A unit in the cell overrides the column's."""
    amount, cell_unit = cell, None
    if (match := re.fullmatch(r"(.*\d) ?([a-z]+)\.?", cell.lower())) and match[2] in KG_PER_UNIT:
        amount, cell_unit = match.groups()
    unit = cell_unit or column_unit
    if unit is None or unit not in KG_PER_UNIT:
        raise ValueError("has no unit; name the column weight_kg, weight_g or weight_lb")
    scale = KG_PER_UNIT[unit]
    weight = number(amount, notation, grams=scale == KG_PER_UNIT["g"]) * scale
    if weight <= 0:
        raise ValueError("must be above zero")
    return round(weight, 9)


def degrees(cell: str, hemispheres: str) -> float:
    """Decimal degrees, or degrees, minutes and seconds. `hemispheres` is "NS" or "EW"."""
    bare = cell.upper().strip("NSEW ")
    angle = _ANGLE.fullmatch(bare)
    if angle is None:
        return _decimal(cell)
    letter = cell.upper().replace(bare, "").strip()
    if letter not in ("", *hemispheres):
        raise ValueError(f"should be {' or '.join(hemispheres)}; are lat and lon swapped?")
    minutes, seconds = (_decimal(angle[part] or "0") for part in ("min", "sec"))
    if max(minutes, seconds) >= 60 or (bare.startswith("-") and letter == hemispheres[0]):
        raise ValueError("is not an angle; write decimal degrees, like 47.3575")
    size = abs(_decimal(angle["deg"])) + minutes / 60 + seconds / 3600
    return -size if bare.startswith("-") or letter == hemispheres[1] else size


def urgent(cell: str) -> bool:
    if (word := cell.lower().rstrip(".!")) not in URGENT:
        raise ValueError("is not a priority; write normal or urgent")
    return URGENT[word]


@lru_cache(maxsize=4096)  # dateutil is slow, and a day has few distinct times
def time_s(cell: str, notation: Notation, *, deadline: bool = False) -> float:
    """A date alone is the start of that day, or for a `deadline` its end."""
    if re.fullmatch(r"[\d.,]+", cell) and not _NUMERIC_DATE.fullmatch(cell):
        raise ValueError(f"is a number, not a date and time; {_TIME_EXAMPLE}")
    text = _NUMERIC_DATE.sub(lambda date: _iso_date(date, notation), cell)
    # dateutil reads "UTC+1" the POSIX way, as an hour behind.
    text = re.sub(r"(UTC|GMT) ?(?=[+-])", "", text, flags=re.IGNORECASE)
    # dateutil fills gaps from a default, so a part is missing if two defaults disagree on it.
    moment, other = (_parse(text, default, notation.timezone) for default in _DEFAULTS)
    if moment.date() != other.date():
        raise ValueError(f"lacks a full date; {_TIME_EXAMPLE}")
    if moment.year not in _YEARS:
        raise ValueError("is not a real date; leave it empty for no limit")
    if deadline and moment.hour != other.hour:
        moment += timedelta(days=1)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=notation.timezone)
        if not tz.datetime_exists(moment) or tz.datetime_ambiguous(moment):
            raise ValueError("falls in a change of the clocks; add its UTC offset, like +01:00")
    return moment.timestamp()


def _parse(text: str, default: datetime, zone: ZoneInfo) -> datetime:
    def named_zone(label: str | None, offset_s: int | None) -> tzinfo | None:
        if offset_s is not None:
            return timezone(timedelta(seconds=offset_s))
        if label is None:
            return None
        # Abbreviations are not unique worldwide, so only the site's own are known.
        seasons = [datetime(2025, month, 1, tzinfo=zone) for month in (1, 7)]
        offsets = {season.tzname(): season.utcoffset() or timedelta() for season in seasons}
        return timezone(offsets[label])

    try:
        return parser.parse(text, default=default, tzinfos=named_zone)
    except KeyError as error:
        raise ValueError(f"has the unknown zone {error}; give an offset, like +01:00") from None
    except (ValueError, OverflowError):
        raise ValueError(f"is not a date and time; {_TIME_EXAMPLE}") from None


def _day_comes_first(date: re.Match[str]) -> bool | None:
    first, second = int(date[1]), int(date[3])
    if date[2] == "." or first > 12:  # nobody writes month.day.year
        return True
    return False if second > 12 else None


def _iso_date(date: re.Match[str], notation: Notation) -> str:
    first, _, second, year = date.groups()
    day_first = _day_comes_first(date)
    if day_first is None:
        day_first = notation.day_first
    if day_first is None and int(first) != int(second):
        raise ValueError(f"could be day first or month first; {_TIME_EXAMPLE}")
    day, month = (first, second) if day_first else (second, first)
    return f"{year if len(year) == 4 else '20' + year}-{month:0>2}-{day:0>2}"


def _decimal(cell: str) -> float:
    text = cell.replace(",", ".")
    if not _DECIMAL.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError("is not a number; write it like 1.35")
    return float(text)
