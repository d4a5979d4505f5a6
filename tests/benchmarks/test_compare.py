"""The peers solve the problem that we do, and only complete answers have a gap."""

from dataclasses import replace

import pytest

from tests.benchmarks.compare import report
from tests.benchmarks.instances import read_instances
from tests.benchmarks.peers import solve_with
from tests.benchmarks.sets import OURS
from tests.benchmarks.sites import RULE, outcomes
from tests.benchmarks.test_solve import FILES
from tests.town import NOON, order, site, town

MODULES = {"PyVRP": "pyvrp", "OR-Tools": "ortools.constraint_solver.pywrapcp", "LKH": "elkai"}


def tiny(kind, folder):
    (folder / kind).write_text(FILES[kind][0])
    return read_instances(folder / kind)[0]


@pytest.mark.parametrize(
    ("peer", "kind"),
    [
        ("PyVRP", "capacity"),
        ("PyVRP", "reloads"),
        ("PyVRP", "solomon"),
        ("OR-Tools", "capacity"),
        ("LKH", "tour"),
    ],
)
def test_a_peer_finds_the_optimum_worked_by_hand(peer, kind, tmp_path):
    pytest.importorskip(MODULES[peer])
    result = solve_with(peer, tiny(kind, tmp_path), 0.5)
    assert (result["cost"], result["unserved"]) == (FILES[kind][1], 0)


def test_an_overloaded_answer_has_no_cost(tmp_path):
    pytest.importorskip("pyvrp")
    result = solve_with("PyVRP", replace(tiny("capacity", tmp_path), vehicles=1), 0)
    assert "cost" not in result and "overloaded" in result["fault"]


def test_failed_runs_are_shown_and_miss_the_target_but_have_no_gap():
    answers = [{"cost": 101, "unserved": 0}, {"cost": 50, "unserved": 1}, {"fault": "late"}]
    records = [{"best": 100, "seconds": 10} | answer for answer in answers]
    text = report({"wcci": {(OURS, 10): records}})
    assert "| 1 of 3, 1 infeasible, 1 with customers left out | 1.00% |" in text
    assert "missed" in text


def test_the_rule_may_stop_to_charge_and_the_range_limit_may_not():
    pytest.importorskip("pyvrp")
    orders = [order("a", 2000), order("b", 2000, 300), order("far", 14_000)]
    found = outcomes(town(2, [site("field", "charger", 9000)]), orders, NOON, 0.5)
    assert [outcome.served for outcome in found.values()] == [3, 3, 2]
    assert found[OURS].wh_per_order < found[RULE].wh_per_order
