"""The columns and cells of report tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wuglab.analysis.number_format import NumberFormatter

type ReportRow = Mapping[str, Any]

UNDEFINED_CELL_TEXT = "–"


@dataclass(frozen=True)
class Column:
    key: str
    """A row's value is under this key, and its interval under `<key>_low` and `<key>_high`."""
    title: str
    formatter: NumberFormatter | None = None
    """None for a text column."""


@dataclass(frozen=True, kw_only=True)
class Cell:
    text: str
    interval: str = ""
    numeric: bool = False


def format_cell(row: ReportRow, column: Column) -> Cell:
    value, formatter = row.get(column.key), column.formatter
    if value is None:
        return Cell(
            text=UNDEFINED_CELL_TEXT if formatter and column.key in row else "", numeric=bool(formatter)
        )
    if formatter is None:
        return Cell(text=("no", "yes")[value] if isinstance(value, bool) else str(value))
    low, high = row.get(f"{column.key}_low"), row.get(f"{column.key}_high")
    interval = "" if low is None or high is None else f"[{formatter(low)}, {formatter(high)}]"
    return Cell(text=formatter(value), interval=interval, numeric=True)
