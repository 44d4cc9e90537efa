"""Strata from the endings of lemmas, for a gap probe without `match`."""

import numpy as np
import numpy.typing as npt
import pandas as pd

from wuglab.probes.base import LanguageView

MAX_ENDING_LENGTH = 6
MIN_ENDING_FAMILIES = 10

type IndexArray = npt.NDArray[np.intp]


def encode_endings(language: LanguageView, table: pd.DataFrame) -> tuple[IndexArray, list[str]]:
    """Return a code for each row's cell and ending, as (ending length from 0, row), and each code's ending."""
    endings = [
        pd.Series("", index=table.index, dtype="str"),
        *(
            language.compute_selector_column(table, f"ending:{length}")
            for length in range(1, MAX_ENDING_LENGTH + 1)
        ),
    ]
    ending_codes, distinct_endings = pd.factorize(pd.concat(endings))
    cell_codes = np.tile(pd.factorize(table["features"])[0], len(endings))
    codes, keys = pd.factorize(cell_codes * len(distinct_endings) + ending_codes)
    return codes.reshape(len(endings), -1), distinct_endings[keys % len(distinct_endings)].tolist()


def select_endings(
    word_codes: IndexArray, row_codes: IndexArray, row_families: IndexArray
) -> tuple[IndexArray, IndexArray]:
    """Return the ending code of each gap word's stratum, and of each candidate row's or -1.

    A gap word takes its longest ending that `MIN_ENDING_FAMILIES` families share, or else the empty one.
    Endings nest, so a row takes only the longest of the gap words' endings that it has.
    """
    word_endings, row_endings = word_codes[0], np.full(row_codes.shape[1], -1, np.intp)
    family_count = int(row_families.max(initial=0)) + 1
    for word_level, row_level in zip(word_codes[1:], row_codes[1:], strict=True):
        mask = np.isin(row_level, word_level, kind="table")
        shared_codes = np.unique(row_level[mask] * family_count + row_families[mask]) // family_count
        counts = np.bincount(shared_codes, minlength=word_level.max() + 1)
        word_endings = np.where(counts[word_level] >= MIN_ENDING_FAMILIES, word_level, word_endings)
    for row_level in row_codes:
        row_endings = np.where(np.isin(row_level, word_endings, kind="table"), row_level, row_endings)
    return word_endings, row_endings
