"""Class scores, recomputed from the predictions."""

import pytest

from tests.support.result_queries import RNN_TEST_KEYS, get_record, select_predictions
from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import make_toy_dataset


def test_precision_recall_and_f1_are_per_run_then_averaged(results, simulation):
    test_rows = select_predictions(simulation, "test")
    is_gold, is_predicted = test_rows["gold_class"] == "s", test_rows["predicted_class"] == "s"
    true_positives = (is_gold & is_predicted).groupby(test_rows["split"]).sum()
    precision, recall = (
        true_positives / mask.groupby(test_rows["split"]).sum() for mask in (is_predicted, is_gold)
    )
    record = get_record(results.classes, **RNN_TEST_KEYS, class_name="s")
    f1 = 2 * precision * recall / (precision + recall)
    assert (record.precision, record.recall, record.f1) == pytest.approx(
        (precision.mean(), recall.mean(), f1.mean())
    )
    assert (
        get_record(results.confusion, **RNN_TEST_KEYS, gold_class="s", predicted_class="s").count
        == true_positives.sum()
    )
    for share in ("training_share", "gold_share", "predicted_share"):
        total = sum(
            getattr(record, share)
            for record in results.classes
            if (record.architecture, record.set) == ("rnn", "test")
        )
        assert total == pytest.approx(1)


def test_class_without_gold_forms_has_null_recall_and_reason(results):
    record = get_record(results.classes, **RNN_TEST_KEYS, class_name="other")
    assert record.recall is None and "no gold form has the class" in record.reason


def test_rare_edits_count_as_other_without_declared_classes():
    results = Simulation(
        {"toy": {"dataset": "toy", "splits": {"count": 1}}}, datasets=[make_toy_dataset(False)]
    ).compute_results()
    assert results.designs[0].classes == ["suffix n", "suffix s", "ending o → i", "other"]
    assert get_record(results.classes, **RNN_TEST_KEYS, class_name="other").predicted_share > 0
