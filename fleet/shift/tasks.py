"""What the crew has to do, and by when. The plan moves when they are late.

Loads and unloads follow from what is aboard and what is planned. A swap or a plugging-in is set by
a landing, and is the drone's `chore` until it is confirmed. A cable, confirmed or only seen
to charge, must be confirmed off before the next flight.
"""

import math
from collections.abc import Iterator
from itertools import islice

from fleet.desk import Crew, Desk
from fleet.errors import FleetError, UnknownError, suggest
from fleet.shift.cables import FULL, charged, wants_cable
from fleet.shift.loading import Loading
from fleet.shift_view import Step, Task, TaskState
from fleet.unit import Chore, Unit
from fleet.view import Severity

PLUGGING_S = 60.0
RISEN = 0.02  # a gauge that has gained this much is on a charger
BEHIND_S = 45.0  # a flight that waits for people this long is planned for later
HELD_S = 120.0  # and one that waits for anything else
REPRIEVE_S = 300.0  # a late load is on time again only if its flight moves this much further
LATE_AGAIN_S = (60.0, 900.0)  # a late task is taken to need as long again, within these
_FOR_TAKE_OFF = (Step.LOAD, Step.UNPLUG)  # are timed by the flight that waits for them
_DONE = {Step.SWAP: "swapped the pack of", Step.PLUG_IN: "plugged in", Step.UNPLUG: "unplugged"}


