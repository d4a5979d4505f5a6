import pytest

from fleet.errors import FleetError
from fleet.ledger import Ledger
from fleet.view import OrderState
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
