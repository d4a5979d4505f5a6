"""The values that a site has adopted, in the user's data folder. A new site has none."""

import json
import shutil
from functools import lru_cache
from pathlib import Path

import numpy as np

from planner.dispatch.cerebellum import GRAPH, Cerebellum
from planner.dispatch.table import Table
from planner.dispatch.values import Values
from planner.errors import PlannerError
from planner.model.backend import default_backend, why_no_models
from planner.model.graph import Graph
from planner.site_folders import VALUES, learned, replacing

INDEX, TABLE = "values.json", "table.npz"


def values_for(site_key: str) -> Values | None:
    """Read again only once they have been replaced."""
    index = folder_of(site_key) / INDEX
    try:
        return _read(index, index.stat().st_mtime_ns) if index.exists() else None
    except Exception as error:  # numpy and zipfile have many kinds for a damaged file
        remedy = "run roost train --model values again, or remove that folder"
        raise PlannerError(f"{index.parent} cannot be used ({error}); {remedy}") from error


def adopt(site_key: str, values: Values) -> None:
    with replacing(folder_of(site_key)) as staged:
        match values.estimate:
            case Table(cells, worths):
                np.savez(staged / TABLE, cells=cells, worths=worths)
            case Cerebellum(graph):
                shutil.copy(graph.path, staged)
                shutil.copy(graph.half_path, staged)
        (staged / INDEX).write_text(json.dumps({"order_value": values.order_value}))


def networks() -> list[Graph]:
    """Of every site that has adopted one."""
    paths = sorted(learned(VALUES).glob(f"*/{GRAPH.path.name}"))
    return [GRAPH.at(path.parent) for path in paths if not path.parent.suffix]


def folder_of(site_key: str) -> Path:
    return learned(VALUES) / site_key


@lru_cache(maxsize=1)
def _read(index: Path, _modified_ns: int) -> Values:
    order_value = float(json.loads(index.read_text())["order_value"])
    if (graph := GRAPH.at(index.parent)).path.exists():
        if fault := why_no_models():
            raise PlannerError(fault)
        default_backend().load(graph)
        return Values(Cerebellum(graph), order_value)
    with np.load(index.with_name(TABLE)) as arrays:
        return Values(Table(arrays["cells"], arrays["worths"]), order_value)
