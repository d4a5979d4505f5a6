"""A plan as files for QGroundControl: one for each flight, with what the station would load."""

from collections.abc import Iterator

from app.output_file import file_name
from app.plan_maps import numbered
from firmware_bridge.export import plan_file, waypoints_file
from firmware_bridge.route import Place
from fleet.flight_plan import provisioned
from planner.airways import Airways
from planner.flight import Plan


def missions(airways: Airways, plan: Plan, suffix: str, px4: bool) -> Iterator[tuple[str, str]]:
    """Each flight's name, like `d1-2`, and the text of its file."""
    drones, projection = airways.operation.drones.values(), airways.operation.world.projection
    write = plan_file if suffix == ".plan" else waypoints_file
    names = {drone.id: file_name(drone.id) for drone in drones}
    if len({name.casefold() for name in names.values()}) < len(names):
        names = {drone.id: f"system{drone.sysid}" for drone in drones}
    for flight, number in numbered(plan.flights):
        taken = [drone.home for drone in drones if drone.id != flight.drone.id]
        carried, _ = provisioned(airways, flight, taken)
        home = Place(*flight.geographic_track(projection)[0, 1:].tolist())
        yield f"{names[flight.drone.id]}-{number}", write(carried, home, px4)
