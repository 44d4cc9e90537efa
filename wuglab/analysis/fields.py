"""Conversion of estimates to the fields of records."""

from typing import Any

import numpy as np

from wuglab.analysis.estimate import Estimate


def to_finite_float(value: Any) -> float | None:
    return None if value is None or not np.isfinite(value) else float(value)


def compute_clipped_interval(
    estimate: Estimate, level: float = 0.95, floor: float = -1, ceiling: float = 1
) -> tuple[float, float] | tuple[None, None]:
    """Return the interval of `estimate` at confidence `level`, clipped to [`floor`, `ceiling`]."""
    low, high = estimate.compute_interval(level)
    return (None, None) if low is None or high is None else (max(low, floor), min(high, ceiling))


def build_estimate_fields(name: str, estimate: Estimate, **bounds: float) -> dict[str, Any]:
    """Return the fields of an `IntervalRecord`, with the point estimate under `name`."""
    low, high = compute_clipped_interval(estimate, **bounds)
    attributes = {key: getattr(estimate, key) for key in ("sd", "runs", "items", "over", "reason")}
    return {name: estimate.value, "low": low, "high": high, **attributes}


def build_interval_fields(name: str, estimate: Estimate, **bounds: float) -> dict[str, Any]:
    """Return the fields `name`, `<name>_low` and `<name>_high`."""
    low, high = compute_clipped_interval(estimate, **bounds)
    return {name: estimate.value, f"{name}_low": low, f"{name}_high": high}


def build_test_fields(name: str, estimate: Estimate) -> dict[str, Any]:
    """Return the result of `build_estimate_fields`, plus the uncorrected `p`."""
    return build_estimate_fields(name, estimate) | {"p": estimate.compute_p_value()}
