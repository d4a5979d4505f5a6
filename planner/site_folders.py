"""The folders that hold what a site has learned: their names, and replacing one whole."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

VALUES, MODELS = "values", "models"


def learned(kind: str) -> Path:
    """Under which each site has a folder, named by its key."""
    return platformdirs.user_data_path("roost") / kind


def filed_by_name(site_name: str) -> list[Path]:
    """The folders in which Roost 0.2.0 kept what any site of that name had learned."""
    name = digest(site_name.encode())
    return [*learned(VALUES).glob(name), *learned(MODELS).glob(f"*/{name}")]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Fill what this yields. A plan made meanwhile gets the old, the new or none, never a mix."""
    staged, retired = folder.with_suffix(".new"), folder.with_suffix(".old")
    for leftover in (staged, retired):
        shutil.rmtree(leftover, ignore_errors=True)
    staged.mkdir(parents=True)
    yield staged
    if folder.exists():
        folder.rename(retired)
    staged.rename(folder)
