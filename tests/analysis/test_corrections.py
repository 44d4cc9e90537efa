import pytest
from statsmodels.stats.multitest import multipletests

from wuglab.analysis.corrections import apply_holm_correction
from wuglab.analysis.records import HypothesisTestRecord


def test_holm_correction_matches_statsmodels_and_ignores_null_p():
    p_values = [0.04, 0.001, None, 0.03, 0.7]
    corrected = apply_holm_correction([HypothesisTestRecord(p=p) for p in p_values])
    expected = multipletests([p for p in p_values if p], method="holm")[1]
    assert [record.p_holm for record in corrected if record.p] == pytest.approx(expected)
    assert [record.family_size for record in corrected] == [4, 4, None, 4, 4]
