"""Estimates of association between paired values, computed per run and then averaged."""

from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from wuglab.analysis.estimate import Estimate
from wuglab.analysis.ranks import FloatArray, compute_spearman_pseudovalues
from wuglab.analysis.sample import Sample
from wuglab.analysis.uncertainty import estimate_mean

MIN_PAIRED_ITEMS = 3


def estimate_kappa(first: npt.NDArray[Any], second: npt.NDArray[Any], sample: Sample) -> Estimate:
    """Return Cohen's κ between the labels `first` and `second`."""
    codes = pd.factorize(np.concatenate([first, second]))[0].astype(float)
    first_codes, second_codes = codes[: len(first)], codes[len(first) :]
    return _estimate_from_pseudovalues(
        _compute_kappa_pseudovalues, first_codes, second_codes, sample, "both always give the same one class"
    )


def estimate_rank_correlation(first: FloatArray, second: FloatArray, sample: Sample) -> Estimate:
    """Return Spearman's ρ between `first` and `second`, ignoring rows where either is NaN."""
    return _estimate_from_pseudovalues(
        compute_spearman_pseudovalues, first, second, sample, "one side does not vary"
    )


def _estimate_from_pseudovalues(
    compute_pseudovalues: Callable[[FloatArray, FloatArray], FloatArray],
    first: FloatArray,
    second: FloatArray,
    sample: Sample,
    constant_input_reason: str,
) -> Estimate:
    values, reason = np.full(len(sample), np.nan), f"there are under {MIN_PAIRED_ITEMS} paired items"
    is_complete = ~(np.isnan(first) | np.isnan(second))
    for run in sample.present_runs:
        if (mask := is_complete & (sample.runs == run)).sum() >= MIN_PAIRED_ITEMS:
            values[mask], reason = compute_pseudovalues(first[mask], second[mask]), constant_input_reason
    return estimate_mean(values, sample, "difference of shares", empty_reason=reason)


def _compute_kappa_pseudovalues(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return Cohen's κ plus each item's influence on it."""
    first_codes, second_codes = first.astype(np.intp), second.astype(np.intp)
    class_count = max(first_codes.max(), second_codes.max()) + 1
    first_shares, second_shares = (
        np.bincount(codes, minlength=class_count) / len(codes) for codes in (first_codes, second_codes)
    )
    agrees, chance_agreement = first_codes == second_codes, float(first_shares @ second_shares)
    if chance_agreement > 1 - 1e-12:
        return np.full(len(first_codes), np.nan)
    kappa = (agrees.mean() - chance_agreement) / (1 - chance_agreement)
    influence = (
        agrees
        - agrees.mean()
        - (1 - kappa) * (second_shares[first_codes] + first_shares[second_codes] - 2 * chance_agreement)
    )
    return np.asarray(kappa + influence / (1 - chance_agreement))
