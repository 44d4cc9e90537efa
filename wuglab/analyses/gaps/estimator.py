"""The regression-adjusted difference between gap words and their controls.

The controls' scores are fitted once over all runs, by weighted least squares on stratum indicators, run
indicators and covariates. The difference is the gap words' mean residual.
"""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np

from wuglab.analysis.estimate import Estimate, EstimateScale
from wuglab.analysis.ranks import FloatArray
from wuglab.analysis.sample import Sample
from wuglab.analysis.uncertainty import build_estimate, compute_share_below
from wuglab.split.splits import BoolArray, IndexArray

_RESIDUAL_DECIMALS = 10
"""Residuals are rounded, so that floating-point error neither breaks ties nor counts as a difference."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoredWords:
    """A score, a stratum code and covariates for each row of `sample`."""

    sample: Sample
    scores: FloatArray
    strata: IndexArray
    covariates: FloatArray
    """(row, covariate)"""

    def __len__(self) -> int:
        return len(self.scores)

    def select_rows(self, mask: BoolArray) -> ScoredWords:
        if mask.all():
            return self
        return ScoredWords(
            sample=self.sample.select_rows(mask),
            scores=self.scores[mask],
            strata=self.strata[mask],
            covariates=self.covariates[mask],
        )

    def with_family_weights(self) -> Self:
        """Return a copy in which each family weighs 1 in each run."""
        keys = self.sample.families * (self.sample.runs.max() + 1) + self.sample.runs
        return dataclasses.replace(
            self, sample=dataclasses.replace(self.sample, weights=1 / np.bincount(keys)[keys])
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class AdjustedComparison:
    gaps: ScoredWords
    controls: ScoredWords
    """Both have family weights, and only the strata and runs that the other has too."""
    gap_residuals: FloatArray
    control_residuals: FloatArray
    residual_sd: float
    """Of the control families' mean residuals."""
    difference: Estimate


def compare_with_controls(
    gaps: ScoredWords, controls: ScoredWords, scale: EstimateScale = "plain"
) -> AdjustedComparison | None:
    """Return the adjusted comparison, or None if no stratum has both gap words and controls in a common run."""
    gaps, controls = _intersect_rows(gaps, controls)
    if not len(gaps):
        return None
    gaps, controls = gaps.with_family_weights(), controls.with_family_weights()
    gap_residuals, control_residuals, control_weights = _fit_controls(gaps, controls)
    shares = gaps.sample.normalised_weights
    run_values = gaps.sample.compute_run_means(gap_residuals)[gaps.sample.present_runs]
    error_terms = [shares * (gap_residuals - run_values.mean()), -control_weights * control_residuals]
    magnitudes = np.abs(control_weights) + 1e-300
    family_weights = np.bincount(controls.sample.families, magnitudes)
    family_sums = np.bincount(controls.sample.families, magnitudes * control_residuals)
    is_present = family_weights > 0
    residual_variance = float(
        (family_sums[is_present] ** 2 / family_weights[is_present]).sum() / magnitudes.sum()
    )
    # A short list of similar words can agree by chance, so its variance is at least that of ordinary words.
    variance_floor = residual_variance * float((np.bincount(gaps.sample.families, shares) ** 2).sum())
    samples = [gaps.sample, dataclasses.replace(controls.sample, weights=magnitudes)]
    return AdjustedComparison(
        gaps=gaps,
        controls=controls,
        gap_residuals=gap_residuals,
        control_residuals=control_residuals,
        residual_sd=residual_variance**0.5,
        difference=build_estimate(run_values, samples, np.concatenate(error_terms), scale, variance_floor),
    )


def _intersect_rows(gaps: ScoredWords, controls: ScoredWords) -> tuple[ScoredWords, ScoredWords]:
    def select_shared(words: ScoredWords, other: ScoredWords) -> ScoredWords:
        return words.select_rows(
            np.isin(words.strata, other.strata, kind="table")
            & np.isin(words.sample.runs, other.sample.runs, kind="table")
        )

    while True:
        shared = select_shared(gaps, controls), select_shared(controls, gaps)
        if shared[0] is gaps and shared[1] is controls:
            return shared
        gaps, controls = shared


