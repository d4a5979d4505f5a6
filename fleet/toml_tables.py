"""TOML read into strict tables, with one message that names the place of the first fault."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from fleet.errors import InputError, suggest
from fleet.text_file import read_toml

Number = Annotated[float, Field(strict=True)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, lt=1)]
Count = Annotated[int, Field(strict=True)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, table: Any) -> Any:
        # Ahead of the fields, since a misspelt key would otherwise be reported as a missing one.
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if not isinstance(table, dict):
            raise ValueError(f"should be a table with the keys {', '.join(known)}")
        for key in table:
            if key not in known:
                raise ValueError(f"unknown key {key!r}; {suggest(key, known)}")
        return table


T = TypeVar("T", bound=Table)


def read_table(path: Path, kind: type[T], if_missing: dict[str, str]) -> T:
    """`if_missing` has remedies for keys that are left out."""
    document = read_toml(path)
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        place = _place(document, fault["loc"]) or "top level"
        raise InputError(f"{path}: {place}: {_explain(fault, if_missing)}") from None


def _place(document: Any, location: Sequence[int | str]) -> str:
    """A dotted key such as `drones[d1].pad`, naming entries by their id where they have one."""
    place, node = "", document
    for step in location:
        if isinstance(step, str):
            node = node.get(step) if isinstance(node, dict) else None
            place += f".{step}"
        elif isinstance(node, list):
            node = node[step]
            place += f"[{node.get('id', step) if isinstance(node, dict) else step}]"
    return place.removeprefix(".")


def _explain(fault: ErrorDetails, if_missing: dict[str, str]) -> str:
    if fault["type"] == "missing":
        return f"missing; {if_missing.get(str(fault['loc'][-1]), 'add this key')}"
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if fault["type"] == "too_short":
        return "is empty; add at least one"
    return f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r:.60}"
