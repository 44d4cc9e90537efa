"""What the table builders share: the learners' titles, and the lookup and formatting of a record."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wuglab.analysis.number_format import NumberFormatter, format_estimate, format_percent

NETWORK_TITLES = {"rnn": "RNN", "transformer": "Transformer"}
LEARNER_TITLES = NETWORK_TITLES | {
    name: f"`{name}`" for name in ("affix-rules", "minimal-generalization", "tolerance")
}

type TableRows = Iterator[Sequence[str]]
"""The header of a table, then its rows."""


def get_record(records: Iterable[Any], **fields: object) -> Any:
    """Return the only one of `records` that has the values in `fields`."""
    [match] = [
        record for record in records if all(getattr(record, name) == value for name, value in fields.items())
    ]
    return match


def format_cell(record: Any, field: str = "mean", formatter: NumberFormatter = format_percent) -> str:
    """Return `field` of `record` with its confidence interval."""
    bounds = (getattr(record, f"{field}_{bound}", getattr(record, bound, None)) for bound in ("low", "high"))
    return format_estimate(getattr(record, field), *bounds, formatter)
