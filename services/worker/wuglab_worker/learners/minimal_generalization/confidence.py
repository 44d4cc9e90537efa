"""Confidence limits of a rule's reliability, by the formula of Mikheev (1997) that Albright & Hayes (2003) use."""

import math
from functools import cache

import numpy as np

_INTEGRATION_POINT_COUNT = 4001


@cache
def compute_t_quantile(level: float, degrees_of_freedom: int) -> float:
    """Return the quantile of Student's t distribution at `level`, which must be at least 0.5.

    With ν = `degrees_of_freedom` and t = √ν tan θ, the density of θ is proportional to cos(θ) ** (ν - 1).
    """
    angles = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(degrees_of_freedom)), _INTEGRATION_POINT_COUNT)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** (degrees_of_freedom - 1)
    cumulative_density = np.concatenate([[0], np.cumsum(density)])
    angle = np.interp((2 * level - 1) * cumulative_density[-1], cumulative_density, angles)
    return math.sqrt(degrees_of_freedom) * math.tan(angle)


@cache
def compute_confidence_limits(hits: int, scope: int, level: float) -> tuple[float, float]:
    """Return the lower and upper one-sided limits of `hits / scope` at `level`. `scope` must be at least 2."""
    reliability = (hits + 0.5) / (scope + 1)
    margin = compute_t_quantile(level, scope - 1) * math.sqrt(reliability * (1 - reliability) / scope)
    return max(0.0, reliability - margin), min(1.0, reliability + margin)
