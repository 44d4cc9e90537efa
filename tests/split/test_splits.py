import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.languages import RUSSIAN_GAP_PROBE, plan_languages
from wuglab.definition.study import SPLIT_SET_NAMES
from wuglab.split.splits import SET_CODES, Split, assign_rows_to_sets


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.integers(1, 6), min_size=30, max_size=80), st.integers(0, 99), st.integers(0, 4))
def test_sets_have_requested_sizes_and_share_no_unit(unit_sizes, seed, dev_size):
    unit_codes = np.repeat(np.arange(len(unit_sizes)), unit_sizes)
    available_mask = np.ones(len(unit_codes), bool)
    set_codes = assign_rows_to_sets(
        {"train": 12, "dev": dev_size, "test": 5}, unit_codes, available_mask, seed
    )
    assert [(set_codes == SET_CODES[name]).sum() for name in SPLIT_SET_NAMES] == [12, dev_size, 5]
    assert all(len(set(set_codes[unit_codes == unit]) - {0}) <= 1 for unit in range(len(unit_sizes)))
    subset_codes = assign_rows_to_sets(
        {"train": 7, "dev": dev_size, "test": 5}, unit_codes, available_mask, seed
    )
    assert np.count_nonzero(subset_codes) == 7 + dev_size + 5
    assert (set_codes[subset_codes > 0] == subset_codes[subset_codes > 0]).all()


@pytest.mark.parametrize("unit", ["lemma", "family"])
def test_shares_assign_every_row_without_dividing_a_unit(unit):
    plan = plan_languages(ru={"dataset": "ru-1sg", "splits": {"count": 2, "train": 0.8, "unit": unit}})
    rows = plan.languages["ru"].rows
    first_split, second_split = plan.splits["ru"]
    for split in (first_split, second_split):
        shares = [len(split.get_row_indices(name)) / len(rows) for name in SPLIT_SET_NAMES]
        assert shares == pytest.approx([0.8, 0.1, 0.1], abs=1e-3)
        assert rows.assign(set_code=split.set_codes).groupby(unit)["set_code"].nunique().max() == 1
    assert (first_split.set_codes != second_split.set_codes).any()


def test_split_round_trips_through_bytes():
    plan = plan_languages(
        ru={"dataset": "ru-1sg", "splits": {"count": 1}, "probes": {"gaps": RUSSIAN_GAP_PROBE}}
    )
    [split] = plan.splits["ru"]
    restored = Split.from_bytes(split.to_bytes())
    assert split.controls["gaps"]
    assert (restored.number, restored.controls) == (1, split.controls)
    assert list(restored.set_codes) == list(split.set_codes)
