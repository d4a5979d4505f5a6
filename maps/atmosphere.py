"""The ICAO standard atmosphere, below the tropopause."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maps.arrays import Floats

SEA_LEVEL_HPA = 1013.25
SEA_LEVEL_K = 288.15
FREEZING_K = 273.15
LAPSE_K_PER_M = 0.0065
DRY_AIR_J_PER_KG_K = 287.053
_PRESSURE_EXPONENT = 5.25588


def standard_k(alt_amsl_m: ArrayLike) -> Floats:
    return np.asarray(SEA_LEVEL_K - LAPSE_K_PER_M * np.asarray(alt_amsl_m, float))


def pressure_share(alt_amsl_m: ArrayLike) -> Floats:
    """The pressure at an altitude, as a share of that at sea level."""
    return np.asarray((standard_k(alt_amsl_m) / SEA_LEVEL_K) ** _PRESSURE_EXPONENT)


def density_kg_m3(
    alt_amsl_m: ArrayLike, temperature_c: NDArray[np.floating], sea_level_hpa: NDArray[np.floating]
) -> Floats:
    """Of dry air. A temperature or pressure that is NaN is taken as standard."""
    kelvin = np.where(np.isnan(temperature_c), standard_k(alt_amsl_m), temperature_c + FREEZING_K)
    hpa = np.where(np.isnan(sea_level_hpa), SEA_LEVEL_HPA, sea_level_hpa)
    return np.asarray(100 * hpa * pressure_share(alt_amsl_m) / (DRY_AIR_J_PER_KG_K * kelvin))
