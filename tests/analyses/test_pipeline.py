"""Results as a whole: filtering, serialisation, and partial or degenerate studies."""

import numpy as np
import pytest

from tests.support.result_queries import RNN_TEST_KEYS, get_record
from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import make_nonce_dataset, make_toy_dataset
from wuglab.analyses.results import Results


def test_filter_preserves_records_and_pairs(results):
    filtered = results.filter_records(["toy"], "transformer")
    assert filtered.gap_confidence == [
        record for record in results.gap_confidence if record.architecture == "transformer"
    ]
    assert filtered.differences == results.differences
    assert not results.filter_records(["elsewhere"], None).accuracy


def test_results_are_independent_of_run_order_and_round_trip_through_json(results, simulation, monkeypatch):
    monkeypatch.setattr(simulation, "runs", simulation.runs[::-1])
    assert Results.model_validate_json(simulation.compute_results().model_dump_json()) == results


@pytest.mark.parametrize(
    ("is_finished", "expected_run_counts", "expected_pair_counts"),
    [
        (lambda key: False, [], set()),
        (lambda key: (key.architecture, key.split) == ("transformer", 3), [1], set()),
        (lambda key: (key.architecture == "rnn") == (key.split < 3), [2, 3], {0}),
        (lambda key: key.architecture == "rnn" or key.split > 3, [5, 2], {2}),
    ],
)
def test_partial_results_use_only_finished_runs(
    simulation, is_finished, expected_run_counts, expected_pair_counts
):
    results = simulation.compute_results(is_finished)
    assert (results.complete, results.runs_finished, len(results.missing)) == (
        False,
        sum(expected_run_counts),
        10 - sum(expected_run_counts),
    )
    test_records = [record for record in results.accuracy if record.set == "test"]
    assert [(record.runs, record.over == "items") for record in test_records] == [
        (count, count < 5) for count in expected_run_counts
    ]
    assert {record.runs for record in results.differences} == expected_pair_counts


def test_empty_predictions_give_nulls_with_reasons():
    language = {
        "dataset": "toy",
        "splits": {"count": 1},
        "probes": {"gaps": {"dataset": "gaps", "kind": "gap"}},
    }
    results = Simulation(
        {"toy": language}, lambda *_: [("", np.nan)], [make_toy_dataset(), make_nonce_dataset("gaps", "z")]
    ).compute_results()
    accuracy = get_record(results.accuracy, **RNN_TEST_KEYS)
    assert (accuracy.mean, accuracy.marked) == (0, accuracy.items)
    assert len(results.gap_confidence) == 4
    assert all(
        record.difference is None and record.reason and record.unscored for record in results.gap_confidence
    )
