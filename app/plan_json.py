"""A plan as JSON, for other programs."""

from datetime import datetime
from typing import Any

from planner.flight import Flight, Plan
from planner.operation import Operation


def plan_json(operation: Operation, plan: Plan) -> dict[str, Any]:
    return {
        "start": datetime.fromtimestamp(plan.start_s, operation.timezone).isoformat(),
        "flights": [_flight_json(operation, flight, plan.start_s) for flight in plan.flights],
        "unserved": [{"id": order, "reason": reason} for order, reason in plan.unserved.items()],
        "model": {
            "backend": plan.model_backend,
            "ms": round(plan.model_ms, 1),
            "why_not_tensorrt": plan.model_why_not or None,
        },
    }


def _flight_json(operation: Operation, flight: Flight, start_s: float) -> dict[str, Any]:
    assert flight.origin and flight.destination
    return {
        "drone": flight.drone.id,
        "from": flight.origin.site,
        "from_pad": flight.origin.number,
        "to": flight.destination.site,
        "to_pad": flight.destination.number,
        "battery_start_wh": round(flight.battery_start_wh, 2),
        "battery_end_wh": round(flight.battery_end_wh, 2),
        "orders": [
            {"id": order.id, "at_s": round(at_s - start_s, 2)} for order, at_s in flight.deliveries
        ],
        "track": flight.geographic_track(operation.world.projection, start_s).tolist(),
    }
