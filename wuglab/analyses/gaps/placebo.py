"""The rate at which the gap test calls lists of ordinary words different, from the controls' stored scores."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from wuglab.analyses.gaps.estimator import AdjustedComparison, ScoredWords, compare_with_controls
from wuglab.analysis.estimate import EstimateScale
from wuglab.analysis.sample import Sample
from wuglab.split.seeds import derive_seed, draw_permutation
from wuglab.split.splits import BoolArray, IndexArray

PLACEBO_LIST_COUNT = 200


def merge_runs_by_repeat(
    controls: ScoredWords, run_repeats: IndexArray, run_seeds: IndexArray
) -> ScoredWords:
    """Return `controls` with one run for each repeat and seed, in which every control has a score.

    `run_repeats` and `run_seeds` are 0-based, and indexed by run code.
    """
    repeats, seeds = run_repeats[controls.sample.runs], run_seeds[controls.sample.runs]
    sample = Sample(
        runs=repeats * (seeds.max() + 1) + seeds,
        splits=repeats,
        families=np.unique(controls.sample.families, return_inverse=True)[1],
        weights=controls.sample.weights,
    )
    return dataclasses.replace(controls, sample=sample)


def is_list_different(controls: ScoredWords, list_mask: BoolArray, scale: EstimateScale) -> bool | None:
    """Return whether the rows in `list_mask` differ at p < 0.05 from the other families; None if untestable."""
    is_related = np.isin(controls.sample.families, controls.sample.families[list_mask], kind="table")
    comparison = compare_with_controls(
        controls.select_rows(list_mask), controls.select_rows(~is_related), scale
    )
    low, high = comparison.difference.compute_interval() if comparison else (None, None)
    return None if low is None or high is None else not low <= 0 <= high


def compute_placebo_rate(
    comparison: AdjustedComparison, controls: ScoredWords, scale: EstimateScale, seed: int
) -> float | None:
    """Return the share of placebo lists called different. `controls` is a result of `merge_runs_by_repeat`."""
    outcomes = [
        is_list_different(controls, mask, scale) for mask in _draw_lists(comparison.gaps, controls, seed)
    ]
    tested = [outcome for outcome in outcomes if outcome is not None]
    return sum(tested) / len(tested) if tested else None


def _draw_lists(gaps: ScoredWords, controls: ScoredWords, seed: int) -> Iterator[BoolArray]:
    """Yield masks of `controls` with as many families per stratum as `gaps` has, but at most half of them."""
    (strata, _), row_groups = np.unique(
        np.stack([controls.strata, controls.sample.families]), axis=1, return_inverse=True
    )
    control_counts = np.bincount(strata)
    gap_strata = np.unique(np.stack([gaps.strata, gaps.sample.families]), axis=1)[0]
    list_sizes = np.minimum(np.bincount(gap_strata, minlength=len(control_counts)), control_counts // 2)
    # `strata` is sorted, so this marks the first groups of each stratum.
    is_leading = np.arange(len(strata)) - np.searchsorted(strata, strata) < list_sizes[strata]
    for list_index in range(PLACEBO_LIST_COUNT):
        groups = draw_permutation(len(strata), derive_seed(seed, "placebo", list_index))
        is_drawn = np.zeros(len(strata), bool)
        is_drawn[groups[np.argsort(strata[groups], kind="stable")][is_leading]] = True
        yield is_drawn[row_groups]
