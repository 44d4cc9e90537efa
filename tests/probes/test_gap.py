import numpy as np
import pytest

from tests.support.languages import (
    RUSSIAN_GAP_PROBE,
    build_first_split_items,
    generate_stems,
    make_dataset,
    make_regular_dataset,
    plan_languages,
)
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.errors import InputError


def test_unknown_match_column_is_rejected():
    probe = {"dataset": "toy", "kind": "gap", "match": ["tone"]}
    with pytest.raises(InputError, match=r"probes\.p\.match: .*'tone'"):
        plan_languages(make_regular_dataset(), toy={"dataset": "toy", "probes": {"p": probe}})


def test_families_of_gap_words_and_controls_are_held_out():
    language = {"dataset": "ru-1sg", "splits": {"count": 3}, "probes": {"gaps": RUSSIAN_GAP_PROBE}}
    plan = plan_languages(full=language, filtered={**language, "where": {"conjugation": 2}})
    rows, gap_rows = plan.languages["full"].rows, load_bundled_dataset("ru-gaps").rows
    categorical_columns = ["conjugation", "stem_final"]
    matching_family_count = rows.merge(gap_rows[categorical_columns].drop_duplicates())["family"].nunique()
    for split, filtered_split in zip(plan.splits["full"], plan.splits["filtered"], strict=True):
        assert split.controls == filtered_split.controls
        control_indices, gap_indices = map(list, zip(*split.controls["gaps"], strict=True))
        control_rows = rows.iloc[control_indices]
        held_out_families = {*gap_rows["family"], *control_rows["family"]}
        assert not held_out_families & set(rows["family"][split.set_codes > 0])
        assert control_rows["family"].is_unique
        for column in categorical_columns:
            assert list(control_rows[column]) == list(gap_rows[column].iloc[gap_indices])
        assert 0 < len(control_rows) <= matching_family_count / 5
    assert plan.splits["full"][0].controls != plan.splits["full"][1].controls


def test_controls_are_nearest_candidates_with_total_weight_one_per_gap_word():
    gaps = make_dataset("gaps", lemma=["badap", "badadam"], final=["p", "m"])
    probe = {"dataset": "gaps", "kind": "gap", "match": ["final", "length"]}
    plan = plan_languages(
        make_regular_dataset(400),
        gaps,
        toy={"dataset": "toy", "splits": {"count": 1}, "probes": {"g": probe}},
    )
    controls = build_first_split_items(plan, "toy").query("set == 'g:matched'")
    assert [(len(lemma), lemma[-1]) for lemma in controls["lemma"]] == [(5, "p")] * 3 + [(7, "m")] * 3
    assert list(controls.groupby("control_for")["weight"].sum()) == pytest.approx([1, 1])


@pytest.mark.parametrize(("hold_out", "expected_indices"), [("family", [5, 6, 7, 8, 9]), ("lemma", [7])])
def test_gap_word_without_family_is_held_out_by_its_unit_in_the_dataset(hold_out, expected_indices):
    stems = generate_stems(50)
    dataset = make_dataset(
        "toy", lemma=stems, form=stems, family=[stems[index - index % 5] for index in range(50)]
    )
    gaps = make_dataset("gaps", lemma=[stems[7]])
    probe = {"dataset": "gaps", "kind": "gap", "controls": 0, "hold_out": hold_out}
    plan = plan_languages(
        dataset, gaps, toy={"dataset": "toy", "splits": {"count": 1, "unit": "lemma"}, "probes": {"g": probe}}
    )
    assert list(np.flatnonzero(plan.splits["toy"][0].set_codes == 0)) == expected_indices
