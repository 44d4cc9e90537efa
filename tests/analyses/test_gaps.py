"""Gap comparisons, recomputed from the predictions or checked against a planted effect."""

import numpy as np
import pytest

from tests.support.result_queries import compute_mean_over_splits, get_record, select_predictions
from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import make_dataset_from_columns, make_nonce_dataset, make_toy_dataset
from wuglab.analyses.gaps.findings import summarise_gap_verdicts
from wuglab.analyses.gaps.verdicts import decide_verdict


def test_planted_gap_is_lower_and_placebo_is_equivalent(results):
    assert {
        (record.probe, record.against, record.verdict, record.family_size)
        for record in results.gap_confidence
    } == {
        ("planted", "matched", "lower", 4),
        ("placebo", "matched", "equivalent", 4),
        ("planted", "test", None, None),
        ("placebo", "test", None, None),
    }
    assert {record.measure for record in results.gap_confidence} == {"summed_over_stress"}
    assert {record.verdict for record in results.gap_variants} == {None}
    planted = get_record(results.gap_confidence, architecture="rnn", probe="planted", against="matched")
    assert planted.low < -0.25 < planted.high and planted.auroc == pytest.approx(1)


def test_confidence_per_symbol_counts_the_end_symbol(results, simulation):
    gaps = select_predictions(simulation, "planted")
    record = get_record(
        results.gap_variants, architecture="rnn", probe="planted", against="test", measure="per_symbol"
    )
    expected = compute_mean_over_splits(gaps, np.exp(gaps["log_prob"] / (gaps["prediction"].str.len() + 1)))
    assert record.gap_mean == pytest.approx(expected)
    assert record.margin == pytest.approx(0.05 / (gaps["prediction"].str.len() + 1).mean())


def test_training_lost_is_the_share_of_matching_rows_in_no_set(results, simulation):
    candidate_mask = simulation.languages["toy"].control_candidates["planted"].matching
    expected = np.mean(
        [(split.set_codes[candidate_mask] == 0).mean() for split in simulation.plan.splits["toy"]]
    )
    assert get_record(results.matching, probe="planted").training_lost == pytest.approx(expected, abs=0.005)


def test_gap_probe_without_controls_reports_reason():
    unmatchable = make_dataset_from_columns(
        "unmatchable", lemma=["zoza", "zoba"], vowel=["o", "o"], features="MASC"
    )
    probe = {"dataset": "unmatchable", "kind": "gap", "match": "vowel"}
    language = {"dataset": "toy", "splits": {"count": 1}, "probes": {"gaps": probe}}
    results = Simulation(
        {"toy": language}, datasets=[make_toy_dataset(), unmatchable], architectures=["rnn"]
    ).compute_results()
    matched = get_record(results.gap_confidence, against="matched")
    assert (matched.difference, matched.verdict, matched.reason) == (
        None,
        None,
        "no control could be drawn",
    )
    assert results.matching[0].unmatched == "zoza, zoba"
    assert any("Too few controls" in finding.text for finding in results.findings)


def simulate_constant_confidence(splits):
    """Two languages of one dataset, in which only `rnn` gives right forms."""
    language = {
        "dataset": "toy",
        "splits": splits,
        "decode_train": 0,
        "probes": {"gaps": {"dataset": "gaps", "kind": "gap"}},
    }
    return Simulation(
        {"one": language, "two": language},
        lambda key, item, generator: [
            (item.golds[0] if item.golds and key.architecture == "rnn" else "x", 0.9)
        ],
        [make_toy_dataset(), make_nonce_dataset("gaps", "z")],
    ).compute_results()


def test_inaccurate_model_has_no_verdict_and_correction_spans_the_dataset():
    results = simulate_constant_confidence({})
    records = [record for record in results.gap_confidence if record.against == "matched"]
    assert [(record.architecture, record.verdict, record.reason) for record in records] == [
        ("rnn", "equivalent", None),
        ("transformer", None, "the model gets under half of its controls right"),
    ] * 2
    assert {(record.difference, record.placebo_rate, record.family_size) for record in records} == {(0, 0, 4)}
    assert summarise_gap_verdicts(results) == [
        "Against matched controls, the gap verdict is equivalent in 2 and not given in 2 of 4 comparisons."
    ]


def test_four_runs_give_an_estimate_but_no_verdict():
    results = simulate_constant_confidence({"folds": 4})
    record = get_record(results.gap_confidence, language="one", architecture="rnn", against="matched")
    assert (record.difference, record.verdict, record.reason) == (
        0,
        None,
        "a verdict needs at least five runs",
    )


def test_gap_words_have_higher_abstention(rule_simulation, rule_results):
    controls = rule_simulation.predictions.query("architecture == 'tp' and set == 'gaps:matched'")
    record = get_record(rule_results.gap_abstention, architecture="tp", against="matched")
    # Every word is its own family and has the same length, so the adjustment changes nothing.
    assert record.comparison_mean == pytest.approx(
        compute_mean_over_splits(controls, controls["prediction"] == "")
    )
    assert (record.gap_mean, record.verdict) == (pytest.approx(1), "higher")
    assert 0 < record.low < record.difference
    assert {record.architecture for record in rule_results.gap_abstention} == {"tp"}
    text = next(
        finding.text
        for finding in rule_results.findings
        if finding.topic == "gaps" and finding.architectures == ["tp"]
    )
    assert "where a gap shows as higher, is higher. It gives no form for 100.0% of the gap words" in text


@pytest.mark.parametrize(
    ("difference", "p_holm", "within_margin", "expected"),
    [
        (-0.2, 0.01, False, "lower"),
        (0.01, 0.01, True, "higher"),
        (-0.01, 0.3, True, "equivalent"),
        (-0.2, 0.05, False, "inconclusive"),
        (None, None, None, "inconclusive"),
    ],
)
def test_verdict_requires_significance_or_interval_within_margin(difference, p_holm, within_margin, expected):
    assert decide_verdict(difference, p_holm, within_margin) == expected
