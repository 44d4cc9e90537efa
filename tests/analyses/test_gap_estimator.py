"""The adjusted gap comparison, against statsmodels and against a recomputation from predictions.csv."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from tests.support.languages import generate_stems
from tests.support.result_queries import get_record
from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import make_dataset_from_columns
from wuglab.analyses.gaps.estimator import ScoredWords, compare_with_controls
from wuglab.analyses.gaps.placebo import compute_placebo_rate, merge_runs_by_repeat
from wuglab.analysis.sample import Sample
from wuglab.dataset.parquet import to_arrow_table
from wuglab.dataset.safe_csv import encode_safe_csv

CELLS = {"V;PST": "ed", "V;PRS": "s", "V;PTCP": "en"}


def fit_with_statsmodels(gaps, controls, covariate_terms):
    """Return both tables with `weight` and `residual`. They have `score`, `stratum`, `run` and `family`."""
    gaps, controls = (
        table.assign(weight=1 / table.groupby(["run", "family"])["score"].transform("size"))
        for table in (gaps, controls)
    )
    model = smf.wls(
        f"score ~ C(stratum) + C(run) + {covariate_terms}", controls, weights=controls["weight"]
    ).fit()
    gaps = gaps.assign(
        weight=gaps["weight"] / gaps.groupby("run")["weight"].transform("sum") / gaps["run"].nunique()
    )
    return (table.assign(residual=table["score"] - model.predict(table)) for table in (gaps, controls))


def draw_table(generator, row_count, first_family, family_count, run_count=5):
    return pd.DataFrame(
        {
            "run": np.arange(row_count) % run_count,
            "family": first_family + generator.integers(family_count, size=row_count),
            "stratum": generator.integers(4, size=row_count),
            "x": generator.normal(size=row_count),
            "y": generator.normal(3, 10, size=row_count),
        }
    ).assign(
        score=lambda table: 0.1 * table["x"] + 0.05 * table["stratum"] + generator.normal(0, 0.1, row_count)
    )


def convert_to_scored_words(table):
    runs = table["run"].to_numpy()
    sample = Sample(runs=runs, splits=runs, families=table["family"].to_numpy(), weights=np.ones(len(table)))
    return ScoredWords(
        sample=sample,
        scores=table["score"].to_numpy(),
        strata=table["stratum"].to_numpy(),
        covariates=table[["x", "y"]].to_numpy(),
    )


@pytest.mark.parametrize("seed", range(20))
def test_difference_equals_statsmodels_on_random_designs(seed):
    generator = np.random.default_rng(seed)
    run_count = int(generator.integers(1, 8))
    gaps = draw_table(generator, int(generator.integers(30, 90)), 0, 20, run_count)
    controls = draw_table(generator, int(generator.integers(80, 400)), 20, 100, run_count)
    comparison = compare_with_controls(*map(convert_to_scored_words, (gaps, controls)))
    gaps, controls = fit_with_statsmodels(gaps, controls, "x + y")
    assert comparison.difference.value == pytest.approx(gaps["weight"] @ gaps["residual"], abs=1e-9)
    assert comparison.control_residuals == pytest.approx(controls["residual"].to_numpy(), abs=1e-9)


def test_identical_gap_scores_have_at_least_the_variance_of_ordinary_families():
    generator = np.random.default_rng(0)
    gaps = draw_table(generator, 25, 0, 1, 1).assign(family=range(25), x=0.0, y=3.0, stratum=0, score=0.0)
    controls = draw_table(generator, 2000, 0, 1, 1).assign(family=range(25, 2025))
    comparison = compare_with_controls(*map(convert_to_scored_words, (gaps, controls)))
    assert comparison.residual_sd == pytest.approx(0.1, rel=0.1)
    assert comparison.difference.variance == pytest.approx(0.1**2 / 25, rel=0.25)


def test_placebo_rate_is_near_five_percent_for_exchangeable_controls():
    generator = np.random.default_rng(0)
    gaps, controls = draw_table(generator, 125, 0, 6), draw_table(generator, 2000, 6, 1500)
    comparison = compare_with_controls(*map(convert_to_scored_words, (gaps, controls)))
    merged = merge_runs_by_repeat(comparison.controls, np.zeros(5, int), np.zeros(5, int))
    assert 0 < compute_placebo_rate(comparison, merged, "plain", seed=1) <= 0.075


@pytest.fixture(scope="module")
def paradigm_simulation():
    """Confidence depends on length and frequency. The gap verbs' is 0.2 lower in V;PST, and ordinary in V;PRS."""
    generator = np.random.default_rng(1)
    stems = generate_stems(400)
    frequencies = dict(zip(stems, generator.integers(1, 1000, len(stems)), strict=True))
    gap_lemmas = stems[:60:2]
    rows = [
        (stem, stem + suffix, cell, stems[index - index % 2 * (index < 200)], frequencies[stem])
        for index, stem in enumerate(stems)
        for cell, suffix in CELLS.items()
    ]
    verbs = make_dataset_from_columns(
        "verbs",
        **dict(
            zip(["lemma", "form", "features", "family", "frequency"], zip(*rows, strict=True), strict=True)
        ),
    )

    def generate_beam(key, item, generator):
        probability = (
            0.7 - 0.03 * len(item.lemma) + 0.04 * np.log(frequencies[item.lemma]) + generator.normal(0, 0.03)
        )
        is_gap = item.lemma in gap_lemmas and item.input_features == "V;PST"
        return [(item.lemma + CELLS[item.input_features], probability - 0.2 * is_gap)]

    probe = {"dataset": "gaps", "kind": "gap", "features": ["PST;V", "V;PRS"]}
    return Simulation(
        {"toy": {"dataset": "verbs", "decode_train": 0, "probes": {"gaps": probe}}},
        generate_beam,
        [verbs, make_dataset_from_columns("gaps", lemma=gap_lemmas)],
        ["rnn"],
    )


