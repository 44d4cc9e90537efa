"""A point estimate with its variance components, and the intervals and tests derived from them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtri, stdtrit

MIN_RUNS_FOR_RUN_VARIANCE = 5
MIN_P_VALUE = 1e-12
TARGET_POWER = 0.8

type EstimateScale = Literal["share", "difference of shares", "plain"]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    value: float | None = None
    sd: float | None = None
    """Standard deviation between runs."""
    runs: int = 0
    items: float = 0
    """Mean number of rows per run."""
    variance_components: tuple[tuple[float, float], ...] = ()
    """The variance and degrees of freedom of each source of error; empty if there is no interval."""
    independent_variance: float = 0
    """The variance that independent rows would give."""
    skews: tuple[float, ...] = ()
    """Estimates of the error's skewness."""
    effective_family_count: float = 0
    """The number of equally weighted families that would give the same precision."""
    scale: EstimateScale = "plain"
    reason: str | None = None

    @property
    def over(self) -> Literal["runs and items", "items"] | None:
        if not self.variance_components:
            return None
        return "items" if self.runs < MIN_RUNS_FOR_RUN_VARIANCE else "runs and items"

    @property
    def variance(self) -> float:
        return sum(variance for variance, _ in self.variance_components)

    def _compute_critical_value(self, tail: float) -> float:
        weighted_squares = sum(
            variance * stdtrit(degrees_of_freedom, tail) ** 2
            for variance, degrees_of_freedom in self.variance_components
        )
        return float(
            np.sqrt(weighted_squares / self.variance)
            if self.variance
            else -stdtrit(self.variance_components[0][1], tail)
        )

    def _compute_margin(self, tail: float, side: float) -> float:
        """Return the margin of error below (`side` -1) or above (1) the value. Skewness only increases it."""
        critical_value = self._compute_critical_value(tail)
        skewness = max([0.0, *(side * skew for skew in self.skews)])
        return float(
            np.sqrt(self.variance) * (critical_value + skewness * (2 * min(critical_value, 3) ** 2 + 1) / 6)
        )

    def compute_interval(self, level: float = 0.95) -> tuple[float, float] | tuple[None, None]:
        if self.value is None or not self.variance_components:
            return None, None
        tail = (1 - level) / 2
        if self.scale != "share":
            return self.value - self._compute_margin(tail, -1), self.value + self._compute_margin(tail, 1)
        return self._compute_share_interval(self.value, tail)

    def _compute_share_interval(self, share: float, tail: float) -> tuple[float, float]:
        """Return the Clopper–Pearson interval at the effective sample size, widened to a score interval.

        A `share` that is too near 0 or 1 by chance also has too small a variance, so the interval includes
        every candidate share that is consistent at the candidate's variance. That is proportional to
        share × (1 - share) for row noise, and to its power 1.5 for families and runs, which matches the
        skewness of a beta distribution.
        """
        bernoulli_variance, critical_value = share * (1 - share), self._compute_critical_value(tail)
        has_variance = min(bernoulli_variance, self.variance) > 1e-15
        effective_size = (
            bernoulli_variance / self.variance if has_variance else self.effective_family_count
        ) * (ndtri(tail) / critical_value) ** 2
        successes, failures = effective_size * share, effective_size * (1 - share)
        low = float(betaincinv(successes, failures + 1, tail)) if successes > 1e-9 else 0.0
        high = float(betaincinv(successes + 1, failures, 1 - tail)) if failures > 1e-9 else 1.0
        if has_variance:
            row_variance = min(self.independent_variance, self.variance)

            def compute_score_residual(candidate: float) -> float:
                ratio = candidate * (1 - candidate) / bernoulli_variance
                variance = row_variance * ratio + (self.variance - row_variance) * ratio**1.5
                return float((candidate - share) ** 2 - critical_value**2 * variance)

            low = brentq(compute_score_residual, 0, low) if compute_score_residual(low) < 0 else low
            high = brentq(compute_score_residual, high, 1) if compute_score_residual(high) < 0 else high
        return min(low, share), max(high, share)

    def compute_p_value(self) -> float | None:
        """Return the two-sided p-value against 0: 1 minus the lowest level whose interval contains 0."""
        if self.value is None or not self.variance_components:
            return None
        magnitude, side = abs(self.value), -np.sign(self.value)
        if magnitude <= self._compute_margin(0.5, side) + 1e-12:
            return 1.0
        if magnitude >= self._compute_margin(MIN_P_VALUE / 2, side):
            return MIN_P_VALUE
        root = brentq(
            lambda log_p: self._compute_margin(np.exp(log_p) / 2, side) - magnitude, np.log(MIN_P_VALUE), 0
        )
        return float(np.exp(root))

    def compute_detectable_effect(self, alpha: float, *, increase: bool = False) -> float | None:
        """Return the true decrease, or `increase`, that a test at `alpha` detects with `TARGET_POWER`."""
        if not self.variance_components:
            return None
        margin = self._compute_margin(alpha / 2, -1 if increase else 1)
        return margin + float(np.sqrt(self.variance)) * self._compute_critical_value(1 - TARGET_POWER)
