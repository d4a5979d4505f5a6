"""The operator's commands to a drone in the air, and how long each stands."""

import math
from dataclasses import replace

from fleet.decisions import Answer, Command, Trigger
from fleet.supervision import answering
from fleet.supervision.concern import Concern
from fleet.supervision.watch import CHARGE_NOISE, Watch
from fleet.unit import Unit
from fleet.view import Severity
from planner.diversion import Aim, least_charge

HOLD_MARGIN = 2 * CHARGE_NOISE  # over the least charge, at which a hold is ended
SAME_GROUND_M = 250.0  # beyond this, it is no longer over the ground that the operator chose

NOT_FLYING, NOT_HOLDING = "it is not flying", "it is not holding"

_ORDERED = {Command.RESUME: Aim.DELIVER, Command.RETURN: Aim.RETURN, Command.LAND: Aim.LAND}


def refusal(unit: Unit, watch: Watch | None, command: Command) -> str:
    if watch is None:
        return "it is not yet followed since the station started" if unit.lost else NOT_FLYING
    holding = unit.vehicle.held or watch.hold_wanted or watch.told_to_hold
    if command is Command.RESUME and not holding:
        return NOT_HOLDING
    why = answering.hindrance(watch, pressing=True)
    # A return is as good a minute later. Nothing else should wait for a link to come back.
    waits = why in answering.BRIEF or (why == answering.UNHEARD and command is Command.RETURN)
    return "" if waits else why


def take(watch: Watch, command: Command) -> None:
    holding = watch.told_to_hold and watch.unit.vehicle.held
    watch.hold_wanted = command is Command.HOLD and not holding
    watch.concerns.pop(Trigger.OPERATOR, None)
    watch.retry_s, watch.told_at = watch.desk.now_s, watch.progress.position
    watch.answered = [each for each in watch.answered if each.trigger is not Trigger.OPERATOR]
    if command is not Command.HOLD:
        cause = f"the operator said to {command.value}"
        watch.raise_(Concern(Trigger.OPERATOR, cause, aim=_ORDERED[command], pressing=True))


def try_hold(watch: Watch, hindrance: str) -> None:
    """It waits for what is brief. The operator was told that it would, so a lapse is an alarm."""
    if hindrance in ("", answering.CHANGING):  # a hold cuts an upload short
        _hold(watch)
    elif hindrance not in answering.BRIEF:
        unit, watch.hold_wanted = watch.unit, False
        watch.desk.log("command", f"{unit.id} cannot hold: {hindrance}", unit, Severity.ALARM)


def _hold(watch: Watch) -> None:
    """A zone or a closed pad that lies ahead is no reason to end it. One that it is in will be."""
    told = Concern(Trigger.OPERATOR, "the operator said to hold")
    watch.record([told], Answer.HOLD, "holds", Severity.INFO)
    watch.hold_wanted, watch.told_to_hold = False, True
    watch.concerns = {trigger: _eased(each) for trigger, each in watch.concerns.items()}
    watch.answered = [_eased(each) for each in watch.answered]
    watch.reconsider()
    watch.unit.vehicle.hold()


def outlasts_hold(watch: Watch) -> Concern | None:
    """A hold goes on while the drone could still give up its drops and land with charge."""
    way = answering.weigh(watch, [], most_drops=0).way
    if way.charge > least_charge(watch.desk.operation.rules, watch.aim, 0) + HOLD_MARGIN:
        return None
    return Concern(Trigger.BATTERY, "it has no charge left to hold on", {}, Aim.RECHARGE, True)


def let_landing_lapse(watch: Watch) -> None:
    """If a silence or a pilot came first, it does not land on ground that nobody has seen."""
    told = watch.concerns.get(Trigger.OPERATOR)
    if not (told and told.aim is Aim.LAND and watch.told_at is not None):
        return
    away_m, taken = math.dist(watch.told_at[:2], watch.progress.position[:2]), watch.unit.failsafe
    if taken or away_m > SAME_GROUND_M:
        del watch.concerns[Trigger.OPERATOR]
        how = "was taken over" if taken else f"had flown {away_m:.0f} m on"
        cause = f"it {how} before it could land as it was told"
        watch.raise_(Concern(Trigger.FAILSAFE, cause, {"away_m": away_m}, Aim.SHELTER, True))


def _eased(concern: Concern) -> Concern:
    ahead = concern.trigger in (Trigger.ZONE, Trigger.PAD)
    return replace(concern, pressing=False, urgent=False) if ahead else concern
