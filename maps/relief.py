"""How much higher the ground may be, between samples far apart, than interpolation says.

A crest hides about half of its bend, the second difference of its samples. Up to
`MOST_UNSEEN_M` of that is added to the clearance; ground that may hide more is not flown over.
"""

import numpy as np

from maps.arrays import Heights

FINE_M = 100.0
"""The usual clearance allows for what lies between samples this close."""
CRESTS_SHOW_M = 300.0
"""Samples further apart miss whole hills, so in hilly country none of them can be trusted."""
MOST_UNSEEN_M = 30.0


def unseen_m(heights_m: Heights, spacing_m: float) -> Heights:
    """Round each sample; NaN where it is a void."""
    bend_m = np.zeros_like(heights_m)
    if spacing_m > FINE_M:
        bend_m[1:-1] = np.fmax(bend_m[1:-1], -np.diff(heights_m, 2, axis=0))
        bend_m[:, 1:-1] = np.fmax(bend_m[:, 1:-1], -np.diff(heights_m, 2, axis=1))
    if spacing_m > CRESTS_SHOW_M:
        bend_m[:] = bend_m.max()
    return np.where(np.isnan(heights_m), heights_m, bend_m / 2).astype(np.float32)
