"""Converting the typed cells of a workbook or a DataFrame to text."""

import datetime
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from wuglab.dataset.formats.records import NonTextCell, SourceRecord


def convert_cell_to_text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, bool | np.bool_):
        return NonTextCell(str(value).lower())
    if isinstance(value, float | np.floating):
        # Spreadsheets display 15 significant digits, and display 2.0 as 2.
        return "" if math.isnan(value) else NonTextCell(f"{value:.15g}")
    if isinstance(value, datetime.datetime):
        return NonTextCell(value.isoformat(" ").removesuffix(" 00:00:00"))
    return NonTextCell(value)


def iter_frame_records(frame: pd.DataFrame) -> Iterator[SourceRecord]:
    """Yield the header of `frame` as row -1, then its rows by `iloc` index."""
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    # Integer column labels, which `header=None` produces, are not a header.
    if not pd.api.types.is_integer_dtype(frame.columns):
        yield -1, [str(name) for name in frame.columns]
    for row_index, row in enumerate(frame.itertuples(index=False, name=None)):
        yield row_index, [convert_cell_to_text(value) for value in row]
