"""What a track costs in other air than it was planned for. Nothing is ever made cheaper."""

from dataclasses import replace

import numpy as np

from maps.errors import MapError
from planner.energy import Segments, energy_wh
from planner.flight import Flight
from planner.operation import Operation


def in_wind(operation: Operation, flight: Flight, error_ms: tuple[float, float]) -> Flight:
    """At the same ground speeds, which an autopilot holds, in the forecast plus an error."""
    track, world = flight.track, operation.world
    steps, seconds = np.diff(track.points, axis=0), np.diff(track.elapsed_s)
    middles = track.points[1:] - steps / 2
    xy, times_s = middles[:, :2], flight.start_s + track.elapsed_s[1:] - seconds / 2
    try:
        wind_ms = world.wind.velocity_ms(xy, middles[:, 2] - world.terrain.ground_m(xy), times_s)
    except MapError:
        return flight
    air = world.wind.conditions(xy, times_s)
    airspeed_ms = np.linalg.norm(steps[:, :2] / seconds[:, None] - wind_ms - error_ms, axis=1)
    segments = Segments(
        seconds, steps[:, 2], airspeed_ms, air.density_kg_m3(middles[:, 2]), air.temperature_c
    )
    left_kg = np.cumsum([0.0, *(order.weight_kg for order in reversed(flight.aboard))])[::-1]
    payload_kg = left_kg[np.searchsorted(track.drops, np.arange(len(steps)), side="right")]
    priced_wh = energy_wh(flight.drone.aircraft, operation.rules, segments, payload_kg)
    used_wh = np.append(0.0, np.cumsum(np.fmax(priced_wh, np.diff(track.used_wh))))
    return replace(flight, track=replace(track, used_wh=used_wh))


def scaled(flight: Flight, factor: float) -> Flight:
    if factor <= 1:
        return flight
    return replace(flight, track=replace(flight.track, used_wh=flight.track.used_wh * factor))
