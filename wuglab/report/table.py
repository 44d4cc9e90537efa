"""A table of the report, with its CSV and LaTeX renderings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from wuglab.dataset.safe_csv import encode_safe_csv
from wuglab.report.cells import Cell, Column, ReportRow, format_cell
from wuglab.report.latex import render_latex_table

MAX_CAPTION_REASONS = 4


@dataclass(frozen=True, kw_only=True)
class ReportTable:
    name: str
    title: str
    note: str
    columns: Sequence[Column]
    rows: Sequence[ReportRow]
    key_column_count: int = 0
    """The number of leading columns that identify a row."""
    collapsed: bool = False

    @cached_property
    def populated_columns(self) -> list[Column]:
        return [column for column in self.columns if any(column.key in row for row in self.rows)]

    @cached_property
    def visible_columns(self) -> list[Column]:
        is_monolingual = len({row.get("language") for row in self.rows}) == 1
        return [
            column for column in self.populated_columns if not (is_monolingual and column.key == "language")
        ]

    @cached_property
    def heading(self) -> str:
        return (
            self.title
            if self.visible_columns == self.populated_columns
            else f"{self.title} ({self.rows[0]['language']})"
        )

    @cached_property
    def cells(self) -> list[list[Cell]]:
        """The formatted rows. Leading keys that equal those of the previous row are blank, except the last key."""
        keys = [
            column.key for column in self.visible_columns if column in self.columns[: self.key_column_count]
        ][:-1]
        cell_rows: list[list[Cell]] = []
        for previous_row, row in zip([{}, *self.rows], self.rows, strict=False):
            repeated_key_count = next(
                (index for index, key in enumerate(keys) if row.get(key) != previous_row.get(key)), len(keys)
            )
            cell_rows.append(
                [Cell(text="")] * repeated_key_count
                + [format_cell(row, column) for column in self.visible_columns[repeated_key_count:]]
            )
        return cell_rows

    @cached_property
    def caption(self) -> str:
        reasons = list(
            dict.fromkeys(
                part for row in self.rows if row.get("reason") for part in row["reason"].split("; ")
            )
        )
        overflow_note = "; and others, given in the CSV file" * (len(reasons) > MAX_CAPTION_REASONS)
        explanation = (
            f" Where a figure is missing: {'; '.join(reasons[:MAX_CAPTION_REASONS])}{overflow_note}."
            if reasons
            else ""
        )
        return self.note + explanation

    def render_csv(self) -> bytes:
        """Return the table as CSV, with unrounded numbers and shares from 0 to 1."""
        keys = [column.key + suffix for column in self.populated_columns for suffix in ("", "_low", "_high")]
        present_keys = {key for row in self.rows for key in row}
        keys = [key for key in dict.fromkeys([*keys, "over", "reason"]) if key in present_keys]
        return encode_safe_csv(pa.table({key: [row.get(key) for row in self.rows] for key in keys}))

    def render_latex(self) -> bytes:
        return render_latex_table(
            self.name, f"{self.heading}. {self.caption}", self.visible_columns, self.cells
        )
