"""The strata and covariates by which gap words are compared with the dataset's other words."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import numpy.typing as npt
import pandas as pd

from wuglab.probes.base import LanguageView
from wuglab.probes.gap.covariates import Covariate, build_covariates
from wuglab.probes.gap.endings import IndexArray, encode_endings, select_endings
from wuglab.probes.gap.keys import GAP_KIND_NAME, GapKeys
from wuglab.probes.gap.words import resolve_gap_words

MIN_RUNS_FOR_VERDICT = 5
UNRESTRICTED_STRATUM_LABEL = "(any)"


@dataclass(frozen=True, kw_only=True, eq=False)
class GapDesign:
    words: pd.DataFrame
    """The result of `resolve_gap_words`."""
    word_families: IndexArray
    word_strata: IndexArray
    """Each gap word's index into `strata`."""
    row_strata: IndexArray
    """Each dataset row's index into `strata`, or -1 if it cannot be a control."""
    strata: list[tuple[str, str]]
    """The cell and the label of each stratum."""
    covariates: list[Covariate]

    def count_families(self, row_families: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Return the number of gap families and of possible control families in each stratum."""

        def count_by_stratum(strata: IndexArray, families: IndexArray) -> IndexArray:
            pairs = np.unique(np.stack([strata, families])[:, strata >= 0], axis=1)
            return np.bincount(pairs[0], minlength=len(self.strata))

        gap_counts = count_by_stratum(self.word_strata, self.word_families)
        return gap_counts, count_by_stratum(self.row_strata, row_families)

    def find_word_indices(self, lemmas: npt.ArrayLike, cells: npt.ArrayLike) -> IndexArray:
        """Return the index in `words` of each lemma and cell, or -1."""
        index = pd.MultiIndex.from_frame(self.words[["lemma", "features"]])
        return index.get_indexer(pd.MultiIndex.from_arrays([np.asarray(lemmas), np.asarray(cells)]))


_designs_by_language: WeakKeyDictionary[LanguageView, dict[str, GapDesign]] = WeakKeyDictionary()


def get_gap_designs(language: LanguageView) -> dict[str, GapDesign]:
    """Return the design of each gap probe, cached. It does not depend on `where` or on the split."""
    if language not in _designs_by_language:
        probes: dict[str, GapKeys] = language.get_probes(GAP_KIND_NAME)
        eligible_mask = (language.dataset.rows["form"] != "").to_numpy().copy()
        for name in probes:
            eligible_mask &= ~language.get_related_mask(language.probes[name].rows, "family")
        _designs_by_language[language] = {
            name: _build_design(language, name, probe, eligible_mask) for name, probe in probes.items()
        }
    return _designs_by_language[language]


def _build_design(
    language: LanguageView, probe_name: str, probe: GapKeys, eligible_mask: npt.NDArray[np.bool_]
) -> GapDesign:
    dataset, words = language.dataset, resolve_gap_words(language, probe_name)
    rows = dataset.rows[eligible_mask & dataset.rows["features"].isin(words["features"]).to_numpy()]
    numeric_columns = [column for column in probe.match if dataset.is_quantitative_column(column)]
    if probe.match:
        # A stratum lies within one cell, so its words already agree on every tag.
        columns = [
            name for name in probe.match if name not in numeric_columns and not name.startswith("tag:")
        ]
        word_labels, row_labels = (_label_categories(table, columns) for table in (words, rows))
    else:
        word_labels, row_labels = _label_endings(language, words, rows)
    word_keys = pd.MultiIndex.from_arrays([words["features"], word_labels])
    strata = word_keys.unique()
    row_strata = np.full(len(dataset.rows), -1, np.intp)
    row_strata[rows.index] = strata.get_indexer(pd.MultiIndex.from_arrays([rows["features"], row_labels]))
    word_families = language.encode_word_families(words)
    return GapDesign(
        words=words,
        word_families=word_families,
        word_strata=strata.get_indexer(word_keys),
        row_strata=row_strata,
        strata=strata.tolist(),
        covariates=build_covariates(language, words, word_families, numeric_columns),
    )


def _label_categories(table: pd.DataFrame, columns: list[str]) -> list[str]:
    labels = (
        ", ".join(f"{column} {value}".strip() for column, value in zip(columns, values, strict=True))
        for values in table[columns].to_numpy().tolist()
    )
    return [label or UNRESTRICTED_STRATUM_LABEL for label in labels]


def _label_endings(
    language: LanguageView, words: pd.DataFrame, rows: pd.DataFrame
) -> tuple[list[str], list[str]]:
    """Return the stratum labels of the gap `words` and of the candidate `rows`; empty for a row in none."""
    keys = ["lemma", "features"]
    codes, endings = encode_endings(language, pd.concat([words[keys], rows[keys]], ignore_index=True))
    word_codes, row_codes = select_endings(
        codes[:, : len(words)], codes[:, len(words) :], language.family_codes[rows.index]
    )
    labels = np.array(
        [*(f"…{ending}" if ending else UNRESTRICTED_STRATUM_LABEL for ending in endings), ""], object
    )
    return labels[word_codes].tolist(), labels[row_codes].tolist()
