"""Kappa and rank correlation, checked against statsmodels and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from tests.support.samples import make_crossed_sample
from wuglab.analysis.correlation import estimate_kappa, estimate_rank_correlation
from wuglab.analysis.ranks import compute_permutation_p_value, compute_spearman_pseudovalues


def test_kappa_and_variance_match_statsmodels(generator):
    first = generator.integers(0, 4, 600)
    second = np.where(generator.random(600) < 0.6, first, generator.integers(0, 3, 600))
    expected, estimate = (
        cohens_kappa(pd.crosstab(first, second).to_numpy()),
        estimate_kappa(first, second, make_crossed_sample(1, 600)),
    )
    assert estimate.value == pytest.approx(expected.kappa)
    assert estimate.variance == pytest.approx(expected.var_kappa, rel=0.02)


def test_spearman_uses_mid_ranks_and_pseudovalues_match_jackknife(generator):
    first = generator.integers(0, 8, 200).astype(float)
    second = (first + generator.normal(0, 3, 200)).round()
    rho = stats.spearmanr(first, second).statistic
    leave_one_out = np.array(
        [stats.spearmanr(np.delete(first, index), np.delete(second, index)).statistic for index in range(200)]
    )
    assert estimate_rank_correlation(first, second, make_crossed_sample(1, 200)).value == pytest.approx(rho)
    assert compute_spearman_pseudovalues(first, second) == pytest.approx(
        200 * rho - 199 * leave_one_out, abs=0.1
    )


def test_constant_input_gives_undefined_correlation():
    estimate = estimate_rank_correlation(np.ones(9), np.arange(9.0), make_crossed_sample(1, 9))
    assert (estimate.value, estimate.reason) == (None, "one side does not vary")


def test_permutation_p_value_matches_enumeration():
    first, second = np.array([1.0, 2, 3, 4, 5, 6]), np.array([2.0, 1, 5, 3, 4, 6])
    expected = stats.permutation_test(
        (first,), lambda permuted: stats.spearmanr(permuted, second).statistic, permutation_type="pairings"
    )
    assert compute_permutation_p_value(first, second, 1) == pytest.approx(expected.pvalue, abs=0.012)
