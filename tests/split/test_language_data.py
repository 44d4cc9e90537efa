import pytest

from tests.support.languages import (
    build_first_split_items,
    generate_stems,
    make_dataset,
    make_regular_dataset,
    plan_languages,
)
from wuglab.errors import InputError


@pytest.mark.parametrize(
    ("language_keys", "message"),
    [
        (
            {"where": {"finl": "p"}},
            "languages.toy.where: in toy, unknown column 'finl'; did you mean 'final'",
        ),
        ({"where": {"final": ["p", "x"]}}, "languages.toy.where.final: unknown value 'x'"),
        ({"where": {"length": {"min": 99}}}, "where.length: no row is left"),
        ({"by": ["gender"]}, "languages.toy.by: .*'gender'"),
        ({"splits": {"train": 50, "dev": 10, "test": 10}}, "languages.toy.splits: 50 train .* only 60"),
    ],
)
def test_definition_inconsistent_with_data_is_rejected(language_keys, message):
    with pytest.raises(InputError, match=message):
        plan_languages(make_regular_dataset(), toy={"dataset": "toy", **language_keys})


def test_where_accepts_values_lists_and_ranges():
    where = {"conjugation": 2, "stem_final": ["т", "д"], "length": {"max": 8}, "reflexive": False}
    plan = plan_languages(ru={"dataset": "ru-1sg", "where": where, "splits": {"count": 1}})
    rows = plan.languages["ru"].rows
    expected = rows.query("conjugation == '2' and stem_final in ['т', 'д'] and reflexive == 'false'")
    expected = expected[expected["lemma"].str.len() <= 8]
    assert list(rows.index[plan.splits["ru"][0].set_codes > 0]) == list(expected.index)


def test_unit_form_divides_lemmas_but_not_cells():
    stems = generate_stems(40)
    forms = [stem + ending for ending in "abc" for stem in stems]
    dataset = make_dataset("toy", lemma=stems * 3, form=forms, features=["X"] * 80 + ["Y"] * 40)
    plan = plan_languages(
        dataset, toy={"dataset": "toy", "splits": {"count": 1, "unit": "form", "test": 0.3}}
    )
    rows = dataset.rows.assign(set_code=plan.splits["toy"][0].set_codes)
    assert rows.groupby(["lemma", "features"])["set_code"].nunique().max() == 1
    test_items = build_first_split_items(plan, "toy").query("set == 'test'")
    assert test_items["seen_lemma"].any()
    expected_counts = [2 if features == "X" else 1 for features in test_items["features"]]
    assert [len(golds) for golds in test_items["golds"]] == expected_counts
