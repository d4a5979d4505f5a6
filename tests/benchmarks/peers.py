"""Other solvers on the same instances, each on one thread and with its own default settings.

A peer takes an instance and a deadline, and gives routes numbered as ours are. As with ours,
the clock covers building its model and its first solution, and `score` has the last word.
"""

import math
import time

import numpy as np

from tests.benchmarks.scoring import score


def solve_with(peer, instance, seconds):
    """Like `solve_instance`, but an infeasible answer has a `fault` in place of a cost."""
    began_s = time.perf_counter()
    routes = PEERS[peer](instance, began_s + seconds)
    result = {"routes": routes, "seconds": round(time.perf_counter() - began_s, 3)}
    try:
        cost, unserved = score(instance, routes)
    except ValueError as error:
        return result | {"fault": str(error)}
    return result | {"cost": cost, "unserved": unserved}


def run_pyvrp(data, deadline_s):
    """Its best routes. `MaxRuntime` would start the clock only after the first local search."""
    import pyvrp

    result = pyvrp.solve(data, lambda _: time.perf_counter() >= deadline_s, collect_stats=False)
    return result.best.routes()


def pyvrp_stops(route, depots):
    """From the first depot to the last, with clients numbered after the depots."""
    return [stop.idx + depots * stop.is_client() for stop in route]


def _whole(instance, values):
    """Peers count in integers. Scaled as PyVRP's own reader scales these sets, nothing is lost."""
    unit = 10 if instance.rounding == "tenths" else 1
    return np.round(unit * np.minimum(values, 2**40)).astype(np.int64)


def _pyvrp(instance, deadline_s):
    import pyvrp

    demand, service, opens, closes, release = _whole(
        instance,
        [instance.demand, instance.service, instance.opens, instance.closes, instance.release],
    ).tolist()

    def window(node):
        return {"tw_early": opens[node], "tw_late": closes[node]} if instance.timed else {}

    clients = [
        pyvrp.Client(
            node,
            delivery=[demand[node]],
            service_duration=service[node],
            release_time=release[node],
            **window(node),
        )
        for node in instance.customers.tolist()
    ]
    fleet = pyvrp.VehicleType(
        instance.vehicles or len(clients),
        capacity=[int(_whole(instance, instance.capacity))],
        reload_depots=[0] if instance.reloads else [],
        **window(0),
    )
    places = [pyvrp.Location(x, y) for x, y in instance.xy.tolist()]
    legs = [_whole(instance, instance.distances())]
    data = pyvrp.ProblemData(places, clients, [pyvrp.Depot(0, **window(0))], [fleet], legs, legs)
    return [pyvrp_stops(route, 1)[1:-1] for route in run_pyvrp(data, deadline_s)]


def _ortools(instance, deadline_s):
    """Capacities only. It is given matrices, since callbacks into Python would slow it down."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    demand, capacity = _whole(instance, instance.demand), int(_whole(instance, instance.capacity))
    vehicles = instance.vehicles or math.ceil(1.2 * demand.sum() / capacity) + 3
    manager = pywrapcp.RoutingIndexManager(len(instance.xy), vehicles, 0)
    model = pywrapcp.RoutingModel(manager)
    legs = model.RegisterTransitMatrix(_whole(instance, instance.distances()).tolist())
    model.SetArcCostEvaluatorOfAllVehicles(legs)
    model.AddDimension(model.RegisterUnaryTransitVector(demand.tolist()), 0, capacity, True, "load")

    search = pywrapcp.DefaultRoutingSearchParameters()
    search.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.SAVINGS
    search.local_search_metaheuristic = (
        routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    )
    search.time_limit.FromMilliseconds(max(1, round(1000 * (deadline_s - time.perf_counter()))))
    solution = model.SolveWithParameters(search)

    def stops(index):
        while not model.IsEnd(index := solution.Value(model.NextVar(index))):
            yield manager.IndexToNode(index)

    starts = map(model.Start, range(vehicles)) if solution else ()
    return [route for start in starts if (route := list(stops(start)))]


def _lkh(instance, deadline_s):
    """Tours only. elkai takes no time limit, so LKH makes its usual ten runs, however long."""
    import elkai

    tour = elkai.DistanceMatrix(_whole(instance, instance.distances()).tolist()).solve_tsp()[:-1]
    return [np.roll(tour, -tour.index(0))[1:].tolist()]


PEERS = {"PyVRP": _pyvrp, "OR-Tools": _ortools, "LKH": _lkh}
