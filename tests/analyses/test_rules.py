"""Rules and rule confidence, from trained rule learners."""

import pytest

from tests.support.report_checks import ParsedPage, compile_latex
from tests.support.result_queries import compute_mean_over_splits, get_record
from wuglab.analyses.report_builder import render_report


def test_rule_confidence_is_not_treated_as_probability(rule_simulation, rule_results):
    rows = rule_simulation.predictions
    is_neural = rows["architecture"] == "rnn"
    assert rows["log_prob"].notna().equals(is_neural)
    assert rows["rule_confidence"].notna().equals(~is_neural & (rows["prediction"] != ""))
    for records in (rule_results.gap_confidence, rule_results.distributions, rule_results.curves):
        assert {record.architecture for record in records} == {"rnn"}
    assert {record.architecture for record in rule_results.production if record.mass is not None} == {"rnn"}
    assert not [
        record
        for record in rule_results.correlations
        if record.measure.endswith(("confidence", "mass")) or record.share == "mass"
    ]
    gaps = rows.query("architecture == 'mg' and set == 'gaps'")
    record = get_record(
        rule_results.gap_variants, architecture="mg", against="test", measure="rule_confidence"
    )
    assert record.gap_mean == pytest.approx(compute_mean_over_splits(gaps, gaps["rule_confidence"]))


def test_report_lists_learnt_rules(rule_results):
    assert get_record(rule_results.rules, architecture="tp", change="∅ → n").context == "-a"
    assert get_record(rule_results.rules, architecture="tp", change=None).runs == 6
    text = ParsedPage(render_report(rule_results, downloads=False)["report.html"]).text
    for expected in ("Rules learnt by tp", "(no productive rule)", "Coverage (%)", "(abstains)", "Seed SD"):
        assert expected in text


def test_rule_learner_tables_compile_as_latex(rule_results, tmp_path):
    files = render_report(rule_results)
    names = ("rules-2", "gap-abstention", "gap-rule-confidence", "rating-correlations", "candidates")
    compile_latex([files[f"tables/{name}.tex"] for name in names], tmp_path)
