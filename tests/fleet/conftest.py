"""Fixtures for the tests of a running station."""

import pytest

from tests.fleet.supervised_day import Day
from tests.town import order, town


@pytest.fixture
def fly():
    days = []

    def start(operation=None, orders=None, *faults):
        days.append(Day(operation or town(), orders or [order("a", 1500)], *faults))
        return days[-1]

    yield start
    for day in days:
        day.station.close()
