"""The rows of an XLSX workbook: those of its one visible sheet that is a table of orders.

A formula counts as the value that was saved with it. Links to other files are not followed.
"""

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import tee
from typing import Any

from openpyxl import load_workbook
from openpyxl.styles.numbers import is_datetime

from fleet.errors import InputError
from fleet.order_cells import Numeral, tidy
from fleet.order_table import POSITION, Row, find_header, table_rows

MAX_EXPANDED_MB = 50
MAX_CELLS = 3_000_000  # of a sheet, with the gaps, which take no room in the file


def workbook_rows(where: str, content: bytes) -> list[Row]:
    try:
        _check_expansion(where, content)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles that it would not save
            title, records = _choose(where, _sheets(where, content))
            return table_rows(f"{where}, sheet {title!r}", records)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part happens to cause
        raise InputError(
            f"{where}: not a readable XLSX workbook; save it again as XLSX or CSV"
        ) from error


def _check_expansion(where: str, content: bytes) -> None:
    # zipfile never gives more of a member than the size that it declares.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_EXPANDED_MB * 1_000_000:
            raise InputError(
                f"{where}: expands beyond the limit of {MAX_EXPANDED_MB} MB; "
                "save the sheet of orders alone, or as CSV"
            )


def _sheets(where: str, content: bytes) -> dict[str, Iterator[list[str]]]:
    saved, typed = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=values, keep_links=False)
        for values in (True, False)
    )
    return {
        sheet.title: _records(where, sheet, typed[sheet.title])
        for sheet in saved.worksheets
        if sheet.sheet_state == "visible"
    }


def _choose(where: str, sheets: dict[str, Iterator[list[str]]]) -> tuple[str, Iterator[list[str]]]:
    tables = []
    for title in sheets:
        opening, sheets[title] = tee(sheets[title])
        if find_header(opening)[0].issuperset(POSITION):
            tables.append(title)
    tables = [title for title in tables if title.strip().lower() == "orders"] or tables
    if len(tables) > 1:
        raise InputError(
            f"{where}: sheets {' and '.join(map(repr, tables))} could each be the orders; "
            "name the right one Orders"
        )
    title = [*tables, *sheets][0]  # with no table, the first sheet shows what is missing
    return title, sheets[title]


def _records(where: str, saved: Any, typed: Any) -> Iterator[list[str]]:
    for sheet in (saved, typed):
        sheet.reset_dimensions()  # some programs state too few rows
    cells = 0
    for row, entries in zip(saved.iter_rows(), typed.iter_rows(values_only=True), strict=True):
        if (cells := cells + len(row) + 1) > MAX_CELLS:
            raise InputError(
                f"{where}: sheet {saved.title!r} spans more than {MAX_CELLS:,} cells; "
                "copy the orders to a new sheet"
            )
        yield list(map(_text, row, entries))


def _text(cell: Any, entry: object) -> str:
    value = cell.value
    if value is None:
        # A formula that was never worked out must not pass for an empty cell.
        return str(entry) if entry and cell.data_type == "n" else ""
    if type(value) in (int, float):
        return Numeral(str(value).removesuffix(".0"))
    midnight = isinstance(value, datetime) and value.time() == time()
    if midnight and is_datetime(cell.number_format.lower()) == "date":
        value = value.date()
    return tidy(str(value))
