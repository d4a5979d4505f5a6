"""The mildest safe way on, or down, for a flight that is in the air."""

from planner.diversion.choice import SOON_S, Diversion, divert, is_minor
from planner.diversion.menu import least_charge
from planner.diversion.predicament import LEAD_S, Aim, Predicament, Way
from planner.diversion.pricing import in_wind
from planner.diversion.refuge import Refuge, refuge

__all__ = [
    "LEAD_S",
    "SOON_S",
    "Aim",
    "Diversion",
    "Predicament",
    "Refuge",
    "Way",
    "divert",
    "in_wind",
    "is_minor",
    "least_charge",
    "refuge",
]
