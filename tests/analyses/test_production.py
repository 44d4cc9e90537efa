"""Production shares against human responses, checked against SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from tests.support.result_queries import get_record
from tests.support.toy_plurals import make_dataset_from_columns, make_nonce_dataset, make_toy_dataset
from wuglab.analyses.production.computation import compute_jensen_shannon_distance
from wuglab.analyses.production.reliability import compute_split_half_reliability
from wuglab.definition.study import Language
from wuglab.errors import InputError
from wuglab.split.human_responses import validate_human_responses
from wuglab.split.language_data import LanguageData


def test_production_shares_are_compared_with_human_responses(results, simulation):
    beams = pd.concat([score.nbest for score in simulation.scores]).query(
        "set == 'wugs' and architecture == 'rnn'"
    )
    words = simulation.languages["toy"].probes["wugs"].rows["lemma"]
    mass = np.exp(beams["log_prob"])
    beams = beams.assign(
        mass=mass / mass.groupby([beams["split"], beams["lemma"]]).transform("sum"), top=beams["rank"] == 1
    )
    counts = np.array([[7, 3, 9] * 4, range(1, 13), [0] * 12, [0] * 12]).T
    for share in ("top", "mass"):
        model_shares = beams.pivot_table(share, "lemma", "predicted_class", "sum").loc[words]
        model_shares = model_shares.reindex(columns=["n", "s", "vowel", "other"]).fillna(0).astype(float)
        keys = {"architecture": "rnn", "against": "people", "share": share}
        rho = get_record(results.correlations, **keys, class_name="s")
        assert rho.value == pytest.approx(
            stats.spearmanr(model_shares["s"], counts[:, 1] / counts.sum(axis=1))[0]
        )
        assert (rho.ceiling, rho.unreliable) == (pytest.approx(0.9), False)
        distance = get_record(results.correlations, **keys, measure="jensen_shannon")
        assert distance.value == pytest.approx(jensenshannon(model_shares, counts, base=2, axis=1).mean())
    assert get_record(results.correlations, **keys, class_name="n").unreliable
    unused_class = get_record(results.correlations, **keys, class_name="vowel")
    assert (unused_class.value, unused_class.p) == (None, None) and "people" in unused_class.reason
    assert {record.architecture for record in results.production if record.column == "vowel"} == {
        None,
        "rnn",
        "transformer",
    }


@pytest.mark.parametrize(
    ("columns", "expected_message"),
    [
        ({}, "need a `form` or a `class`"),
        ({"class": ["s", "vowl"]}, "row 2: unknown class 'vowl'; did you mean 'vowel'"),
        ({"class": ["s", "n"], "count": ["3", "-1"]}, "row 2: `count` must be a number"),
        ({"class": ["s", "n"], "participant": ["", "1"]}, "row 1: `participant` is empty"),
        ({"class": ["s", "n"], "reliability": ["", "high"]}, "row 2: `reliability` must be"),
        ({"class": ["s", "n"], "lemma": ["x", "y"]}, "no answer is for a word of wugs"),
    ],
)
def test_invalid_human_responses_are_rejected(columns, expected_message):
    datasets = {
        "toy": make_toy_dataset(),
        "wugs": make_nonce_dataset("wugs", "f"),
        "people": make_dataset_from_columns("people", **{"lemma": ["faba"] * 2} | columns),
    }
    definition = Language(dataset="toy", probes={"wugs": {"dataset": "wugs", "humans": "people"}})
    with pytest.raises(InputError, match=f"languages.toy.probes.wugs.humans: people.*{expected_message}"):
        validate_human_responses(LanguageData("toy", definition, 1, datasets.get))


def test_rated_forms_are_not_counted_as_produced_responses(rule_results):
    assert rule_results.production and all(record.architecture for record in rule_results.production)


def test_jensen_shannon_distance_matches_scipy():
    generator = np.random.default_rng(5)
    first, second = generator.dirichlet(np.ones(4), 5), np.eye(4)[[0, 1, 2, 3, 0]]
    assert compute_jensen_shannon_distance(first, second) == pytest.approx(
        jensenshannon(first, second, base=2, axis=1)
    )


def test_reliability_is_the_share_of_variance_that_words_explain():
    generator = np.random.default_rng(5)
    probabilities = generator.uniform(0.3, 0.7, 300)
    responses = pd.DataFrame(
        [
            (participant, word, "a" if generator.random() < probability else "b")
            for participant in range(40)
            for word, probability in enumerate(probabilities)
        ],
        columns=["participant", "lemma", "class"],
    )
    expected = probabilities.var() / (probabilities.var() + (probabilities * (1 - probabilities)).mean() / 40)
    assert compute_split_half_reliability(responses)["a"] == pytest.approx(expected, abs=0.05)
    assert compute_split_half_reliability(responses.assign(**{"class": "a"})) == {"a": None}
    assert compute_split_half_reliability(responses[responses["participant"] == 0]) == {"a": None, "b": None}
