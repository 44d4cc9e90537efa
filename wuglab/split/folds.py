"""Cross-validation: assigning units, such as families, to folds."""

from collections.abc import Iterable

import numpy as np

from wuglab.split.seeds import draw_permutation
from wuglab.split.splits import BoolArray, IndexArray


def assign_rows_to_folds(
    unit_codes: IndexArray,
    available_mask: BoolArray,
    stratifications: Iterable[IndexArray],
    fold_count: int,
    seed: int,
) -> IndexArray:
    """Return each row's fold from 0, or -1 outside `available_mask`. A unit's rows share a fold.

    Each of `stratifications` gives every row a stratum, or -1. Units are grouped by the smallest stratum that
    they have a row in, shuffled within their group, and assigned round-robin.
    """
    unit_count = int(unit_codes.max()) + 1
    groups, group_sizes = np.full(unit_count, -1), np.full(unit_count, np.inf)
    first_group = 0
    for row_strata in stratifications:
        for stratum in range(int(row_strata.max()) + 1):
            units = np.unique(unit_codes[available_mask & (row_strata == stratum)])
            reassigned_units = units[group_sizes[units] > len(units)]
            groups[reassigned_units], group_sizes[reassigned_units] = first_group + stratum, len(units)
        first_group += int(row_strata.max()) + 1
    units = np.unique(unit_codes[available_mask])
    units = units[draw_permutation(len(units), seed)]
    unit_folds = np.full(unit_count, -1, np.intp)
    unit_folds[units[np.argsort(groups[units], kind="stable")]] = np.arange(len(units)) % fold_count
    return np.where(available_mask, unit_folds[unit_codes], -1)
