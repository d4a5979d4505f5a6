from dataclasses import replace

from planner.airways import Airways
from planner.formulation import Hop
from planner.operation import Pad
from planner.planning import morning
from planner.scheduler import Scheduler
from planner.track_book import TrackBook
from planner.validator import validate
from tests.town import NOON, order, site, town


def test_a_late_parcel_is_not_fetched_to_a_charger_that_is_home():
    operation = town(sites=[site("mast", "charger", 2000, pads=1), site("shop", "hub", 1000)])
    operation = replace(
        operation, drones={"d1": replace(operation.drones["d1"], home=Pad("mast", 0))}
    )
    late, fine = order("late", 5000, due_min=5), order("fine", 5200)
    both = (late, fine)
    hops = [Hop("shop", (), 0, NOON), Hop("mast", both, 0, NOON), Hop("mast", both, 2, NOON)]
    situation = morning(operation, both, NOON)
    scheduler = Scheduler(TrackBook(Airways(operation, NOON, NOON + 7200)), situation)
    schedule = scheduler.schedule({"d1": hops})
    assert list(schedule.late_s) == ["late"]
    assert [flight.aboard for flight in schedule.flights] == [(), (fine,), (fine,)]
    assert not validate(operation, situation, schedule.flights)
