"""Carry over a restart what a flight's mission does not say.

That is why it was turning back, should the new route not have reached it, and whose hold it is in:
the operator's goes on, while Roost's own must be ended by Roost.
"""

from fleet.decisions import Trigger
from fleet.desk import Desk
from fleet.supervision.concern import Concern
from fleet.supervision.watch import Watch
from fleet.unit import Unit
from planner.diversion import Aim


def keep(desk: Desk, unit: Unit, watch: Watch | None) -> None:
    if watch:
        ruling = watch.ruling
        why = ruling and [ruling.trigger.value, ruling.cause, ruling.aim.name]
        desk.store.keep(f"intent {unit.id}", [watch.told_to_hold, why])
    elif not unit.lost:
        desk.store.keep(f"intent {unit.id}", [False, None])


def recall(watch: Watch) -> None:
    """A hold with no record is taken to be the operator's."""
    told_to_hold, why = watch.desk.store.kept.get(f"intent {watch.unit.id}", (True, None))
    watch.told_to_hold = told_to_hold and watch.unit.vehicle.held
    if why:
        trigger, cause, aim = why
        watch.raise_(Concern(Trigger(trigger), cause, aim=Aim[aim]))
