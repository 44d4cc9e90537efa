"""Estimators for statistics that are averaged over runs which share items.

Every statistic is a mean over runs of a weighted mean over rows, so its error is a sum of one term per row.
Terms are correlated within a family of words, across runs, and within a run or split, across words. Their
sums by family, run and split give the variances that a crossed bootstrap estimates, without counting the
row noise three times as it does. Each variance component keeps its degrees of freedom.
"""

import dataclasses

import numpy as np
import numpy.typing as npt

from wuglab.analysis.estimate import MIN_RUNS_FOR_RUN_VARIANCE, Estimate, EstimateScale
from wuglab.analysis.ranks import FloatArray
from wuglab.analysis.sample import Sample
from wuglab.split.splits import IndexArray


def estimate_mean(
    values: npt.ArrayLike, sample: Sample, scale: EstimateScale = "share", *, empty_reason: str = "no items"
) -> Estimate:
    """Return the mean over runs of the weighted mean of `values`.

    Rows with a NaN value or zero weight are dropped, as are runs without rows. If no row remains, the
    estimate's `reason` is `empty_reason`.
    """
    numbers = np.asarray(values, float)
    if not (is_valid := ~np.isnan(numbers) & (sample.weights > 0)).all():
        numbers, sample = numbers[is_valid], sample.select_rows(is_valid)
    if not len(sample):
        return Estimate(reason=empty_reason)
    run_values = sample.compute_run_means(numbers)[sample.present_runs]
    estimate = build_estimate(
        run_values, [sample], sample.normalised_weights * (numbers - run_values.mean()), scale
    )
    if scale == "plain" and estimate.variance_components and not np.ptp(numbers):
        return dataclasses.replace(
            estimate, variance_components=(), reason="values that are all alike give no interval"
        )
    return estimate


def estimate_difference(
    first: FloatArray,
    first_sample: Sample,
    second: FloatArray,
    second_sample: Sample,
    *,
    scale: EstimateScale = "plain",
) -> Estimate:
    """Return the mean of `first` minus that of `second`. Both have the same runs, and values from 0 to 1."""
    baseline = second_sample.compute_run_means(second)
    run_values = (first_sample.compute_run_means(first) - baseline)[first_sample.present_runs]
    error_terms = [
        first_sample.normalised_weights * (first - baseline[first_sample.runs] - run_values.mean()),
        -second_sample.normalised_weights * (second - baseline[second_sample.runs]),
    ]
    estimate = build_estimate(run_values, [first_sample, second_sample], np.concatenate(error_terms), scale)
    first_mean = estimate_mean(first, first_sample)
    if (
        scale != "plain"
        or first_mean.value is None
        or min(first_mean.value, 1 - first_mean.value, estimate.variance) < 1e-15
    ):
        return estimate
    # A small sample that misses the long tail underestimates skewness, so add a beta distribution's.
    third_moment = (
        2
        * min(first_mean.variance, estimate.variance) ** 2
        * (1 - 2 * first_mean.value)
        / (first_mean.value * (1 - first_mean.value))
    )
    return dataclasses.replace(estimate, skews=(*estimate.skews, third_moment / estimate.variance**1.5))


def estimate_auroc(
    first: FloatArray,
    first_sample: Sample,
    second: FloatArray,
    second_sample: Sample,
) -> Estimate:
    """Return the probability that a value of `second` exceeds one of `first`, with ties counting half."""
    shares_above, shares_below = np.zeros(len(first_sample)), np.zeros(len(second_sample))
    for run in first_sample.present_runs:
        first_mask, second_mask = first_sample.runs == run, second_sample.runs == run
        shares_above[first_mask] = 1 - compute_share_below(
            first[first_mask], second[second_mask], second_sample.within_run_weights[second_mask]
        )
        shares_below[second_mask] = compute_share_below(
            second[second_mask], first[first_mask], first_sample.within_run_weights[first_mask]
        )
    run_aurocs = first_sample.compute_run_means(shares_above)
    run_values = run_aurocs[first_sample.present_runs]
    error_terms = [
        first_sample.normalised_weights * (shares_above - run_values.mean()),
        second_sample.normalised_weights * (shares_below - run_aurocs[second_sample.runs]),
    ]
    return build_estimate(run_values, [first_sample, second_sample], np.concatenate(error_terms), "share")


