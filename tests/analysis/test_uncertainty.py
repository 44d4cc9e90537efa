"""Intervals and tests, checked against SciPy and against simulations with known true values."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage import SimulationDesign, measure_coverage
from tests.support.samples import make_crossed_sample
from wuglab.analysis.sample import Sample
from wuglab.analysis.uncertainty import estimate_auroc, estimate_difference, estimate_mean


def test_independent_items_of_one_run_give_t_interval():
    values = stats.norm.ppf(np.linspace(0.02, 0.98, 30)) + 0.4
    estimate, t_test = (
        estimate_mean(values, make_crossed_sample(1, 30), "plain"),
        stats.ttest_1samp(values, 0),
    )
    assert estimate.compute_interval() == pytest.approx(tuple(t_test.confidence_interval()))
    assert estimate.compute_p_value() == pytest.approx(t_test.pvalue)
    assert estimate.over == "items"


@pytest.mark.parametrize("success_count", [0, 1, 250, 499, 500])
def test_share_of_independent_items_has_exact_binomial_interval(success_count):
    expected = stats.binomtest(success_count, 500).proportion_ci()
    assert estimate_mean(
        np.arange(500) < success_count, make_crossed_sample(1, 500)
    ).compute_interval() == pytest.approx(expected, abs=1e-3)


def test_repeating_items_over_runs_or_within_families_adds_no_precision(generator):
    values = generator.normal(size=40)
    expected = estimate_mean(values, make_crossed_sample(1, 40), "plain").compute_interval()
    assert estimate_mean(
        np.tile(values, 25), make_crossed_sample(25, 40), "plain"
    ).compute_interval() == pytest.approx(expected)
    assert estimate_mean(
        np.repeat(values, 5), make_crossed_sample(1, 200, family_size=5), "plain"
    ).compute_interval() == pytest.approx(expected)


def test_run_variance_widens_interval_from_five_runs():
    offsets = np.array([-2.0, -1, 0, 1, 2])
    estimate = estimate_mean(np.repeat(offsets, 400), make_crossed_sample(5, 400), "plain")
    assert estimate.compute_interval() == pytest.approx(
        tuple(stats.ttest_1samp(offsets, 0).confidence_interval()), rel=0.01
    )
    assert (estimate.over, estimate.sd) == ("runs and items", pytest.approx(offsets.std(ddof=1)))
    assert estimate_mean(np.repeat(offsets[:4], 400), make_crossed_sample(4, 400), "plain").over == "items"


def test_runs_have_equal_weight_regardless_of_size():
    runs = np.array([0, 1, 1, 1])
    sample = Sample(runs=runs, splits=runs, families=np.arange(4), weights=np.ones(4))
    assert estimate_mean([1, 0, 0, 0], sample).value == 0.5


def test_single_family_gives_reason_and_no_interval():
    estimate = estimate_mean([1, 0, 1], make_crossed_sample(1, 3, family_size=3))
    assert (estimate.compute_interval(), estimate.compute_p_value()) == ((None, None), None)
    assert "one family" in estimate.reason


def test_zero_disagreements_give_nonzero_interval_width():
    low, high = estimate_mean(
        np.zeros(50), make_crossed_sample(1, 50), "difference of shares"
    ).compute_interval()
    assert low < -0.03 and high > 0.03


def test_p_value_is_dual_to_interval(generator):
    first, second = generator.beta(5, 1.5, 200), generator.beta(5, 1, 1500)
    estimate = estimate_difference(first, make_crossed_sample(5, 40), second, make_crossed_sample(5, 300, 40))
    assert estimate.compute_interval(1 - estimate.compute_p_value())[1] == pytest.approx(0, abs=1e-9)


def test_detectable_effect_matches_power_analysis(generator):
    first, second = generator.normal(0.5, 0.05, 400), generator.normal(0.5, 0.05, 400)
    estimate = estimate_difference(
        first, make_crossed_sample(1, 400), second, make_crossed_sample(1, 400, 400)
    )
    assert estimate.compute_detectable_effect(0.05) == pytest.approx(2.80 * 0.05 * np.sqrt(2 / 400), rel=0.08)


def test_auroc_matches_mann_whitney_with_ties(generator):
    first, second = generator.integers(0, 6, (2, 30)) / 10, generator.integers(1, 8, (2, 50)) / 10
    expected = stats.mannwhitneyu(second, first, axis=1).statistic.mean() / (30 * 50)
    assert estimate_auroc(
        first.ravel(), make_crossed_sample(2, 30), second.ravel(), make_crossed_sample(2, 50, 30)
    ).value == pytest.approx(expected)


@pytest.mark.parametrize(("split_count", "study_count"), [(5, 200), (25, 100)])
def test_intervals_cover_simulated_true_values(split_count, study_count):
    """A short form of benchmarks/coverage.py. With so few studies, only averages are precise to one point."""
    measurements = [
        measure_coverage(
            SimulationDesign(split_count=split_count, run_variance_ratio=ratio), study_count, seed
        )
        for seed, ratio in enumerate((0, 0.25, 1))
    ]
    for outcomes, false_positive_rates in measurements:
        assert np.mean([outcome.coverage for outcome in outcomes.values()]) >= 0.93
        assert np.mean(list(false_positive_rates.values())) <= 0.07
    for name in measurements[-1][0]:
        covered_count = sum(round(outcomes[name].coverage * study_count) for outcomes, _ in measurements)
        assert stats.binomtest(covered_count, 3 * study_count, 0.93, alternative="less").pvalue > 0.05, name
        if split_count == 25:
            assert np.mean([outcomes[name].relative_width for outcomes, _ in measurements]) <= 1.3, name
