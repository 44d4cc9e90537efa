import csv
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.support.study_simulation import Simulation, simulate_hypotheses
from tests.support.toy_plurals import TOY_CLASS_SCHEME, make_dataset_from_columns
from wuglab.dataset.safe_csv import encode_safe_csv
from wuglab.score.scoring import score_run, score_stages
from wuglab.split.items import build_items

BEAMS = {
    "pala": [("pa'lan", 0.5), ("pala'n", 0.3), ("palas", 0.1)],
    "kilo": [("kilos", 0.9)],
    "mano": [("mani", 0.6), ("manos", 0.2)],
    "runo": [("", np.nan)],
    "wug": [("wug", 0.25)],
}
LEMMA_SUBSETS = [["ta", "to", *BEAMS], ["to", "pala", "mano", "wug"], ["to"]]


def get_beam(key, item, generator):
    return BEAMS.get(item.lemma, [(item.lemma + "n", 1)])


@pytest.fixture(scope="module")
def study():
    train = make_dataset_from_columns(
        "train", {"classes": TOY_CLASS_SCHEME}, lemma=["ta", "to"], form=["tan", "tos"]
    )
    test = make_dataset_from_columns(
        "test",
        lemma=["pala", "kilo", "mano", "mano", "runo"],
        form=["pala'n", "kili", "manos", "mani", "runos"],
        gloss=list("abccd"),
        set=list("vwxxy"),
    )
    wugs = make_dataset_from_columns("wugs", lemma=["wug"])
    language = {"dataset": {"train": "train", "test": "test"}, "probes": {"wugs": {"dataset": "wugs"}}}
    return Simulation({"toy": language}, get_beam, [train, test, wugs], ["rnn"])


@pytest.fixture(scope="module")
def score(study):
    return study.scores[0]


@pytest.fixture(scope="module")
def predictions(score):
    return score.predictions.set_index("lemma")


@pytest.fixture(scope="module")
def run_inputs(study):
    """The arguments of `score_run` that give `score`."""
    language, split, key = study.languages["toy"], study.plan.splits["toy"][0], study.runs[0].key
    items = build_items(language, split)
    return language, split, key, items, simulate_hypotheses(key, items, get_beam)


def shuffle_rows(table):
    return table.sample(frac=1, random_state=1, ignore_index=True)


def select_lemmas(table, lemmas):
    return table[table["lemma"].isin(lemmas)].reset_index(drop=True)


def get_class_mass_by_lemma(score):
    mass = pd.DataFrame(json.loads(json.dumps(score.summary, allow_nan=False))["class_mass"])
    return {
        score.predictions["lemma"].iloc[row_index]: rows.set_index("class")["share"].to_dict()
        for row_index, rows in mass.groupby("item")
    }


def test_documented_columns_come_first_and_dataset_columns_last(score):
    expected = "language architecture split seed set lemma features gold prediction log_prob correct"
    assert " ".join(score.predictions.columns[:11]) == expected
    assert list(score.predictions.columns[-3:]) == ["length", "gloss", "own.set"]


def test_any_gold_variant_is_correct_and_becomes_the_gold_form(predictions):
    columns = ["correct", "gold", "golds", "gold_class", "regularity", "edit_distance"]
    assert predictions.loc["mano", columns].tolist() == [True, "mani", "manos|mani", "vowel", "both", 0]


def test_stress_error_is_correct_in_the_unstressed_columns(predictions):
    columns = ["correct", "correct_unstressed", "predicted_class"]
    assert predictions.loc["pala", columns].tolist() == [False, True, "n"]
    assert np.exp(predictions.loc["pala", "log_prob_unstressed"]) == pytest.approx(0.8)


def test_undecodable_item_is_kept_and_incorrect(predictions):
    columns = ["correct", "predicted_class", "edit_distance", "marks"]
    assert predictions.loc["runo", columns].tolist() == [False, "other", 5, "empty"]
    assert np.isnan(predictions.loc["runo", "log_prob"])


def test_item_without_gold_form_has_null_correctness(predictions):
    assert predictions.loc["wug", "correct"] is pd.NA
    assert predictions.loc["wug", "unchanged"]


def test_nbest_has_only_test_and_probe_items(score):
    assert set(score.nbest["set"]) == {"test", "wugs"}
    assert score.nbest.query("lemma == 'pala'")["rank"].tolist() == [1, 2, 3]


def test_class_mass_is_normalised_over_the_beam(score):
    class_mass = get_class_mass_by_lemma(score)
    assert class_mass["pala"] == pytest.approx({"n": 8 / 9, "s": 1 / 9})
    assert class_mass["runo"] == {"other": 1}


def test_log_probabilities_round_trip_through_csv(score):
    text = encode_safe_csv(pa.Table.from_pandas(score.predictions)).decode()
    log_probs = [float(row["log_prob"] or "nan") for row in csv.DictReader(io.StringIO(text))]
    np.testing.assert_array_equal(log_probs, score.predictions["log_prob"])


@pytest.mark.parametrize("lemmas", LEMMA_SUBSETS, ids=["all", "subset", "training-only"])
def test_item_score_is_independent_of_row_order_and_of_other_items(run_inputs, score, lemmas):
    language, split, key, items, hypotheses = run_inputs
    subset = shuffle_rows(select_lemmas(items, lemmas))
    actual = score_run(language, split, key, subset, shuffle_rows(hypotheses))
    assert actual.predictions["lemma"].tolist() == lemmas
    pd.testing.assert_frame_equal(actual.predictions, select_lemmas(score.predictions, lemmas))
    pd.testing.assert_frame_equal(actual.nbest, select_lemmas(score.nbest, lemmas))
    expected_mass = get_class_mass_by_lemma(score)
    assert get_class_mass_by_lemma(actual) == {
        lemma: expected_mass[lemma] for lemma in lemmas if lemma in BEAMS
    }


@pytest.mark.parametrize("lemmas", LEMMA_SUBSETS, ids=["all", "subset", "training-only"])
def test_stage_score_is_independent_of_row_order_and_of_other_items(run_inputs, score, lemmas):
    language, _, key, items, hypotheses = run_inputs
    subset = shuffle_rows(select_lemmas(items, lemmas))
    stages = score_stages(language, key, subset, {10: shuffle_rows(hypotheses)}).drop(columns="step")
    assert stages["lemma"].tolist() == lemmas
    pd.testing.assert_frame_equal(stages, select_lemmas(score.predictions, lemmas)[stages.columns])


def test_item_without_hypothesis_raises(run_inputs):
    language, split, key, items, hypotheses = run_inputs
    with pytest.raises(KeyError, match=r"\[3\] not in index"):
        score_run(language, split, key, items, hypotheses.query("item != 3"))
