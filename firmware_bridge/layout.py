"""A whole flight laid out as one mission.

On ArduCopter a landing ends the mission, so the vehicle never runs from one section into the
next, and sections can be stored or written behind the one it flies:

    home | route | escape | escape | return path | ... then any diversions

A failsafe joins the nearest leg of any section that is marked as a return path. Every
section without drops is, and every section with drops has such a twin along its length, so
the nearest leg is always the one being flown. Drops are never joined: one flown twice would
release the next parcel at the wrong address. An escape to some other pad, which is not kept
for this flight, gets its marker only once it has been taken. After any change of route, the
other sections lose theirs: they may lead into the very trouble that the change avoids.

PX4 would take off again after a landing, so it holds one section at a time.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from firmware_bridge.autopilots import Firmware
from firmware_bridge.errors import RequestError
from firmware_bridge.mission import DropItems, Item, Section, lay_out
from firmware_bridge.return_path import BLANK, MARKER, climbs, marks
from firmware_bridge.route import (
    Action,
    Escape,
    FlightPlan,
    Polygon,
    Release,
    Route,
    Waypoint,
    without_drops,
)


@dataclass
class Mission:
    """The sections that a vehicle may be flying, and how to lay out more."""

    firmware: Firmware
    release: Release = Release.PLACE
    offset_m: float = 0.0  # The autopilot's altitude less the terrain file's.
    sections: list[Section] = field(default_factory=list)
    escapes: tuple[Escape, ...] = ()  # If the firmware appends, these are sections 1 onwards.
    fences: tuple[Polygon, ...] = ()  # Those that may be aboard.
    weighs: bool = True  # The aircraft's power tells of its load, as a SITL frame's does not.

    @classmethod
    def of(cls, plan: FlightPlan, firmware: Firmware, offset_m: float = 0.0) -> "Mission":
        mission = cls(firmware, plan.release, offset_m, escapes=plan.escapes)
        sections = [lay_out(plan.route, firmware.first_seq, drop=mission._drop)]
        for number, escape in enumerate(plan.escapes):
            _check_escape(number, escape, plan.route)
        if firmware.appends:
            for escape in plan.escapes:
                entries = _entries_at_another_speed(escape, plan.route)
                sections.append(_joinable(escape.route, sections[-1].end_seq, (), entries))
            path = plan.return_path or without_drops(plan.route)
            for section in sections[1:]:
                if not section.route[-1].over(path[-1]):
                    section.items.update(dict.fromkeys(section.find(MARKER), BLANK))
            mission._add_return(sections, path)
        mission.sections = mission._finish(sections)
        return mission

    @property
    def items(self) -> dict[int, Item]:
        return items_of(self.sections)

    def diversion(self, route: Route, via: Route) -> list[Section]:
        """A new route's section, then any that its failsafes need. None is kept yet."""
        if not self.firmware.appends:
            return self._finish([self._replacement(route, via)])
        first_seq = self.sections[-1].end_seq
        if not any(waypoint.action is Action.DROP for waypoint in route):
            return self._finish([_joinable(route, first_seq, via)])
        sections = [self._section(route, first_seq, via)]
        self._add_return(sections, without_drops(route))
        return self._finish(sections)

    def markers_outside(self, kept: Collection[Section]) -> list[int]:
        """Those that open any other section to a failsafe. A climb out of a drop stays open."""
        return [
            seq
            for section in self.sections
            if section not in kept
            for seq in section.find(MARKER)
            if seq < max(section.waypoint_at)
        ]

    def rewrite(self, seqs: Collection[int], item: Item) -> None:
        for section in self.sections:
            section.items.update({seq: item for seq in seqs if seq in section.items})

    def locate(self, seq: int, total: int) -> Section | None:
        """The section that a progress report speaks of."""
        for section in self.sections:
            if seq in section.items and (self.firmware.appends or total == len(section.items)):
                return section
        return None

    @property
    def _drop(self) -> DropItems:
        if self.release not in self.firmware.drops:
            raise RequestError(f"{self.firmware.name} cannot release by {self.release.value}")
        return self.firmware.drops[self.release]

    def _section(self, route: Route, first_seq: int, via: Route) -> Section:
        return lay_out(route, first_seq, takes_off=False, drop=self._drop, via=via)

    def _replacement(self, route: Route, via: Route) -> Section:
        """Numbering starts again, so only its length can tell this section from earlier ones."""
        section = self._section(route, self.firmware.first_seq, via)
        if any(len(other.items) == len(section.items) for other in self.sections):
            return self._replacement(route, [*via, route[0]])
        return section

    def _add_return(self, sections: list[Section], path: tuple[Waypoint, ...]) -> None:
        twin = next((each for each in sections[1:] if each.route == path), None)
        if twin is None:
            sections.append(twin := _joinable(path, sections[-1].end_seq))
        last = sections[-1]
        for item in climbs(sections[0].route, twin):
            last.items[last.end_seq] = item

    def _finish(self, sections: list[Section]) -> list[Section]:
        count, most = sections[-1].end_seq, self.firmware.max_items
        if count > most:
            raise RequestError(
                f"the mission would have {count} items and the autopilot holds {most}"
            )
        for section in sections:
            for seq, item in section.items.items():
                if item.placed and self.offset_m:
                    item = replace(item, alt_m=item.alt_m + self.offset_m)
                section.items[seq] = self.firmware.adapt(item)
        return sections


def items_of(sections: Sequence[Section]) -> dict[int, Item]:
    return {seq: item for section in sections for seq, item in section.items.items()}


def _joinable(
    route: Route, first_seq: int, via: Route = (), entries: Collection[int] = ()
) -> Section:
    section = lay_out(route, first_seq, takes_off=False, via=via, entries=entries, marks=marks)
    if section.delivers:
        raise RequestError("an escape or a return path must have no drops")
    return section


def _check_escape(number: int, escape: Escape, route: Route) -> None:
    if not (
        0 <= escape.leaves_at < len(route)
        and escape.route
        and escape.route[0].at(route[escape.leaves_at])
    ):
        raise RequestError(f"escape {number} does not start at waypoint {escape.leaves_at}")


def _entries_at_another_speed(escape: Escape, route: Route) -> set[int]:
    joins = ((escape.entry(route, index), each) for index, each in enumerate(route))
    return {
        entry
        for entry, waypoint in joins
        if entry is not None and escape.route[entry].speed_ms != waypoint.speed_ms
    }
