"""Agreement between architectures, recomputed from the predictions."""

import numpy as np
import pytest
from scipy import stats

from tests.support.result_queries import (
    RNN_TEST_KEYS,
    compute_mean_over_splits,
    get_record,
    select_predictions,
)


def test_architectures_are_paired_by_split_and_item(results, simulation):
    rnn_rows, transformer_rows = (
        select_predictions(simulation, "test"),
        select_predictions(simulation, "test", "transformer"),
    )
    difference = get_record(results.differences, **RNN_TEST_KEYS)
    assert difference.difference == pytest.approx(
        compute_mean_over_splits(rnn_rows, rnn_rows["correct"])
        - compute_mean_over_splits(transformer_rows, transformer_rows["correct"])
    )
    assert difference.low > 0
    identical = get_record(results.correlations, **RNN_TEST_KEYS, measure="identical", subset="all")
    assert identical.value == pytest.approx(
        compute_mean_over_splits(rnn_rows, rnn_rows["prediction"] == transformer_rows["prediction"])
    )
    rhos = [
        stats.spearmanr(run["log_prob"], transformer_rows["log_prob"][run.index])[0]
        for _, run in rnn_rows.groupby("split")
    ]
    confidence = get_record(
        results.correlations, **RNN_TEST_KEYS, measure="spearman_confidence", subset="all"
    )
    assert confidence.value == pytest.approx(np.mean(rhos))
