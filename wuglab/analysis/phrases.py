"""Phrases that the findings of several analyses share."""

from collections.abc import Sequence
from typing import Any

from wuglab.analysis.number_format import format_estimate, format_p_value, format_percent
from wuglab.analysis.records import (
    SIGNIFICANCE_LEVEL,
    ArchitectureRecord,
    HypothesisTestRecord,
    IntervalRecord,
    MeanRecord,
)
from wuglab.formatting import format_list

type FindingSentence = tuple[Sequence[str], str]
"""The architectures that a finding is about (empty for all of them), and its text."""

MAX_LISTED_PAIRS = 3
"""More pairs of architectures than this are summarised in one sentence."""


def format_mean_percent(record: MeanRecord) -> str:
    return format_estimate(record.mean, record.low, record.high, format_percent, "%")


def format_corrected_p(record: HypothesisTestRecord) -> str:
    if record.p_holm is None:
        return "no test is possible"
    return f"corrected p {'' if record.p_holm < 0.001 else '= '}{format_p_value(record.p_holm)}"


def format_scope_qualifier(record: IntervalRecord) -> str:
    return ", in these few runs" if record.over == "items" else ""


def is_significant(record: HypothesisTestRecord) -> bool:
    return record.p_holm is not None and record.p_holm < SIGNIFICANCE_LEVEL


def list_architecture_names(records: Sequence[ArchitectureRecord]) -> list[str]:
    return list(dict.fromkeys(record.architecture for record in records))


def format_means_by_architecture(records: Sequence[Any]) -> str:
    return format_list([f"{format_mean_percent(record)} for {record.architecture}" for record in records])
