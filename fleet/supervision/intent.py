"""Carry over a restart what a flight's mission does not say.

That is why it was turning back, should the new route not have reached it; whose hold it is in, as
the operator's goes on while Roost's own must be ended by Roost; and the charge that it had.
"""

import numpy as np

from fleet.decisions import Trigger
from fleet.desk import Desk
from fleet.supervision.concern import Concern
from fleet.supervision.watch import Watch
from fleet.unit import Unit
from planner.diversion import Aim

_UNLANDED = Concern(
    Trigger.FAILSAFE, "the station stopped before it could land as it was told", aim=Aim.SHELTER
)


def keep(desk: Desk, unit: Unit, watch: Watch | None) -> None:
    if watch:
        ruling = _UNLANDED if watch.aim is Aim.LAND else watch.ruling
        why = ruling and [ruling.trigger.value, ruling.cause, ruling.aim.name]
        holds = watch.hold_wanted or (watch.told_to_hold and Trigger.OPERATOR not in watch.concerns)
        desk.store.keep(f"intent {unit.id}", [holds, why])
        _keep_charge(watch)
    elif not unit.lost:
        desk.store.keep(f"intent {unit.id}", [False, None])
        desk.store.keep(f"charge {unit.id}", None)


def recall(watch: Watch) -> None:
    """A hold with no record is taken to be the operator's."""
    unit, kept = watch.unit, watch.desk.store.kept
    holds, why = kept.get(f"intent {unit.id}", (unit.vehicle.held, None))
    watch.told_to_hold = holds and unit.vehicle.held
    watch.hold_wanted = holds and not unit.vehicle.held
    if why:
        trigger, cause, aim = why
        watch.raise_(Concern(Trigger(trigger), cause, aim=Aim[aim]))
    if last := kept.get(f"charge {unit.id}"):
        charge, at_s = last
        used_wh = _most_power_w(watch) * max(0.0, watch.desk.now_s - at_s) / 3600
        watch.gauge.recall_charge(charge, used_wh / unit.drone.aircraft.battery_wh)


def _keep_charge(watch: Watch) -> None:
    """In whole percents, so that it is seldom written."""
    store, name, charge = watch.desk.store, f"charge {watch.unit.id}", round(watch.gauge.charge, 2)
    last = store.kept.get(name)
    if watch.aloft and charge >= 0 and not (last and last[0] == charge):
        store.keep(name, [charge, watch.desk.now_s])


def _most_power_w(watch: Watch) -> float:
    """Nobody saw what it did meanwhile, so only what no flying explains is a loss."""
    track = watch.flight.track
    return float(np.max(3600 * np.diff(track.used_wh) / np.maximum(np.diff(track.elapsed_s), 1.0)))