@pytest.fixture(scope="module")
def paradigm_results(paradigm_simulation):
    return paradigm_simulation.compute_results()


@pytest.fixture(scope="module")
def csv_rows(paradigm_simulation):
    table = pd.read_csv(io.BytesIO(encode_safe_csv(to_arrow_table(paradigm_simulation.predictions))))
    return table.assign(
        score=np.exp(table["log_prob"]),
        run=table["split"],
        stratum=table["input_features"] + table["gap.stratum"].fillna(""),
    )


def test_each_cell_has_a_verdict_beside_the_pooled_one(paradigm_results):
    verdicts = {
        record.cell: record.verdict
        for record in paradigm_results.gap_confidence
        if record.against == "matched"
    }
    assert verdicts == {None: "lower", "V;PST": "lower", "V;PRS": "equivalent"}
    [finding] = [finding for finding in paradigm_results.findings if finding.topic == "gaps"]
    assert "By cell, it is lower for V;PST and equivalent for V;PRS." in finding.text


@pytest.mark.parametrize("cell", [None, "V;PST", "V;PRS"])
def test_gap_figures_can_be_recomputed_from_predictions_csv(paradigm_results, csv_rows, cell):
    rows = csv_rows[csv_rows["input_features"] == cell] if cell else csv_rows
    gaps, controls = fit_with_statsmodels(
        rows.query("set == 'gaps'"),
        rows.query("set == 'gaps:matched'"),
        "Q('gap.length') + np.log(Q('gap.frequency')) + np.log(Q('gap.family_size'))",
    )
    pairs = gaps.merge(controls, on="stratum", suffixes=("", "_control"))
    control_shares = pairs["weight_control"] / pairs["stratum"].map(
        controls.groupby("stratum")["weight"].sum()
    )
    record = get_record(paradigm_results.gap_confidence, against="matched", cell=cell)
    assert (record.difference, record.gap_mean, record.comparison_mean, record.auroc) == pytest.approx(
        (
            gaps["weight"] @ gaps["residual"],
            gaps["weight"] @ gaps["score"],
            gaps["weight"] @ (gaps["score"] - gaps["residual"]),
            (pairs["weight"] * control_shares) @ (pairs["residual_control"] > pairs["residual"]),
        )
    )
    assert (record.gap_families, record.control_families) == (30, controls["family"].nunique())
    assert record.control_accuracy == controls["correct"].mean()
    assert record.families_needed == pytest.approx(
        (2.8 * controls.groupby("family")["residual"].mean().std() / 0.05) ** 2, abs=1.5
    )
    assert record.placebo_rate <= 0.1


def test_strata_and_other_cells_can_be_recomputed_from_predictions_csv(paradigm_results, csv_rows):
    means = csv_rows.groupby(["set", "input_features"])["score"].mean()
    assert [(record.cell, record.is_gap, record.words) for record in paradigm_results.gap_cells] == [
        ("V;PST", True, 30),
        ("V;PRS", True, 30),
        ("V;PTCP", False, 30),
    ]
    for record in paradigm_results.gap_cells:
        expected = (
            means["gaps" if record.is_gap else "gaps:other_cells", record.cell],
            means["test", record.cell],
        )
        assert (record.mean, record.test_mean) == pytest.approx(expected)
    stratum_means = csv_rows.groupby(["set", "stratum"])["score"].mean()
    assert len(paradigm_results.gap_strata) == len(stratum_means["gaps"])
    for record in paradigm_results.gap_strata:
        expected = [stratum_means[name, record.cell + record.stratum] for name in ("gaps", "gaps:matched")]
        assert [record.gap_mean, record.control_mean] == pytest.approx(expected)


def test_least_certain_words_are_the_lowest_scoring_test_words(paradigm_results, csv_rows):
    expected = csv_rows.query("set == 'test'").nsmallest(25, "score")
    assert [(word.lemma, word.features) for word in paradigm_results.least_certain] == list(
        zip(expected["lemma"], expected["features"], strict=True)
    )
    assert [word.confidence for word in paradigm_results.least_certain] == pytest.approx(
        list(expected["score"])
    )


def test_interval_and_placebo_rate_depend_only_on_predictions_csv(paradigm_results, csv_rows):
    rows = csv_rows.assign(family=pd.factorize(csv_rows["family"])[0], run=csv_rows["split"] - 1)
    stratum_codes = {name: code for code, name in enumerate(rows.query("set == 'gaps'")["stratum"].unique())}

    def read_scored_words(set_name):
        table = rows[rows["set"] == set_name]
        runs = table["run"].to_numpy()
        return ScoredWords(
            sample=Sample(
                runs=runs, splits=runs, families=table["family"].to_numpy(), weights=np.ones(len(table))
            ),
            scores=table["score"].to_numpy(),
            strata=table["stratum"].map(stratum_codes).to_numpy(),
            covariates=np.column_stack(
                [table["gap.length"], np.log(table[["gap.frequency", "gap.family_size"]])]
            ),
        )

    comparison = compare_with_controls(read_scored_words("gaps"), read_scored_words("gaps:matched"))
    merged = merge_runs_by_repeat(comparison.controls, np.zeros(5, int), np.zeros(5, int))
    record = get_record(paradigm_results.gap_confidence, against="matched", cell=None)
    assert (record.low, record.high, record.p) == pytest.approx(
        (*comparison.difference.compute_interval(), comparison.difference.compute_p_value())
    )
    assert record.placebo_rate == compute_placebo_rate(comparison, merged, "plain", seed=1)