class Tasks:
    def __init__(self, desk: Desk, crew: Crew, loading: Loading) -> None:
        self._desk, self._crew, self._loading = desk, crew, loading
        self._due_s: dict[tuple[Step, str], float] = {}  # of each drone's loading and unloading
        self._told: set[tuple[Step, str]] = set()
        self._retime_s = -math.inf
        self.current: list[Task] = []  # open or late, as of the last tick

    def landed(self, unit: Unit) -> None:
        desk, telemetry = self._desk, unit.vehicle.telemetry
        if unit.pad is None or desk.is_hub(unit.pad):
            unit.manifest = []
        if not unit.plugged:  # one that only seemed to leave its pad still has its cable
            unit.cable = None
        site, unit.chore = desk.operation.sites[unit.pad.site] if unit.pad else None, None
        if site and site.replenishes and telemetry and telemetry.charge < FULL:
            step, takes_s = (Step.SWAP, site.swap_s) if site.swap_s else (Step.PLUG_IN, PLUGGING_S)
            unit.chore = Chore(step, desk.now_s + takes_s, telemetry.charge)

    def confirm(self, unit: Unit, step: Step, operator: str) -> None:
        """A cable may be confirmed unasked, as the rising charge can end its task first."""
        asked = unit.plugged if step is Step.UNPLUG else unit.chore and unit.chore.step is step
        if not (asked or (step is Step.PLUG_IN and self._by_a_cable(unit))):
            raise FleetError(f"{unit.id} has no task to {step.value}.")
        (self._crew.unplug if step is Step.UNPLUG else self._crew.power)(unit.drone)
        unit.handled_s = self._desk.now_s
        if step is not Step.SWAP:
            unit.cable = step
        chore = unit.chore if step is Step.UNPLUG else None
        self._finish(unit, f"{operator} {_DONE[step]} {unit.id}")
        unit.chore = chore

    def all(self, site: str | None = None) -> list[Task]:
        """With the manifests of later sorties, by due time. A simulated crew's are all later."""
        units, sites = self._desk.units.values(), self._desk.operation.sites
        if site is not None and site not in sites:
            raise UnknownError(f"There is no site {site[:64]!r}; {suggest(site, sites)}")
        tasks = [task for unit in units for task in (*self._now(unit), *self._later(unit))]
        tasks = [task for task in tasks if site in (None, task.site)]
        self._loading.slots.tell(tasks)
        return sorted(tasks, key=lambda task: (task.state is TaskState.LATER, task.due_s))

    def tick(self, on_duty: bool) -> None:
        desk, self.current = self._desk, []
        if not on_duty:  # loads and unloads are timed from when there is somebody to do them
            self._due_s.clear()
        for unit in desk.units.values():
            self._mind_chore(unit)
            self._mind_cable(unit)
            tasks = [task for task in self._now(unit) if task.state is not TaskState.DONE]
            self.current += tasks
            self._note(unit, tasks)
            unit.free_s = self._free_s(unit, tasks)
        if on_duty and desk.now_s >= self._retime_s and (cause := next(self._delays(), "")):
            self._retime_s = desk.now_s + BEHIND_S
            desk.replan(cause)

    def _now(self, unit: Unit) -> Iterator[Task]:
        if unit.pad is None or unit.flight or not self._desk.terms.manual:
            return
        site, leaves_s = unit.pad.site, unit.queue[0].start_s if unit.queue else None
        if chore := unit.chore:
            yield Task(chore.step, self._state(chore.due_s), site, unit.id, chore.due_s)
        if self._time_to_unplug(unit):
            due_s = self._due(Step.UNPLUG, unit, leaves_s)
            yield Task(Step.UNPLUG, self._state(due_s), site, unit.id, due_s, leaves_s=leaves_s)
        if not self._desk.at_hub(unit):
            return
        for order in unit.strays:
            due_s = self._due(Step.UNLOAD, unit, None)
            parcel = order.id, None, order.weight_kg
            yield Task(Step.UNLOAD, self._state(due_s), site, unit.id, due_s, *parcel)
        for slot, order in enumerate(self._loading.wanted(unit), 1):
            due_s = self._due(Step.LOAD, unit, leaves_s)
            state = TaskState.DONE if order in unit.aboard else self._state(due_s)
            parcel_in = order.id, slot, order.weight_kg, leaves_s
            yield Task(Step.LOAD, state, site, unit.id, due_s, *parcel_in)

    def _later(self, unit: Unit) -> Iterator[Task]:
        desk = self._desk
        if unit.plugged and unit.pad and unit.queue and not self._time_to_unplug(unit):
            site, leaves_s = unit.pad.site, unit.queue[0].start_s
            due_s = leaves_s - desk.terms.stand_clear_s
            yield Task(Step.UNPLUG, TaskState.LATER, site, unit.id, due_s, leaves_s=leaves_s)
        in_hand = 1 if desk.terms.manual and desk.at_hub(unit) else 0
        for flight in islice(unit.queue, in_hand, None):
            if flight.origin and desk.is_hub(flight.origin):
                site, due_s = flight.origin.site, flight.start_s - desk.terms.stand_clear_s
                for slot, order in enumerate(flight.aboard, 1):
                    parcel = order.id, slot, order.weight_kg, flight.start_s
                    yield Task(Step.LOAD, TaskState.LATER, site, unit.id, due_s, *parcel)

    def _time_to_unplug(self, unit: Unit) -> bool:
        """Once it is asked for it stays so, while the flight is only put back to wait for it."""
        desk, terms = self._desk, self._desk.terms
        if not (unit.plugged and unit.queue):
            return False
        ahead_s = unit.queue[0].start_s - terms.stand_clear_s - terms.task_s - desk.now_s
        asked = (Step.UNPLUG, unit.id) in self._due_s
        return ahead_s <= REPRIEVE_S * asked and charged(desk, unit)

    def _by_a_cable(self, unit: Unit) -> bool:
        if not (self._desk.terms.manual and unit.pad) or unit.flight:
            return False
        site = self._desk.operation.sites[unit.pad.site]
        return site.replenishes and not site.swap_s

    def _due(self, step: Step, unit: Unit, leaves_s: float | None) -> float:
        """It follows the plan until it is near, or replans would keep it from ever being late."""
        now_s, terms = self._desk.now_s, self._desk.terms
        soonest_s = now_s + terms.task_s
        due_s = min(self._due_s.get((step, unit.id), soonest_s), soonest_s)
        planned_s = -math.inf if leaves_s is None else leaves_s - terms.stand_clear_s
        return planned_s if planned_s > soonest_s + REPRIEVE_S * (now_s > due_s) else due_s

    def _state(self, due_s: float) -> TaskState:
        return TaskState.LATE if self._desk.now_s > due_s else TaskState.OPEN

    def _note(self, unit: Unit, tasks: list[Task]) -> None:
        """Keep the due times, and tell of each kind of task once when it is late."""
        desk = self._desk
        for step in Step:
            key, task = (step, unit.id), next((each for each in tasks if each.step is step), None)
            if task is None:
                self._due_s.pop(key, None)
                self._told.discard(key)
                continue
            self._due_s[key] = task.due_s
            # A load that nobody has approved or begun is not the crew's delay.
            awaited = step not in _FOR_TAKE_OFF or unit.manifest or desk.approved(unit)
            if task.state is TaskState.LATE and awaited and key not in self._told:
                self._told.add(key)
                self._loading.slots.tell([task])
                text = f"Late at {task.site}: {task.words}, due {desk.operation.clock(task.due_s)}"
                desk.log("task", text, unit, Severity.WARNING)
                desk.replan(f"{unit.id} waits for its crew")

    def _free_s(self, unit: Unit, tasks: list[Task]) -> float:
        """When the crew will be clear of it, as far as plans should count on that.

        A late load is not put back ever further: its orders would only hop from drone to drone.
        """
        desk, now_s, (least_s, most_s) = self._desk, self._desk.now_s, LATE_AGAIN_S
        allowed_s, ends_s = now_s + desk.terms.task_s, [unit.handled_s]
        if desk.at_hub(unit) and not (unit.queue or unit.manifest):
            ends_s.append(allowed_s)  # for whatever it is given
        for task in tasks:
            follows = task.step in _FOR_TAKE_OFF
            if task.state is TaskState.LATE:
                late_s = 0.0 if follows else now_s - task.due_s
                ends_s.append(now_s + min(max(late_s, least_s), most_s))
            else:
                ends_s.append(min(task.due_s, allowed_s) if follows else task.due_s)
        return max(ends_s) + desk.terms.stand_clear_s

    def _delays(self) -> Iterator[str]:
        desk = self._desk
        for unit in desk.units.values():
            if unit.flight or not unit.pad:
                continue
            if not unit.queue:
                if unit.manifest and desk.at_hub(unit) and unit.heard(desk.now_s):
                    yield f"{unit.id} is loaded, and has no flight"
                continue
            soonest_s = max(desk.now_s, unit.free_s - desk.terms.stand_clear_s)
            behind_s, ready = soonest_s - unit.queue[0].start_s, desk.ready(unit)
            if behind_s > (HELD_S if ready else BEHIND_S):
                awaited = "its crew" if desk.approved(unit) else "approval"
                yield f"{unit.id} is behind the plan" if ready else f"{unit.id} waits for {awaited}"

    def _mind_chore(self, unit: Unit) -> None:
        chore, telemetry = unit.chore, unit.vehicle.telemetry
        if chore is None or unit.pad is None:
            return
        if not self._desk.operation.sites[unit.pad.site].replenishes:
            self._finish(unit, f"{unit.id} cannot be charged at {unit.pad.site}")
        elif chore.step is Step.PLUG_IN and telemetry and telemetry.charge >= chore.charge + RISEN:
            if unit.cable or not self._desk.terms.self_charging:
                unit.cable = Step.PLUG_IN
            self._finish(unit, f"{unit.id} is charging")

    def _mind_cable(self, unit: Unit) -> None:
        desk, telemetry = self._desk, unit.vehicle.telemetry
        off = unit.cable is Step.UNPLUG and not unit.chore and self._by_a_cable(unit)
        if off and telemetry and wants_cable(desk, unit):
            unit.chore = Chore(Step.PLUG_IN, desk.now_s + PLUGGING_S, telemetry.charge)
            desk.log("task", f"{unit.id} is not leaving yet; plug it in again", unit)

    def _finish(self, unit: Unit, text: str) -> None:
        unit.chore = None
        self._desk.log("task", text, unit)
        self._desk.replan(f"{unit.id} has been seen to")
