"""The benchmark's readers, and the search against exhaustive enumeration by its own scorer."""

import json
import math
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from tests.benchmarks.instances import Instance, read_instances
from tests.benchmarks.scoring import score
from tests.benchmarks.solve import main, solve_instance

SQUARE = "NODE_COORD_SECTION\n1 0 0\n2 0 30\n3 40 30\n4 40 0\n"
DEMANDS = "DEMAND_SECTION\n1 0\n2 1\n3 1\n4 1\n"
FILES = {
    "tour": (f"TYPE: TSP\n{SQUARE}EOF", 140),
    "capacity": (f"TYPE : CVRP\nCAPACITY : 2\n{SQUARE}{DEMANDS}", 180),
    "reloads": (
        f"TYPE: MTVRPTWR\nCAPACITY: 2\nVEHICLES: 1\n{SQUARE}{DEMANDS}"
        "TIME_WINDOW_SECTION\n1 0 999\n2 0 999\n3 0 999\n4 0 40\n"
        "RELEASE_TIME_SECTION\n1 0\n2 0\n3 50\n4 0\nVEHICLES_RELOAD_DEPOT_SECTION\n1 1\n",
        200,
    ),
    "stations": (
        "TYPE: EVRP\nCAPACITY: 9\nENERGY_CAPACITY: 160\nENERGY_CONSUMPTION: 2\n"
        f"{SQUARE}DEMAND_SECTION\n1 0\n2 1\n3 1\nSTATIONS_COORD_SECTION\n4\n",
        160,
    ),
    "solomon": (
        "A1\nVEHICLE\nNUMBER CAPACITY\n 2 9\nCUST NO.\n0 0 0 0 0 999 0\n"
        "1 0 30 1 0 30 10\n2 40 0 1 0 89 10\n",
        140,
    ),
    "schneider": (
        "StringID Type x y demand Ready Due Service\nD0 d 0 0 0 0 999 0\nS1 f 40 0 0 0 999 0\n"
        "C1 c 60 0 1 0 999 5\n\nQ tank /50/\nC load /9/\nr use /1/\ng refill /2/\nv speed /1/\n",
        120,
    ),
    "cheng": ("CustNum 1\nDroneNum 1\n#Node\n0 0 0 0 0 999\n1 3 4 1 9 99\n2 0 0 0 0 999\n", 10),
    "tours": ("[[[0, 0], [1, 1], [0, 1], [1, 0]]]", 4),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_solved_to_the_cost_worked_by_hand(name, tmp_path, monkeypatch, capsys):
    text, cost = FILES[name]
    (tmp_path / name).write_text(text)
    monkeypatch.setattr(sys, "argv", ["solve", str(tmp_path / name), "--iterations", "500"])
    main()
    result = json.loads(capsys.readouterr().out)
    assert (result["cost"], result["unserved"]) == (pytest.approx(cost), 0)


def test_the_scorer_refuses_what_breaks_a_rule(tmp_path):
    (tmp_path / "a").write_text(FILES["schneider"][0])
    (instance,) = read_instances(tmp_path / "a")
    tight = replace(instance, closes=np.array([999, 999, 100.0]))
    assert score(instance, [[1, 2, 1]]) == (120, 0)
    for case, route, fault in [(instance, [1, 2], "out of charge"), (tight, [1, 2, 1], "late")]:
        with pytest.raises(ValueError, match=fault):
            score(case, [route])


@pytest.mark.parametrize("full_recharge", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_charging_stops_match_exhaustive_enumeration(seed, full_recharge):
    dice = np.random.default_rng(seed)
    opens = np.array([0, 0, 0, *dice.uniform(0, 250, 3)])
    instance = Instance(
        "tiny",
        np.array([[50, 50], [30, 50], [70, 50], *dice.uniform(20, 80, (3, 2))]),
        vehicles=1,
        opens=opens,
        closes=opens + np.array([900, 900, 900, 220, 220, 220]),
        chargers=[1, 2],
        battery=75.0,
        charge_time=1.0,
        full_recharge=full_recharge,
    )
    best = math.inf
    for (a, b, c), gaps in product(
        permutations([3, 4, 5]), product([[], [1], [2], [1, 2], [2, 1]], repeat=4)
    ):
        with suppress(ValueError):
            best = min(
                best, score(instance, [[*gaps[0], a, *gaps[1], b, *gaps[2], c, *gaps[3]]])[0]
            )
    result = solve_instance(instance, 0, iterations=500)
    assert (math.inf if result["unserved"] else result["cost"]) == pytest.approx(best)


@pytest.mark.parametrize("folder", ["cvrp_x", "mtvrptwr", "vrptw"])
def test_published_solutions_score_their_published_costs(shared, folder):
    for solution in sorted((shared / "data" / "routing" / folder).glob("*.sol"))[::17]:
        (path,) = set(solution.parent.glob(f"{solution.stem}.???")) - {solution}
        lines = solution.read_text().splitlines()
        routes = [[int(n) for n in line.split(":")[1].split()] for line in lines if "Route" in line]
        (cost,) = (float(line.split()[-1]) for line in lines if line.startswith("Cost"))
        scale = 10 if folder == "mtvrptwr" else 1
        assert score(read_instances(path)[0], routes) == (pytest.approx(cost / scale), 0)
