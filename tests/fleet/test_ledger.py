from dataclasses import replace

import pytest

from fleet.errors import FleetError
from fleet.ledger import Import, Ledger
from fleet.view import OrderState
from planner.order import place_id
from tests.town import order

PARCEL = order("a", 100)


def ledger_after(*states):
    ledger = Ledger([PARCEL])
    for state in states:
        ledger.move(PARCEL, OrderState(state))
    return ledger


@pytest.mark.parametrize("state", OrderState)
def test_a_delivered_order_never_moves_again(state):
    ledger = ledger_after("planned", "aboard", "delivered")
    with pytest.raises(FleetError, match="a is delivered"):
        ledger.move(PARCEL, state)


def test_a_doubtful_order_is_not_offered_to_the_planner():
    assert ledger_after("planned", "aboard", "doubtful").at_hubs() == []
    assert ledger_after("planned", "aboard", "waiting").at_hubs() == [PARCEL]


def test_each_change_is_handed_over_once():
    ledger = ledger_after("planned")
    assert [entry.state for entry in ledger.take_changes()] == ["planned"]
    assert ledger.take_changes() == []


MOVED = order("a", 900)


def test_importing_twice_adds_nothing_and_a_missing_row_cancels_nothing():
    ledger = ledger_after("planned")
    assert ledger.take([PARCEL]) == ledger.take([]) == Import()
    assert [(entry.order, entry.state) for entry in ledger] == [(PARCEL, "planned")]


def test_a_changed_row_amends_an_order_that_is_not_loaded():
    ledger = ledger_after("planned")
    assert ledger.take([MOVED]) == Import(amended=["a"])
    assert (ledger["a"].order, ledger["a"].state) == (MOVED, "waiting")


@pytest.mark.parametrize("state", ["aboard", "doubtful", "delivered"])
def test_a_loaded_or_finished_id_with_other_contents_is_refused(state):
    ledger = ledger_after("planned", "aboard", state)
    (reason,) = ledger.take([MOVED]).refused
    assert f"already {state}" in reason
    assert (ledger["a"].order, ledger.at_hubs()) == (PARCEL, [])


def test_a_parcel_that_comes_back_takes_the_amendment_that_it_missed():
    ledger = ledger_after("planned", "aboard")
    ledger.take([MOVED])
    ledger.move(PARCEL, OrderState.WAITING)
    assert ledger.at_hubs() == [MOVED]


def test_an_order_keeps_its_name_when_an_earlier_source_takes_up_its_id():
    shop, lab = replace(PARCEL, source="shop"), replace(PARCEL, source="lab")
    ledger = Ledger([lab])
    assert ledger.take([shop, lab.named("a~2")]) == Import(added=["a~2"])
    assert (ledger["a"].order.source, ledger["a~2"].order.key) == ("lab", ("shop", "a"))


def test_a_file_that_loses_its_ids_is_not_flown_again():
    ledger = ledger_after("planned", "aboard", "delivered")
    (reason,) = ledger.take([replace(PARCEL, id=place_id(PARCEL.lat, PARCEL.lon))]).refused
    assert "may be a again" in reason
    assert ledger.at_hubs() == []
