"""Give a site what Roost 0.2.0 learned for it, which was filed under its name alone."""

from collections.abc import Iterator
from pathlib import Path

from fleet.errors import FleetError
from fleet.store.places import namesakes, site_key
from planner.site_folders import filed_by_name


def claim_learned(site_file: Path, name: str) -> Iterator[str]:
    """Yields a note for each folder that has to be left where it is."""
    for folder in filed_by_name(name):
        own = folder.with_name(site_key(site_file))
        if own.exists():
            continue
        why = f"another site is called {name}" if namesakes(site_file) else _move(site_file, folder)
        if why:
            yield f"{folder} is not used, as {why}; if it is this site's, rename it {own.name}"


def _move(site_file: Path, folder: Path) -> str:
    try:
        folder.rename(folder.with_name(site_key(site_file, enrol=True)))
    except (OSError, FleetError) as error:
        return f"it cannot be moved ({error})" if folder.exists() else ""
    return ""
