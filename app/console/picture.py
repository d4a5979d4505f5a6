"""All that the panes draw from: what the station last said, and the operator's choices."""

from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from app.caller import operator_name
from app.console import legend
from app.console.wording import Units, Wording
from fleet.plan_view import Changes, Preflight, Profile, Schedule
from fleet.shift_view import Board, ConfirmedPoint, Task
from fleet.view import Chart, DroneView, Event, Snapshot
from planner.dispatch.views import ValueMap


@dataclass
class Settings:
    units: Units
    blocks: bool  # draw for a bare console
    read_only: bool
    values: bool = False  # shade maps by them, and not by height
    operator: str = field(default_factory=operator_name)


@dataclass
class Picture:
    settings: Settings
    chart: Chart
    snapshot: Snapshot
    events: list[Event] = field(default_factory=list)
    revision: int = 0  # goes up whenever the station says something new
    stale: bool = False
    trial_shown: bool = False  # in place of the latest changes to the plan
    unpaused_speed: float = 1.0
    selection: dict[str, str] = field(default_factory=dict)
    """For each subject, such as "drone", the key of what is selected. Views share it."""

    # These are kept fresh only while a pane that wants them is on screen.
    schedule: Schedule = field(default_factory=lambda: Schedule([], []))
    changes: Changes = field(default_factory=lambda: Changes(None, None))
    preflight: list[Preflight] = field(default_factory=list)
    profile: Profile | None = None
    board: Board | None = None
    tasks: list[Task] = field(default_factory=list)
    drop_points: list[ConfirmedPoint] = field(default_factory=list)
    values: ValueMap | None = None

    @property
    def version(self) -> object:
        """Changes with everything but the selection."""
        looks = self.settings.units, self.settings.blocks, self.settings.values
        return self.revision, self.stale, self.trial_shown, looks

    @property
    def value_layer(self) -> ValueMap | None:
        return (
            self.values if self.settings.values and self.values and self.values.hexagons else None
        )

    @property
    def wording(self) -> Wording:
        return Wording(ZoneInfo(self.chart.timezone), self.settings.units)

    @property
    def in_control(self) -> bool:
        return self.snapshot.duty.allows(self.settings.operator)

    @property
    def kind(self) -> str:
        """Said wherever the operator is about to command an aircraft."""
        return "SIMULATED" if self.chart.simulated else "REAL"

    @property
    def airborne(self) -> list[DroneView]:
        return [drone for drone in self.snapshot.drones if drone.phase in legend.AIRBORNE]

    def drone(self, name: str | None) -> DroneView | None:
        return next((drone for drone in self.snapshot.drones if drone.id == name), None)

    def preflight_of(self, drone: str | None) -> Preflight | None:
        return next((each for each in self.preflight if each.drone == drone), None)
