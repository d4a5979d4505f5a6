"""What the API serves: a live station, or a recorded day."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from fleet.control.control import Control
from fleet.errors import FleetError
from fleet.plan_view import Changes, Preflight, Profile, Schedule
from fleet.view import Chart, Snapshot, Status


class Service(Protocol):
    """Methods may be called from any thread, and refuse by raising `FleetError`."""

    store_path: Path

    def status(self) -> Status: ...
    def chart(self) -> Chart: ...
    def snapshot(self, after_event: int = 0, since: str = "") -> Snapshot: ...
    def schedule(self) -> Schedule: ...
    def profile(self, sortie: str) -> Profile: ...
    def changes(self) -> Changes: ...
    def preflight(self) -> list[Preflight]: ...
    def set_speed(self, speed: float) -> None: ...

    def looking(self) -> AbstractContextManager[Control]:
        """The station, held still."""

    def acting(
        self, operator: str, action: str, details: Mapping[str, Any]
    ) -> AbstractContextManager[Control]:
        """The station, held still. Unless it is refused, the action then goes on record."""

    def require_saved(self) -> None:
        """Raise `UnrecordedError` unless all that has been done is on disk."""

    def renew_world(self) -> None:
        """Fly by the operator's latest zones and permits."""

    def require_rehearser(self, operator: str) -> None:
        """Refuse anybody who may not set the speed or inject a fault."""
        return

    def inject(self, fault: str, drone: str) -> None:
        raise FleetError("Faults can be injected only into built-in vehicles.")

    def seek(self, time_s: float) -> None:
        raise FleetError("Only a replay can go to another time.")
