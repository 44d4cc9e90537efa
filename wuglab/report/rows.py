"""Conversion of records to table rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from wuglab.analysis.records import ResultRecord
from wuglab.report.cells import Column, ReportRow


def _get_estimate_cells(record: Any, field: str, key: str) -> dict[str, Any]:
    """Return `record`'s `field` and its interval as `key`, `<key>_low` and `<key>_high`."""
    return {key: getattr(record, field), f"{key}_low": record.low, f"{key}_high": record.high}


def convert_records_to_rows(
    records: Iterable[ResultRecord], field: str | None = None, key: str | None = None
) -> list[dict[str, Any]]:
    """Return a row per record. The interval of `field`, if given, is attached to the column `key` or `field`."""
    return [
        vars(record) | (_get_estimate_cells(record, field, key or field) if field else {})
        for record in records
    ]


def pivot_records(records: Iterable[Any], field: str, by: str = "measure") -> list[dict[str, Any]]:
    """Return a row per record, with `field` and its interval in the column named by the record's `by` field."""
    return [vars(record) | _get_estimate_cells(record, field, getattr(record, by)) for record in records]


def merge_rows(key_columns: Sequence[Column], *row_lists: Iterable[ReportRow]) -> list[ReportRow]:
    """Return one row per value of `key_columns`. For each field, the first value that is not None is kept."""
    merged_rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row_list in row_lists:
        for row in row_list:
            merged_row = merged_rows.setdefault(tuple(row.get(column.key) for column in key_columns), {})
            merged_row |= {key: value for key, value in row.items() if merged_row.get(key) is None}
    return list(merged_rows.values())


def sort_rows_by_group(rows: list[dict[str, Any]], *keys: str) -> list[dict[str, Any]]:
    """Return `rows` grouped hierarchically by `keys`, with groups in order of first occurrence."""
    group_ranks: dict[tuple[Any, ...], int] = {}

    def get_sort_key(row: dict[str, Any]) -> list[int]:
        return [
            group_ranks.setdefault(tuple(row[key] for key in keys[: index + 1]), len(group_ranks))
            for index in range(len(keys))
        ]

    return sorted(rows, key=get_sort_key)
