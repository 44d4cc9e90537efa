"""Accuracy and its breakdowns, recomputed from the predictions."""

import pytest

from tests.support.result_queries import (
    RNN_TEST_KEYS,
    compute_mean_over_splits,
    get_record,
    select_predictions,
)
from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import make_toy_dataset


def test_accuracy_has_one_record_per_set_and_is_null_without_gold(results, simulation):
    assert len(results.accuracy) == len(simulation.predictions.groupby(["architecture", "set"]))
    test_rows, record = select_predictions(simulation, "test"), get_record(results.accuracy, **RNN_TEST_KEYS)
    assert record.mean == pytest.approx(compute_mean_over_splits(test_rows, test_rows["correct"]))
    assert record.low < record.mean < record.high
    wugs = get_record(results.accuracy, architecture="rnn", set="wugs")
    assert (wugs.mean, wugs.reason) == (None, "the set has no gold forms")


def test_breakdowns_group_by_requested_columns(results, simulation):
    test_rows = select_predictions(simulation, "test").query("vowel == 'e'")
    record = get_record(results.breakdowns, **RNN_TEST_KEYS, column="vowel", value="e")
    assert record.mean == pytest.approx(compute_mean_over_splits(test_rows, test_rows["correct"]))
    assert record.edit_distance == pytest.approx(
        compute_mean_over_splits(test_rows, test_rows["edit_distance"])
    )
    assert {record.column for record in results.breakdowns} >= {
        "gold_class",
        "features",
        "seen_family",
        "regularity",
    }


def test_over_regularisation_counts_irregular_items_only(results, simulation):
    irregular, regular = (
        select_predictions(simulation, "test").query(f"gold_class {test_rows} 'vowel'")
        for test_rows in ("==", "!=")
    )
    over_regularisation, over_irregularisation = (
        get_record(results.measures, **RNN_TEST_KEYS, measure=f"over_{kind}isation")
        for kind in ("regular", "irregular")
    )
    assert over_regularisation.mean == pytest.approx(
        compute_mean_over_splits(irregular, irregular["predicted_class"].isin(["n", "s"]))
    )
    assert over_irregularisation.mean == pytest.approx(
        compute_mean_over_splits(regular, regular["predicted_class"] == "vowel")
    )


def test_ending_class_share_is_reported_for_predictions_and_gold(results, simulation):
    test_rows = select_predictions(simulation, "test")
    for measure, column in (("prediction", "predicted_class"), ("gold", "gold_class")):
        expected = compute_mean_over_splits(test_rows, test_rows[column] == test_rows["ending_class"])
        assert get_record(
            results.measures, **RNN_TEST_KEYS, measure=f"{measure}_follows_ending"
        ).mean == pytest.approx(expected)


def test_changed_input_is_compared_on_the_same_items(results, simulation):
    test_rows, probe_rows = select_predictions(simulation, "test"), select_predictions(simulation, "feminine")
    change = get_record(results.changes, architecture="rnn", set="feminine")
    assert change.difference == pytest.approx(
        compute_mean_over_splits(test_rows, probe_rows["correct"])
        - compute_mean_over_splits(test_rows, test_rows["correct"])
    )
    assert change.p_holm < 0.05 and change.input_seen
    assert not get_record(results.changes, architecture="rnn", set="bare").input_seen
    masculine = get_record(
        results.class_shares, architecture="rnn", set="feminine", value="MASC", class_name="n"
    )
    assert masculine.gold_share == 0 and masculine.share > 0.8


def test_many_architecture_pairs_are_summarised_in_one_finding():
    def generate_beam(key, item, generator):
        return [(item.golds[0] if key.architecture in "ab" else "x", 0.9)]

    language = {"dataset": "toy", "splits": {"count": 1}}
    results = Simulation(
        {"toy": language}, generate_beam, [make_toy_dataset()], architectures="cabd"
    ).compute_results()
    texts = [finding.text for finding in results.findings]
    assert [text for text in texts if "accurate" in text] == [
        "On the same test items, in these few runs, a is more accurate than c and d; b is more accurate than "
        "c and d (corrected p < 0.05). No other difference is established."
    ]
    assert sum("identical" in text for text in texts) == 1
    assert any(text.startswith("With only 1 run of c, a, b and d, ") for text in texts)


def test_abstention_counts_as_incorrect_and_coverage_is_reported(rule_simulation, rule_results):
    test_rows = rule_simulation.predictions.query("architecture == 'tp' and set == 'test'")
    abstained = test_rows["marks"] == "abstained"
    assert (
        abstained.equals(test_rows["lemma"].str.endswith("u")) and not test_rows["correct"][abstained].any()
    )
    assert set(test_rows["prediction"][abstained]) == {""} and set(
        test_rows["predicted_class"][abstained]
    ) == {"other"}
    keys = {"architecture": "tp", "set": "test"}
    assert get_record(rule_results.accuracy, **keys).mean == pytest.approx(
        compute_mean_over_splits(test_rows, test_rows["correct"])
    )
    assert get_record(rule_results.measures, **keys, measure="coverage").mean == pytest.approx(
        compute_mean_over_splits(test_rows, ~abstained)
    )
    answered_accuracy = compute_mean_over_splits(test_rows[~abstained], test_rows["correct"][~abstained])
    assert get_record(rule_results.measures, **keys, measure="answered_accuracy").mean == pytest.approx(
        answered_accuracy
    )
    assert {record.architecture for record in rule_results.measures if record.measure == "coverage"} == {
        "mg",
        "tp",
    }
