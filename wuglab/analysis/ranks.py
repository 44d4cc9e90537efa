"""Spearman's correlation, with mid-ranks for ties."""

import numpy as np
import numpy.typing as npt
from scipy.stats import rankdata

type FloatArray = npt.NDArray[np.float64]

PERMUTATION_COUNT = 9_999
MAX_PERMUTATION_BATCH_ELEMENTS = 2_000_000


def compute_standardised_ranks(values: FloatArray) -> FloatArray:
    """Return ranks along the last axis, with mean 0 and variance 1; NaN where `values` is constant."""
    # Rounding ties values that differ only by floating-point summation order.
    ranks = rankdata(np.round(values, 12), axis=-1) - (values.shape[-1] + 1) / 2
    rank_sd = np.sqrt((ranks**2).mean(axis=-1, keepdims=True))
    standardised: FloatArray = ranks / np.where(rank_sd > 0, rank_sd, np.nan)
    return standardised


def compute_spearman(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the correlation along the last axis; NaN where `first` or `second` is constant."""
    return np.asarray(
        np.clip((compute_standardised_ranks(first) * compute_standardised_ranks(second)).mean(axis=-1), -1, 1)
    )


def compute_permutation_p_value(first: FloatArray, second: FloatArray, seed: int) -> float:
    """Return the correlation's two-sided p-value, counting the observed order as one permutation."""
    first_ranks, second_ranks = compute_standardised_ranks(first), compute_standardised_ranks(second)
    generator = np.random.default_rng(seed)
    batch_size = max(1, MAX_PERMUTATION_BATCH_ELEMENTS // len(first_ranks))
    extreme_count = 0
    for offset in range(0, PERMUTATION_COUNT, batch_size):
        shuffled = generator.permuted(
            np.tile(second_ranks, (min(batch_size, PERMUTATION_COUNT - offset), 1)), axis=1
        )
        extreme_count += int((np.abs(shuffled @ first_ranks) >= abs(second_ranks @ first_ranks) - 1e-9).sum())
    return (extreme_count + 1) / (PERMUTATION_COUNT + 1)


def compute_spearman_pseudovalues(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the correlation plus each item's influence, including its effect on other items' ranks."""
    first_ranks, second_ranks = compute_standardised_ranks(first), compute_standardised_ranks(second)
    rho = float((first_ranks * second_ranks).mean())
    if np.isnan(rho):
        return np.full(len(first_ranks), np.nan)
    direct_influence = first_ranks * second_ranks - rho * (first_ranks**2 + second_ranks**2) / 2
    influence = (
        direct_influence
        + _compute_rank_influence(first_ranks, second_ranks - rho * first_ranks)
        + _compute_rank_influence(second_ranks, first_ranks - rho * second_ranks)
    )
    pseudovalues: FloatArray = rho + influence - influence.mean()
    return pseudovalues


def _compute_rank_influence(ranks: FloatArray, gradients: FloatArray) -> FloatArray:
    """Return each item's influence through the ranks of other items.

    An item raises the rank of each item above it by 1, and of each item tied with it by 0.5. `gradients` is
    the derivative of the correlation with respect to `ranks`.
    """
    _, tie_groups, tie_sizes = np.unique(ranks, return_inverse=True, return_counts=True)
    totals = np.bincount(tie_groups, gradients)
    totals_above = totals.sum() - np.cumsum(totals) + totals / 2
    rank_sd = (np.cumsum(tie_sizes) - tie_sizes / 2)[tie_groups].std()
    influence: FloatArray = totals_above[tie_groups] / rank_sd
    return influence
