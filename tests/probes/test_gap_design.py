import numpy as np
import pytest

from tests.support.languages import build_first_split_items, generate_stems, make_dataset, plan_languages
from wuglab.errors import InputError
from wuglab.probes.gap.design import get_gap_designs

STEMS = generate_stems(40)
PARADIGMS = make_dataset(
    "verbs",
    lemma=STEMS * 2,
    form=[stem + suffix for suffix in ("ed", "s") for stem in STEMS],
    features=["V;PST"] * 40 + ["V;PRS"] * 40,
)


def plan_gap_probe(dataset, gaps, splits=None, **keys):
    probes = {"g": {"dataset": gaps.name, "kind": "gap", **keys}}
    return plan_languages(
        dataset, gaps, toy={"dataset": dataset.name, "splits": splits or {}, "probes": probes}
    )


def test_stratum_is_the_longest_ending_of_ten_families_and_endings_nest():
    lemmas = [
        stem + ending
        for ending, count in (("ita", 10), ("uta", 9), ("eka", 12), ("o", 3))
        for stem in STEMS[:count]
    ]
    dataset = make_dataset("words", lemma=lemmas, form=lemmas)
    plan = plan_gap_probe(dataset, make_dataset("gaps", lemma=["wita", "wuta", "wo"]))
    design = get_gap_designs(plan.languages["toy"])["g"]
    assert [label for _, label in design.strata] == ["…ita", "…ta", "(any)"]
    assert list(design.row_strata) == [0] * 10 + [1] * 9 + [2] * 15


@pytest.mark.parametrize(
    ("keys", "problem"), [({}, "has no cell"), ({"features": "V;FUT"}, "is in the cell 'V;FUT'")]
)
def test_list_without_a_cell_of_the_dataset_is_rejected_with_the_cells(keys, problem):
    with pytest.raises(InputError, match=f"'wug' {problem}.*cells: V;PST, V;PRS$"):
        plan_gap_probe(PARADIGMS, make_dataset("gaps", lemma=["wug"]), **keys)


def test_untagged_list_takes_the_only_cell_of_the_dataset():
    dataset = make_dataset("verbs", lemma=STEMS, form=STEMS, features="V;PST")
    items = build_first_split_items(plan_gap_probe(dataset, make_dataset("gaps", lemma=["wug"])), "toy")
    assert set(zip(items["set"], items["input_features"], strict=True)) >= {
        ("g", "V;PST"),
        ("g:matched", "V;PST"),
    }
    assert set(items["input_features"]) == {"V;PST"}


@pytest.mark.parametrize("splits", [{}, {"count": 1}])
def test_controls_are_scored_against_the_form_of_the_probes_cell(splits):
    plan = plan_gap_probe(PARADIGMS, make_dataset("gaps", lemma=STEMS[:2]), splits, features="PRS;V")
    items = build_first_split_items(plan, "toy")
    controls, other_cells = items.query("set == 'g:matched'"), items.query("set == 'g:other_cells'")
    assert len(controls) and list(controls["golds"]) == [(lemma + "s",) for lemma in controls["lemma"]]
    assert set(items.query("set in ('g', 'g:matched')")["input_features"]) == {"V;PRS"}
    assert list(other_cells["golds"]) == [(lemma + "ed",) for lemma in STEMS[:2]]


def test_list_can_name_a_cell_per_row():
    gaps = make_dataset("gaps", lemma=[STEMS[0], STEMS[1]], features=["V;PST", "V;PRS"])
    items = build_first_split_items(plan_gap_probe(PARADIGMS, gaps), "toy")
    assert items.query("set == 'g:other_cells'")[["lemma", "features"]].to_numpy().tolist() == [
        [STEMS[1], "V;PST"],
        [STEMS[0], "V;PRS"],
    ]


def test_gap_word_takes_its_frequency_and_family_size_from_the_dataset():
    dataset = make_dataset(
        "words", lemma=STEMS, form=STEMS, frequency=range(40), family=[STEMS[0]] * 3 + STEMS[3:]
    )
    design = get_gap_designs(
        plan_gap_probe(dataset, make_dataset("gaps", lemma=[STEMS[2], STEMS[8], "wug"])).languages["toy"]
    )["g"]
    values = {covariate.name: covariate.word_values for covariate in design.covariates}
    assert values["frequency"] == pytest.approx([2, 8, 4])
    assert list(values["family_size"]) == [3, 1, 1]
    assert all(
        np.isfinite(covariate.transform_values(covariate.row_values)).all() for covariate in design.covariates
    )
