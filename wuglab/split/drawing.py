"""Drawing a language's splits: random, fixed, or the folds of a cross-validation."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

from wuglab.errors import InputError
from wuglab.probes.registry import PROBE_KINDS
from wuglab.split.controls import draw_controls
from wuglab.split.folds import assign_rows_to_folds
from wuglab.split.language_data import LanguageData
from wuglab.split.seeds import derive_seed
from wuglab.split.splits import (
    NO_WORD,
    SET_CODES,
    BoolArray,
    SetCodeArray,
    Split,
    assign_rows_to_sets,
    compute_set_sizes,
)


def draw_splits(language: LanguageData) -> list[Split]:
    """Return all splits, which depend on the study's seed and the data but not on the language's name."""
    return list(_SplitSampler(language).iter_splits())


class _SplitSampler:
    def __init__(self, language: LanguageData) -> None:
        self._language, self._splits = language, language.definition.splits
        self._available_mask = language.selected_mask & ~language.held_out_mask
        self._weights = _read_frequencies(language) if self._splits.sampling == "frequency" else None
        self._extra_rows = {
            f"{name}:{suffix}": _pair_with_no_word(row_indices)
            for name, probe in language.definition.probes.items()
            for suffix, row_indices in PROBE_KINDS[probe.kind]
            .select_extra_rows(name, probe, language)
            .items()
            if len(row_indices)
        }

    def iter_splits(self) -> Iterator[Split]:
        definition = self._language.definition
        if fold_count := definition.fold_count:
            for repeat_index in range(self._splits.repeats):
                yield from self._iter_folds(repeat_index, fold_count)
        else:
            yield from map(self._draw_split, range(1, definition.split_count + 1))

    def _iter_folds(self, repeat_index: int, fold_count: int) -> Iterator[Split]:
        """Folds and controls ignore `where`, so that languages which differ only in it share them."""
        language, candidates = self._language, self._language.control_candidates
        row_folds = assign_rows_to_folds(
            language.get_unit_codes(self._splits.unit),
            ~language.held_out_mask,
            (probe_candidates.row_strata for probe_candidates in candidates.values()),
            fold_count,
            derive_seed(language.seed, "folds", repeat_index + 1),
        )
        for fold in range(fold_count):
            number, fold_mask = repeat_index * fold_count + fold + 1, row_folds == fold
            if not (test_mask := fold_mask & self._available_mask).any():
                cause = f"fold {fold + 1} of {fold_count} has no rows{self._describe_exclusions(self._available_mask)}"
                raise language.make_error("splits", f"{cause}: ask for fewer `folds`")
            set_codes = self._draw_set_codes(number, self._available_mask, test_mask)
            controls = {
                name: _pair_with_no_word(np.flatnonzero(fold_mask & probe_candidates.matching))
                for name, probe_candidates in candidates.items()
            }
            yield Split(number=number, set_codes=set_codes, controls=controls | self._extra_rows)

    def _draw_split(self, number: int) -> Split:
        language, candidates = self._language, self._language.control_candidates
        available_mask, controls = self._available_mask.copy(), {}
        if candidates:
            controls = draw_controls(
                candidates, language.family_codes, derive_seed(language.seed, "controls", number)
            )
        for name, pairs in controls.items():
            available_mask &= ~language.expand_to_units(
                candidates[name].hold_out_unit, [index for index, _ in pairs]
            )
        if language.fixed_set_codes is None:
            set_codes = self._draw_set_codes(number, available_mask)
        else:
            set_codes = language.fixed_set_codes * available_mask
            for set_name in ("train", "test"):
                if not (set_codes == SET_CODES[set_name]).any():
                    raise language.make_error(
                        f"dataset.{set_name}", "`where` and gap probes leave no row of it"
                    )
        return Split(number=number, set_codes=set_codes, controls=controls | self._extra_rows)

    def _draw_set_codes(
        self, number: int, available_mask: BoolArray, test_mask: BoolArray | None = None
    ) -> SetCodeArray:
        """Assign the rows of `available_mask` to sets. With `test_mask`, those rows are the test set."""
        language, splits = self._language, self._splits
        unit_codes, seed = language.get_unit_codes(splits.unit), derive_seed(language.seed, "split", number)
        try:
            fold_size = None if test_mask is None else int(test_mask.sum())
            sizes = compute_set_sizes(splits, int(available_mask.sum()), fold_size)
            if test_mask is None:
                set_codes = assign_rows_to_sets(sizes, unit_codes, available_mask, seed, self._weights)
            else:
                other_mask = available_mask & ~test_mask
                set_codes = assign_rows_to_sets(
                    sizes | {"test": 0}, unit_codes, other_mask, seed, self._weights
                )
                set_codes[test_mask] = SET_CODES["test"]
            if not (set_codes == SET_CODES["train"]).any():
                raise InputError(f"with each {splits.unit} kept on one side, no row is left for training")
        except InputError as error:
            raise language.make_error(
                "splits", f"{error}{self._describe_exclusions(available_mask)}"
            ) from None
        return set_codes

    def _describe_exclusions(self, available_mask: BoolArray) -> str:
        excluded_count = int((~available_mask).sum())
        return f" (`where` and gap probes leave out {excluded_count:,})" if excluded_count else ""


def _pair_with_no_word(row_indices: npt.NDArray[np.intp]) -> list[tuple[int, int]]:
    return [(index, NO_WORD) for index in row_indices.tolist()]


def _read_frequencies(language: LanguageData) -> npt.NDArray[np.float64]:
    """Return the `frequency` column, with 0 for empty cells and for rows that `where` excludes."""
    dataset = language.dataset
    language.require_columns("splits.sampling", ["frequency"], dataset)
    cells = dataset.rows["frequency"]
    frequencies = np.where(language.selected_mask & (cells != ""), dataset.get_numeric_column("frequency"), 0)
    if (invalid_mask := ~(np.isfinite(frequencies) & (frequencies >= 0))).any():
        index = int(invalid_mask.argmax())
        cause = f"the frequency {cells.iloc[index]!r} is not a number of 0 or more"
        raise language.make_error("splits.sampling", f"in {dataset.name}, row {index + 1:,}, {cause}")
    if not frequencies.any():
        raise language.make_error("splits.sampling", f"no row of {dataset.name} has a frequency above 0")
    return frequencies
