"""Write a plan in the format that a file's name asks for. Only then is its writer imported."""

from pathlib import Path

from app.output_file import write_output
from fleet.errors import InputError
from planner.airways import Airways
from planner.flight import Plan

MAPS, MISSIONS = (".geojson", ".kml"), (".plan", ".waypoints")


def check_formats(paths: list[Path]) -> None:
    for path in paths:
        if path.suffix.lower() not in MAPS + MISSIONS:
            endings = ", ".join(MAPS + MISSIONS)
            raise InputError(f"--export {path}: unknown format; end it in one of {endings}")


def export_plan(path: Path, airways: Airways, plan: Plan, px4: bool) -> list[Path]:
    """A map holds the whole plan. For missions, `day.plan` gives `day-d1-1.plan` and so on."""
    if (suffix := path.suffix.lower()) in MAPS:
        from app.plan_maps import geojson, kml

        write = kml if suffix == ".kml" else geojson
        return [write_output(path, write(airways.operation, plan.flights))]
    from app.plan_missions import missions

    files = missions(airways, plan, suffix, px4)
    return [write_output(path.with_stem(f"{path.stem}-{name}"), text) for name, text in files]