def _fit_controls(gaps: ScoredWords, controls: ScoredWords) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the residuals of `gaps` and of `controls`, and each control's weight in the gap words' prediction.

    With the controls' design matrix X and weights B, and the gap words' mean design row t, those weights are
    B X (X'B X)⁺ t. The indicator columns of X are never built.
    """
    weights = controls.sample.weights
    stratum_count, run_count = int(controls.strata.max()) + 1, int(controls.sample.runs.max()) + 1
    indicator_count = stratum_count + run_count
    centre, spread = controls.covariates.mean(axis=0), controls.covariates.std(axis=0)
    # A covariate that is constant among the controls cannot be adjusted for.
    factors = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
    gaps, controls = (
        dataclasses.replace(words, covariates=(words.covariates - centre) * factors)
        for words in (gaps, controls)
    )

    def multiply_transposed_design(words: ScoredWords, values: FloatArray) -> FloatArray:
        by_stratum = np.bincount(words.strata, values, stratum_count)
        return np.concatenate(
            [by_stratum, np.bincount(words.sample.runs, values, run_count), values @ words.covariates]
        )

    def multiply_design(words: ScoredWords, coefficients: FloatArray) -> FloatArray:
        indicators = coefficients[words.strata] + coefficients[stratum_count + words.sample.runs]
        return np.asarray(indicators + words.covariates @ coefficients[indicator_count:])

    gram = np.diag(multiply_transposed_design(controls, weights))
    cross_table = np.bincount(
        controls.strata * run_count + controls.sample.runs, weights, stratum_count * run_count
    )
    gram[stratum_count:indicator_count, :stratum_count] = cross_table.reshape(stratum_count, run_count).T
    for index, covariate in enumerate(controls.covariates.T, indicator_count):
        gram[index] = multiply_transposed_design(controls, weights * covariate)
    inverse = np.linalg.pinv(np.tril(gram) + np.tril(gram, -1).T, rcond=1e-10, hermitian=True)
    coefficients = inverse @ multiply_transposed_design(controls, weights * controls.scores)
    mean_gap_row = multiply_transposed_design(gaps, gaps.sample.normalised_weights)
    return (
        (gaps.scores - multiply_design(gaps, coefficients)).round(_RESIDUAL_DECIMALS),
        (controls.scores - multiply_design(controls, coefficients)).round(_RESIDUAL_DECIMALS),
        weights * multiply_design(controls, inverse @ mean_gap_row),
    )


def estimate_adjusted_auroc(comparison: AdjustedComparison) -> Estimate:
    """Return the probability that a control's residual exceeds that of a gap word in its stratum."""
    gaps, controls = comparison.gaps, comparison.controls
    shares = gaps.sample.normalised_weights
    shares_above, control_terms, control_weights = (
        np.zeros(len(gaps)),
        np.zeros(len(controls)),
        np.zeros(len(controls)),
    )
    for stratum in np.unique(gaps.strata):
        gap_mask, control_mask = gaps.strata == stratum, controls.strata == stratum
        gap_residuals, control_residuals = (
            comparison.gap_residuals[gap_mask],
            comparison.control_residuals[control_mask],
        )
        stratum_share = shares[gap_mask].sum()
        weights = controls.sample.weights[control_mask] / controls.sample.weights[control_mask].sum()
        shares_above[gap_mask] = 1 - compute_share_below(gap_residuals, control_residuals, weights)
        shares_below = compute_share_below(control_residuals, gap_residuals, shares[gap_mask] / stratum_share)
        control_weights[control_mask] = stratum_share * weights
        control_terms[control_mask] = stratum_share * weights * (shares_below - weights @ shares_below)
    run_values = gaps.sample.compute_run_means(shares_above)[gaps.sample.present_runs]
    return build_estimate(
        run_values,
        [gaps.sample, dataclasses.replace(controls.sample, weights=control_weights)],
        np.concatenate([shares * (shares_above - run_values.mean()), control_terms]),
        "share",
    )
