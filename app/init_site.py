"""`roost init`: a commented site file from a few answers.

Zones, terrain and wind have no default, since "none" must be somebody's decision. No file is
ever overwritten.
"""

import json
import os
import shlex
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path
from string import Template

import typer

from app import options
from app.words import counted
from fleet.errors import InputError
from fleet.source_schema import OPEN_METEO
from maps.feeds import is_url
from maps.projection import Projection

PAD_SPACING_M = 50.0
MAX_DRONES = 254
STARTER_ORDERS = "orders.csv"
STARTER_PARCELS = ((-600, 800, 0.5), (900, 500, 1.2), (200, -1000, 2.0))  # east m, north m, kg

Answer = str | list[str]


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    check: Callable[[str], object]
    default: str | None = None
    several: bool = False


def init_site(place: Path, given: Mapping[str, Answer | None]) -> None:
    path = place if place.suffix == ".toml" else place / "roost.toml"
    if os.path.lexists(path):
        raise InputError(f"{path} exists already; edit it, or give another folder")
    folder = path.parent
    answers = _answers(_questions(folder), given)
    hub = Projection(*options.lat_lon("--hub", answers["hub"][0]))
    files = {path: _site_text(path, answers, hub)}
    if answers["orders"] == ["example"]:
        if os.path.lexists(starter := folder / STARTER_ORDERS):
            raise InputError(f"{starter} exists already; to use it, give --orders {starter}")
        files[starter] = _starter_orders(hub)
    for target, text in files.items():
        _create(target, text)
        print(f"Wrote {target}")
    _try_out(path)


def _questions(folder: Path) -> list[Question]:
    orders = str(folder / STARTER_ORDERS) if (folder / STARTER_ORDERS).is_file() else "example"
    return [
        Question("name", "Name of the operation", str, folder.resolve().name or "Roost"),
        Question("timezone", "Time zone, like Europe/Zurich", options.time_zone),
        Question("hub", "Where the hub is, as LAT,LON", partial(options.lat_lon, "--hub")),
        Question("drones", "How many drones", _drone_count, "2"),
        Question(
            "orders", "Orders: a file, a URL, or example", _source("orders", "example"), orders
        ),
        Question("zones", "Zones: a file, a URL, or none", _source("zones", "none"), several=True),
        Question(
            "terrain", "Terrain: a file, a URL, or flat", _source("terrain", "flat"), several=True
        ),
        Question("wind", "Wind: open-meteo, a file, a URL, or M/S@DEGREES like 4@250", _check_wind),
    ]


def _answers(questions: list[Question], given: Mapping[str, Answer | None]) -> dict[str, list[str]]:
    answers, open_questions = {}, []
    for question in questions:
        if answer := given[question.key]:
            answers[question.key] = [answer] if isinstance(answer, str) else answer
            for each in answers[question.key]:
                question.check(each)
        else:
            open_questions.append(question)
    if sys.stdin.isatty():
        return answers | {question.key: _ask(question) for question in open_questions}
    if needed := [f"--{q.key} ({q.text})" for q in open_questions if q.default is None]:
        raise InputError(f"there is no terminal to ask in, so give {'; '.join(needed)}")
    return answers | {q.key: [q.default] for q in open_questions if q.default}


def _ask(question: Question) -> list[str]:
    answers: list[str] = []
    while not answers or (question.several and answers[-1] not in ("none", "flat")):
        if answers:
            answer = typer.prompt("  Another, or Enter to go on", "", show_default=False)
        else:
            answer = typer.prompt(question.text, question.default)
        if not (answer := answer.strip().strip("'\"")) and answers:
            break
        try:
            question.check(answer)
            answers.append(answer)
        except InputError as error:
            print(f"  {str(error).removeprefix(f'--{question.key}: ')}")
    return answers


def _drone_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= float(text) <= MAX_DRONES):
        raise InputError(f"--drones: give a number from 1 to {MAX_DRONES}")
    return int(text)


def _source(key: str, word: str) -> Callable[[str], None]:
    def check(text: str) -> None:
        if not (text == word or is_url(text) or Path(text).expanduser().is_file()):
            raise InputError(f"--{key}: there is no file {text!r}; give a file, a URL or {word}")

    return check


def _constant_wind(text: str) -> tuple[float, float] | None:
    try:
        speed_ms, from_deg = map(float, text.split("@"))
    except ValueError:
        return None
    if not (0 <= speed_ms < 100 and 0 <= from_deg <= 360):
        raise InputError("--wind: give metres a second, then where it blows from: 4@250")
    return speed_ms, from_deg


def _check_wind(text: str) -> None:
    if not (text == OPEN_METEO or _constant_wind(text)):
        _source("wind", "a constant like 4@250")(text)


def _site_text(path: Path, answers: Mapping[str, list[str]], hub: Projection) -> str:
    def located(text: str) -> str:
        if is_url(text) or text == OPEN_METEO:
            return text
        file, folder = Path(text).expanduser().absolute(), path.parent.resolve()
        file = file.parent.resolve() / file.name
        return str(file.relative_to(folder) if file.is_relative_to(folder) else file)

    (orders,), (wind,) = answers["orders"], answers["wind"]
    values = {
        "name": answers["name"][0],
        "timezone": answers["timezone"][0],
        "orders": STARTER_ORDERS if orders == "example" else located(orders),
        "zones": [located(each) for each in answers["zones"] if each != "none"],
        "terrain": [located(each) for each in answers["terrain"] if each != "flat"] or "flat",
        "wind": located(wind),
        "file": path.name,
    }
    toml = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    if constant := _constant_wind(wind):
        toml["wind"] = f"{{ speed_ms = {constant[0]:g}, from_deg = {constant[1]:g} }}"
    numbers = range(_drone_count(answers["drones"][0]))
    toml["pads"] = "".join(f"  [{_position(hub, n * PAD_SPACING_M, 0, ', ')}],\n" for n in numbers)
    toml["drones"] = "".join(
        f'[[drones]]\nid = "d{n + 1}"\naircraft = "courier"\nsysid = {n + 1}\n'
        f'site = "hub"\npad = {n}\n\n'
        for n in numbers
    )
    template = resources.files("app").joinpath("init_template.toml").read_text("utf-8")
    return Template(template).substitute(toml)


def _position(hub: Projection, east_m: float, north_m: float, separator: str) -> str:
    return separator.join(f"{degrees:.6f}" for degrees in hub.to_lat_lon((east_m, north_m)))


def _starter_orders(hub: Projection) -> str:
    rows = [
        f"example{number},{_position(hub, east_m, north_m, ',')},{weight_kg},,,normal\n"
        for number, (east_m, north_m, weight_kg) in enumerate(STARTER_PARCELS, start=1)
    ]
    return "".join(["id,lat,lon,weight_kg,ready,due,priority\n", *rows])


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give another folder") from error


def _try_out(path: Path) -> None:
    from fleet.site_file import load_site

    try:
        site = load_site(path, time.time())
    except InputError as error:
        raise InputError(f"the site file is written, but does not load yet: {error}") from error
    print(
        f"It loads, with {counted(len(site.orders), 'order')}. The aircraft and the pads are "
        f"examples, so edit them.\nNext: roost plan {shlex.quote(str(path))}"
    )