def compute_share_below(points: FloatArray, values: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the total of the `weights` of the `values` below each of `points`, with ties counting half."""
    order = np.argsort(values)
    cumulative_weights = np.concatenate([[0], np.cumsum(weights[order])])
    left_indices, right_indices = (np.searchsorted(values[order], points, side) for side in ("left", "right"))
    return np.asarray((cumulative_weights[left_indices] + cumulative_weights[right_indices]) / 2)


def build_estimate(
    run_values: FloatArray,
    samples: list[Sample],
    error_terms: FloatArray,
    scale: EstimateScale,
    min_primary_variance: float = 0,
) -> Estimate:
    """Return the mean of `run_values`, with variance components from the concatenated rows' `error_terms`.

    The families of the first of `samples` contribute a variance of at least `min_primary_variance`.
    """
    primary_sample = samples[0]
    value = float(run_values.mean())
    estimate = Estimate(
        value=min(max(value, 0.0), 1.0) if scale == "share" else value,
        sd=float(run_values.std(ddof=1)) if len(run_values) > 1 else None,
        runs=len(run_values),
        items=len(primary_sample) / len(run_values),
        scale=scale,
    )
    clusters = np.concatenate([sample.families for sample in samples])
    cluster_count = int(clusters.max()) + 1
    clusters_by_sample = np.split(clusters, [len(primary_sample)])
    weights = [
        np.bincount(codes, sample.normalised_weights, cluster_count)
        for codes, sample in zip(clusters_by_sample, samples, strict=False)
    ]
    leverage = np.max(weights, axis=0)
    effective_family_count = min(1 / float(sample_weights @ sample_weights) for sample_weights in weights)
    if leverage.max() > 1 - 1e-9:
        return dataclasses.replace(estimate, reason="one family of words gives no interval")
    cluster_sums = np.bincount(clusters, error_terms, cluster_count)
    # Leverage correction: a family's residual is shrunk by its weight in the mean.
    cluster_variances = cluster_sums**2 / (1 - leverage)
    primary_variance = float(cluster_variances[weights[0] > 0].sum())
    variance = float(cluster_variances.sum()) + max(0.0, min_primary_variance - primary_variance)
    if scale == "difference of shares":
        # Add half an item in each direction, so that few or no disagreements do not give a narrow interval.
        variance += 1 / effective_family_count**2
    components = [(variance, max(effective_family_count - 1, 1.0))]
    if len(run_values) >= MIN_RUNS_FOR_RUN_VARIANCE:
        run_variance, degrees_of_freedom = _estimate_block_variance(
            np.concatenate([sample.runs for sample in samples]), primary_sample, error_terms, clusters
        )
        if 1 < np.count_nonzero(np.bincount(primary_sample.splits)) < len(run_values):
            # Split variance includes seed variance, but few splits can agree by chance, so run variance
            # is a lower bound.
            components.append(
                _estimate_block_variance(
                    np.concatenate([sample.splits for sample in samples]),
                    primary_sample,
                    error_terms,
                    clusters,
                )
            )
            run_variance = max(0.0, run_variance - components[-1][0])
        components.append((run_variance, degrees_of_freedom))
    total_variance = sum(component_variance for component_variance, _ in components)
    skewness = float((cluster_sums**3).sum() / total_variance**1.5) if total_variance > 1e-30 else 0.0
    return dataclasses.replace(
        estimate,
        variance_components=tuple(components),
        independent_variance=float(error_terms @ error_terms),
        skews=(skewness,),
        effective_family_count=effective_family_count,
    )


def _estimate_block_variance(
    blocks: IndexArray, primary_sample: Sample, error_terms: FloatArray, clusters: IndexArray
) -> tuple[float, float]:
    """Return the variance between `blocks` (runs or splits) net of item noise, and its degrees of freedom."""
    leverage = np.bincount(blocks[: len(primary_sample)], primary_sample.normalised_weights)
    block_count = int(np.count_nonzero(leverage))
    observed = float((np.bincount(blocks, error_terms) ** 2 / (1 - leverage)).sum())
    cell_squares = _sum_squared_cluster_sums(clusters * len(leverage) + blocks, error_terms)
    explained = max(
        0.0,
        (block_count * cell_squares - _sum_squared_cluster_sums(clusters, error_terms)) / (block_count - 1),
    )
    return max(0.0, observed - explained), block_count - 1


def _sum_squared_cluster_sums(codes: IndexArray, error_terms: FloatArray) -> float:
    if codes.max() > 20 * len(codes):
        codes = np.unique(codes, return_inverse=True)[1]
    cluster_sums = np.bincount(codes, error_terms)
    return float(cluster_sums @ cluster_sums)
