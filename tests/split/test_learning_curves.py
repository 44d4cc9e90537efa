"""Lists of training sizes, and sampling by frequency."""

import numpy as np
import pytest

from tests.support.languages import make_dataset, make_regular_dataset, plan_languages
from wuglab.errors import InputError

BY_FREQUENCY = {"train": 9, "sampling": "frequency"}


@pytest.mark.parametrize("sampling", ["uniform", "frequency"])
@pytest.mark.parametrize("unit", ["lemma", "family"])
def test_training_sets_are_nested_and_share_the_single_size_test_set(sampling, unit):
    splits = {"count": 2, "train": [1000, 50, 300], "sampling": sampling, "unit": unit}
    plan = plan_languages(
        en={"dataset": "en-past", "splits": splits}, single={"dataset": "en-past", "splits": {"unit": unit}}
    )
    assert list(plan.languages) == ["en@50", "en@300", "en@1000", "single"]
    assert len(plan.runs) == plan.study.run_count == 11
    for index in range(2):
        *curve_splits, single_split = (language_splits[index] for language_splits in plan.splits.values())
        small, medium, large = (set(split.get_row_indices("train")) for split in curve_splits)
        assert small < medium < large
        assert (len(small), len(medium), len(large)) == (50, 300, 1000)
        for split in curve_splits:
            assert np.array_equal(split.get_row_indices("test"), single_split.get_row_indices("test"))


def test_frequency_sampling_favours_frequent_words():
    def compute_median_frequency(sampling):
        plan = plan_languages(
            en={"dataset": "en-past", "splits": {"train": 100, "sampling": sampling, "unit": "lemma"}}
        )
        frequencies = plan.languages["en"].dataset.get_numeric_column("frequency")
        return np.median(frequencies[plan.splits["en"][0].get_row_indices("train")])

    assert compute_median_frequency("frequency") > 20 * compute_median_frequency("uniform")


@pytest.mark.parametrize(
    ("frequency", "splits", "message"),
    [
        (None, BY_FREQUENCY, "splits.sampling: in toy, unknown column 'frequency'"),
        ("often", BY_FREQUENCY, "row 1, the frequency 'often' is not a number"),
        ("", BY_FREQUENCY, "no row of toy has a frequency above 0"),
        ("1", {"train": [9, 100]}, "languages.toy@100.splits: 100 train"),
    ],
)
def test_splits_inconsistent_with_data_are_rejected(frequency, splits, message):
    rows = make_regular_dataset().rows
    dataset = make_dataset("toy", **(rows if frequency is None else rows.assign(frequency=frequency)))
    with pytest.raises(InputError, match=message):
        plan_languages(dataset, toy={"dataset": "toy", "splits": splits})
