import pandas as pd
import pytest

from tests.support.languages import make_dataset, plan_languages
from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import make_toy_dataset
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.dataset.selectors import compute_selector_column
from wuglab.errors import InputError
from wuglab.probes.gap.design import get_gap_designs

ROWS = pd.DataFrame({"lemma": ["t͡ʃ a t", "a t͡ʃ", "ʃ"], "features": ["V;PST", "V.PTCP;NPST", "N;ACC(PST)"]})


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("ending:2", ["a t", "a t͡ʃ", "ʃ"]),
        ("beginning:1", ["t͡ʃ", "a", "ʃ"]),
        ("ending=ʃ|t|a t", ["a t", "", "ʃ"]),
        ("tag:PST", ["true", "false", "true"]),
    ],
)
def test_selector_matches_whole_symbols_and_tags(selector, expected):
    assert list(compute_selector_column(ROWS, selector, "spaces")) == expected


@pytest.mark.parametrize("where", [{"ending": ["ить", "еть"]}, {"ending:3": ["ить", "еть"]}])
def test_where_selects_by_ending(where):
    language = plan_languages(ru={"dataset": "ru-1sg", "where": where}).languages["ru"]
    assert list(language.selected_mask) == list(language.rows["lemma"].str.endswith(("ить", "еть")))
    assert language.dataset.id == load_bundled_dataset("ru-1sg").id


def test_where_selects_by_tag_and_prefers_a_column_of_the_same_name():
    lemmas = [f"w{index}" for index in range(40)]
    dataset = make_dataset(
        "toy", lemma=lemmas, form=lemmas, features=["V;PST", "V;PRS"] * 20, ending=["x"] * 30 + ["y"] * 10
    )
    language = plan_languages(
        dataset, toy={"dataset": "toy", "where": {"tag": "PST", "ending": "x"}}
    ).languages["toy"]
    assert list(language.rows["lemma"][language.selected_mask]) == lemmas[:30:2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"where": {"beginning": "qq"}}, "has the beginning 'qq'"), ({"by": "ending"}, "write ending:2")],
)
def test_selector_that_selects_nothing_is_rejected(keys, message):
    with pytest.raises(InputError, match=message):
        plan_languages(ru={"dataset": "ru-1sg", **keys})


def test_match_takes_a_list_of_endings():
    probe = {"dataset": "ru-gaps", "kind": "gap", "match": [{"ending": ["ить", "еть", "ся"]}]}
    language = plan_languages(ru={"dataset": "ru-1sg", "probes": {"g": probe}}).languages["ru"]
    design = get_gap_designs(language)["g"]
    assert len(design.strata) == 3
    for stratum, (_, label) in enumerate(design.strata):
        lemmas = language.rows["lemma"][design.row_strata == stratum]
        assert len(lemmas) and lemmas.str.endswith(label.split()[-1]).all()


def test_by_breaks_accuracy_down_by_ending_and_tag():
    language = {"dataset": "toy", "splits": {"count": 1}, "by": [{"ending": 1}, "tag:FEM"]}
    results = Simulation(
        {"toy": language}, datasets=[make_toy_dataset()], architectures=["rnn"]
    ).compute_results()
    means = {(record.column, record.value): record.mean for record in results.breakdowns}
    assert means["ending:1", "a"] == means["tag:FEM", "true"] == means["features", "FEM"]
    assert means["ending:1", "o"] == means["tag:FEM", "false"] == means["features", "MASC"]
