import numpy as np
import pytest

from tests.support.languages import make_dataset, make_regular_dataset, plan_languages
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.dataset.diagnostics import diagnose_study
from wuglab.errors import InputError
from wuglab.probes.gap.design import get_gap_designs
from wuglab.split.splits import SET_CODES

RUSSIAN = {"dataset": "ru-1sg", "probes": {"gaps": {"dataset": "ru-gaps", "kind": "gap"}}}


@pytest.fixture(scope="module")
def plan():
    return plan_languages(full=RUSSIAN, filtered=RUSSIAN | {"where": {"conjugation": 1}})


def test_gap_probe_brings_five_folds_that_partition_the_other_families(plan):
    rows, splits = plan.languages["full"].rows, plan.splits["full"]
    is_gap_family = rows["family"].isin(load_bundled_dataset("ru-gaps").rows["family"]).to_numpy()
    set_codes = np.array([split.set_codes for split in splits])
    assert len(splits) == 5
    assert ((set_codes == SET_CODES["test"]).sum(0) == ~is_gap_family).all()
    assert ((set_codes == SET_CODES["train"]).sum(0) == 4 * ~is_gap_family).all()
    for split in splits:
        assert rows.assign(code=split.set_codes).groupby("family")["code"].nunique().max() == 1


def test_every_word_of_a_stratum_is_a_control_once_whatever_where_selects(plan):
    row_strata = get_gap_designs(plan.languages["full"])["gaps"].row_strata
    indices_by_fold = [[index for index, _ in split.controls["gaps"]] for split in plan.splits["full"]]
    assert sorted(np.concatenate(indices_by_fold)) == list(np.flatnonzero(row_strata >= 0))
    for indices, split, filtered in zip(
        indices_by_fold, plan.splits["full"], plan.splits["filtered"], strict=True
    ):
        assert set(split.set_codes[indices]) == {SET_CODES["test"]}
        assert filtered.controls == split.controls
        assert (filtered.set_codes == split.set_codes * plan.languages["filtered"].selected_mask).all()


def test_folds_are_balanced_within_each_stratum_and_differ_between_repeats():
    dataset, gaps = make_regular_dataset(200), make_dataset("gaps", lemma=["wap", "wam"], final=["p", "m"])
    probes = {"g": {"dataset": "gaps", "kind": "gap", "match": "final"}}
    language = {
        "dataset": "toy",
        "splits": {"folds": 4, "repeats": 2, "dev": 10, "train": 100},
        "probes": probes,
    }
    splits = plan_languages(dataset, gaps, toy=language).splits["toy"]
    assert [[len(split.get_row_indices(name)) for name in SET_CODES] for split in splits] == [
        [100, 10, 50]
    ] * 8
    for final in "pm":
        counts = [(dataset.rows["final"][split.get_row_indices("test")] == final).sum() for split in splits]
        assert np.ptp(counts) <= 1
    assert set(splits[0].get_row_indices("test")) not in [
        set(split.get_row_indices("test")) for split in splits[4:]
    ]


@pytest.mark.parametrize("splits", [{"count": 5}, {"unit": "lemma"}])
def test_count_or_another_unit_gives_random_splits(splits):
    language = plan_languages(ru=RUSSIAN | {"splits": splits}).languages["ru"].definition
    assert (language.fold_count, language.split_count) == (None, 5)


def test_test_size_beside_default_folds_is_reported():
    study = plan_languages(ru=RUSSIAN | {"splits": {"train": 0.8, "dev": 0.1, "test": 0.1}}).study
    [message] = diagnose_study(study, {})
    assert message.startswith("ru: `splits.test` has no effect")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"splits": {"folds": 5, "count": 5}}, "`count` cannot go with `folds`"),
        ({"splits": {"folds": 5, "test": 0.2}}, "`test` cannot go with `folds`"),
        ({"splits": {"repeats": 2}}, "`splits.repeats` needs `folds`"),
        ({"splits": {"folds": 61}}, "fold 61 of 61 has no rows"),
        (
            {"splits": {"folds": 5, "unit": "lemma"}, "probes": {"g": {"dataset": "toy", "kind": "gap"}}},
            "must be what the probe 'g' holds out",
        ),
    ],
)
def test_inconsistent_folds_are_rejected(keys, message):
    with pytest.raises(InputError, match=message):
        plan_languages(make_regular_dataset(60), toy={"dataset": "toy", **keys})
