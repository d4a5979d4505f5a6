"""Learning, on a process whose values can be solved exactly."""

import h3
import numpy as np
import pytest

from planner.dispatch.adopted import adopt, folder_of, networks, values_for
from planner.dispatch.table import learn_table
from planner.dispatch.values import DISCOUNT_S, STATE, TRANSITION, Values
from planner.errors import PlannerError
from planner.hours import DAY_S
from tests.two_hubs import worth

PLACES = [(50.0, 10.0), (50.2, 10.3)]
STEP_S, TIMES = 3 * 3600.0, 8
STATES = [(place, time, full) for place in range(2) for time in range(TIMES) for full in range(2)]


def outcomes(place, time, full):
    """Equally likely: the next place, steps taken, whether it is then full, and the value."""
    if not full:
        return [(place, 1, 1, 0.0)] * 2
    return [(place, 1, 0, 2.0 + place + np.sin(time * np.pi / 4)), (1 - place, 2, 1, 1.0)]


def as_states(rows):
    states = np.zeros(len(rows), STATE)
    places, times, states["charge"] = np.transpose(rows)
    states["lat"], states["lon"] = np.array(PLACES)[places].T
    states["clock_s"] = times * STEP_S % DAY_S
    return states


@pytest.fixture(scope="module")
def process():
    """Each of its transitions once, and the solution of its Bellman equation."""
    rows = [
        (state, (place, (state[1] + steps) % TIMES, full), steps * STEP_S, value)
        for state in STATES
        for place, steps, full, value in outcomes(*state)
    ]
    system, earned = np.eye(len(STATES)), np.zeros(len(STATES))
    for state, reached, seconds, value in rows:
        system[STATES.index(state), STATES.index(reached)] -= np.exp(-seconds / DISCOUNT_S) / 2
        earned[STATES.index(state)] += value / 2
    transitions = np.zeros(len(rows), TRANSITION)
    left, reached, transitions["seconds"], transitions["value"] = zip(*rows, strict=True)
    transitions["left"], transitions["reached"] = as_states(left), as_states(reached)
    return transitions, np.linalg.solve(system, earned)


def test_the_table_has_the_exact_values(process):
    transitions, exact = process
    assert learn_table(transitions, 0)(as_states(STATES)) == pytest.approx(exact, abs=1e-6)
    smoothed = learn_table(np.tile(transitions, 500))
    assert smoothed(as_states(STATES)) == pytest.approx(exact, abs=0.01)


def test_the_network_comes_close_covers_unseen_cells_and_is_adopted_whole(process, tmp_path):
    pytest.importorskip("torch")
    from planner.training.value_network import learn_network

    (transitions, exact), nearby = process, as_states(STATES)
    nearby["lat"] += 0.011
    assert h3.latlng_to_cell(50.011, 10.0, 8) != h3.latlng_to_cell(*PLACES[0], 8)
    adopt("Learned", Values(learn_network(transitions, tmp_path, 0, steps=400), 2.0))
    network = values_for("Learned").estimate
    assert network(as_states(STATES)) == pytest.approx(exact, abs=0.15)
    assert network(nearby) == pytest.approx(exact, abs=0.5)
    assert not learn_table(transitions)(nearby).any()
    assert networks() == [network.graph] and network.graph.half_path.exists()
    adopt("Learned", worth(1))
    assert not networks()


def test_a_site_has_no_values_until_it_adopts_some_and_damage_is_named():
    assert values_for("New") is None
    adopt("New", worth(3))
    assert (values_for("New").estimate.worths == worth(3).estimate.worths).all()
    assert values_for("Another") is None
    adopt("New", worth(4))
    (folder_of("New") / "table.npz").write_bytes(b"cut short")
    with pytest.raises(PlannerError, match="roost train"):
        values_for("New")
