"""How far along its track a drone is, how far beside it, and what it should have used."""

import math
from dataclasses import replace

import numpy as np

from maps.arrays import Floats
from planner.flight import INSTANT_S, Flight, Track

BESIDE_M = 10.0  # nearer than this, it is on its track
REJOINING_MS = 8.0
LOOK_AHEAD = 6  # legs, as reports of the next waypoint can be lost
FIRST_GUESS_S = 240.0  # how much flying the belief that it keeps time is worth


class Progress:
    """Along one track."""

    def __init__(self, flight: Flight) -> None:
        self.track = flight.track
        self.priced = flight.track  # the same, in the wind as it is now known
        self.position: Floats = flight.track.points[0]
        self.elapsed_s = self.aside_m = 0.0
        self._located_s = math.nan
        self._joined = flight.origin is not None  # or else it makes for its waypoint from anywhere
        self._flown_s = self._gained_s = FIRST_GUESS_S

    @property
    def slowness(self) -> float:
        """The time that it takes, over the time planned."""
        return max(1.0, self._flown_s / max(self._gained_s, 1.0))

    @property
    def left_wh(self) -> float:
        return self.priced.energy_wh - self.priced.used_at_wh(self.elapsed_s)

    @property
    def is_beside(self) -> bool:
        return self.aside_m > BESIDE_M

    @property
    def rejoining_s(self) -> float:
        """What it loses by flying to its next waypoint from beside its track."""
        if not self.is_beside:
            return 0.0
        rest = self.track.after(self.elapsed_s)
        on_track, waypoint = rest.points[:2]
        further_m = math.dist(self.position, waypoint) - math.dist(on_track, waypoint)
        return max(further_m, 0.0) / REJOINING_MS + abs(float(self.position[2] - on_track[2]))

    def locate(
        self, position: Floats, released: bool, heading_for: int, drops_made: int, at_s: float
    ) -> tuple[float, float]:
        """Returns the seconds since it was last located, and the seconds gained on the track."""
        track, before_s = self.track, self.elapsed_s
        # A drop is one waypoint to an autopilot, down and up again.
        if heading_for in track.drops and (released or drops_made > track.drops.index(heading_for)):
            heading_for += 1
        aside_m, elapsed_s = _nearest(track, position, heading_for)
        if aside_m > BESIDE_M and self._joined:
            later = range(heading_for, min(heading_for + LOOK_AHEAD, len(track.points)))
            further = min(_nearest(track, position, point) for point in later)
            aside_m, elapsed_s = further if further[0] <= BESIDE_M else (aside_m, elapsed_s)
        elif aside_m > BESIDE_M:  # even from beyond its waypoint, it will make for that first
            elapsed_s = min(elapsed_s, float(track.elapsed_s[heading_for]) - 2 * INSTANT_S)
        if drops_made:
            elapsed_s = max(elapsed_s, float(track.elapsed_s[track.drops[drops_made - 1]]))
        self.position, self.aside_m, self.elapsed_s = position, aside_m, elapsed_s
        self._joined = not self.is_beside
        seconds, self._located_s = at_s - self._located_s, at_s
        return (seconds, elapsed_s - before_s) if seconds >= 0 else (0.0, 0.0)

    def leave(self) -> None:
        """It is being steered, so to be on a later leg is not to have passed its waypoint."""
        self._joined = False

    def predicted_wh(self, seconds: float, gained_s: float) -> float:
        """For the stretch just flown, and for any time that was lost on it."""
        priced, mean_w = self.priced, self.priced.energy_wh / self.priced.duration_s
        stretch_wh = priced.used_at_wh(self.elapsed_s) - priced.used_at_wh(
            self.elapsed_s - gained_s
        )
        return max(0.0, stretch_wh + mean_w * (seconds - gained_s))

    def time(self, seconds: float, gained_s: float) -> None:
        self._flown_s, self._gained_s = self._flown_s + seconds, self._gained_s + gained_s

    def release_in_s(self, drops_made: int) -> float:
        """Negative once it is past a drop that is not yet accounted for."""
        drops = self.track.drops[drops_made:]
        return float(self.track.elapsed_s[drops[0]]) - self.elapsed_s if drops else math.inf

    def rest(self) -> Track:
        """From where the drone really is."""
        rest, extra_s = self.priced.after(self.elapsed_s), self.rejoining_s
        if not self.is_beside:
            return rest
        later = np.arange(len(rest.points)) > 0
        return replace(
            rest,
            points=np.vstack([self.position, rest.points[1:]]),
            elapsed_s=rest.elapsed_s + later * extra_s,
            used_wh=rest.used_wh + later * extra_s * self.priced.energy_wh / self.priced.duration_s,
        )


def _nearest(track: Track, position: Floats, heading_for: int) -> tuple[float, float]:
    """How far a position is from one leg, and the time at which the leg passes it."""
    (x0, y0, z0), (x1, y1, z1) = track.points[heading_for - 1 : heading_for + 1].tolist()
    from_s, until_s = track.elapsed_s[heading_for - 1 : heading_for + 1].tolist()
    (x, y, z), dx, dy, dz = position.tolist(), x1 - x0, y1 - y0, z1 - z0
    along = (x - x0) * dx + (y - y0) * dy + (z - z0) * dz
    share = min(max(along / max(dx * dx + dy * dy + dz * dz, 1e-9), 0.0), 1.0)
    on_leg = x0 + share * dx, y0 + share * dy, z0 + share * dz
    return math.dist((x, y, z), on_leg), from_s + share * (until_s - from_s)
