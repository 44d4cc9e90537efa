"""Assigning rows to the train, dev and test sets."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt

from wuglab.definition.study import SPLIT_SET_NAMES, Splits
from wuglab.errors import InputError
from wuglab.split.seeds import derive_seed, draw_permutation, draw_weighted_permutation

IndexArray = npt.NDArray[np.intp]
BoolArray = npt.NDArray[np.bool_]
SetCodeArray = npt.NDArray[np.uint8]

NO_WORD = -1
SET_CODES = {name: code for code, name in enumerate(SPLIT_SET_NAMES, start=1)}


@dataclass(frozen=True, kw_only=True, eq=False)
class Split:
    number: int
    """1-based."""
    set_codes: SetCodeArray
    """One `SET_CODES` value per row of the language, or 0 for a row in no set."""
    controls: dict[str, list[tuple[int, int]]]
    """By probe name: pairs of a control's row index in the language and its word's row index in the probe.

    The second is `NO_WORD` for a control of a whole stratum. A probe's extra rows are under their set's name.
    """

    def get_row_indices(self, set_name: str) -> IndexArray:
        return np.flatnonzero(self.set_codes == SET_CODES[set_name])

    def to_bytes(self) -> bytes:
        return json.dumps([self.number, self.controls]).encode() + b"\n" + self.set_codes.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stream = io.BytesIO(data)
        number, stored_controls = json.loads(stream.readline())
        controls = {name: [tuple(pair) for pair in pairs] for name, pairs in stored_controls.items()}
        return cls(number=number, set_codes=np.frombuffer(stream.read(), np.uint8), controls=controls)


def assign_rows_to_sets(
    set_sizes: Mapping[str, int],
    unit_codes: IndexArray,
    available_mask: BoolArray,
    seed: int,
    weights: npt.NDArray[np.float64] | None = None,
) -> SetCodeArray:
    """Return `Split.set_codes`, assigning whole units in a random order to test, then dev, then train.

    Test and dev skip a unit that would exceed their size. If no unit fits, and at the end of train, a unit is
    truncated and its remaining rows are in no set, so a smaller training set is a subset of a larger one.
    With per-row `weights`, the units that remain for train are sampled in proportion to their total weight.
    """
    unit_sizes = np.bincount(unit_codes[available_mask], minlength=unit_codes.max() + 1)
    remaining_units = draw_permutation(len(unit_sizes), seed)
    remaining_units = remaining_units[unit_sizes[remaining_units] > 0]
    unit_set_codes = np.zeros(len(unit_sizes), np.uint8)
    dropped_indices = []
    for set_name in ("test", "dev", "train"):
        if set_name == "train" and weights is not None:
            unit_weights = np.bincount(unit_codes[available_mask], weights[available_mask], len(unit_sizes))
            order = draw_weighted_permutation(
                unit_weights[remaining_units].astype(float), derive_seed(seed, "weighted")
            )
            remaining_units = remaining_units[order]
        cumulative_sizes = np.cumsum(unit_sizes[remaining_units])
        unit_count = int(np.searchsorted(cumulative_sizes, set_sizes[set_name], side="right"))
        assigned_units, remaining_units = remaining_units[:unit_count], remaining_units[unit_count:]
        unit_set_codes[assigned_units] = SET_CODES[set_name]
        missing_row_count = set_sizes[set_name] - int(unit_sizes[assigned_units].sum())
        while missing_row_count and len(remaining_units):
            fits_mask = unit_sizes[remaining_units] <= missing_row_count
            index = 0 if set_name == "train" else int(fits_mask.argmax())
            unit = remaining_units[index]
            unit_set_codes[unit] = SET_CODES[set_name]
            if not fits_mask[index]:
                dropped_indices.append(
                    np.flatnonzero(available_mask & (unit_codes == unit))[missing_row_count:]
                )
            missing_row_count = max(0, missing_row_count - int(unit_sizes[unit]))
            remaining_units = np.delete(remaining_units, index)
    set_codes: SetCodeArray = unit_set_codes[unit_codes] * available_mask
    for row_indices in dropped_indices:
        set_codes[row_indices] = 0
    return set_codes


def compute_set_sizes(definition: Splits, row_count: int, fold_size: int | None = None) -> dict[str, int]:
    """Return the number of rows by set name, out of `row_count` available rows.

    With `fold_size`, that is the test set's size, dev is 0 unless stated, and a share for train is a maximum.
    """
    requested = {name: size for name in SPLIT_SET_NAMES if (size := getattr(definition, name)) is not None}
    if fold_size is not None:
        requested |= {"test": fold_size, "dev": definition.dev if "dev" in definition.model_fields_set else 0}
    sizes = {
        name: size if isinstance(size, int) else round(size * row_count) for name, size in requested.items()
    }
    sizes["test"] = max(sizes["test"], 1)
    max_train_size = row_count - sizes["dev"] - sizes["test"]
    is_share = isinstance(definition.train, float)
    if definition.train is None or (is_share and np.isclose(sum(requested.values()), 1)):
        sizes["train"] = max_train_size
    elif is_share and fold_size is not None:
        sizes["train"] = min(sizes["train"], max_train_size)
    sizes["train"] = max(sizes["train"], 1)
    if sizes["train"] > max_train_size:
        summary = " + ".join(f"{sizes[name]:,} {name}" for name in SPLIT_SET_NAMES)
        raise InputError(f"{summary} rows are asked for, but only {row_count:,} are available")
    return sizes
