"""The tables of the Russian study of paradigm gaps."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import product
from typing import Any

from replication.cells import LEARNER_TITLES, NETWORK_TITLES, TableRows, format_cell, get_record
from replication.summarise import TABLE_4_LEMMAS, load_summary
from wuglab.analysis.number_format import (
    NumberFormatter,
    format_decimal,
    format_p_value,
    format_percent,
    format_percentage_points,
)

TRAINING_SET_TITLES = {
    "russian-all": "All verbs",
    "russian-first-and-second": "1st and 2nd",
    "russian-first": "1st",
    "russian-second": "2nd",
    "russian-dental-second": "Dental 2nd",
}
GAP_LIST_TITLES = {"gaps": "ours", "paper-gaps": "the paper's"}


def build_accuracy_table() -> TableRows:
    results = load_summary("russian-gaps")
    yield (
        *("Training set", "Rows", "Splits"),
        *("RNN, paper", "RNN", "Stress apart"),
        *("Transformer, paper", "Transformer", "Stress apart"),
    )
    paper_rows = (("88.5", "82.1"), ("82.2", "83.1"), ("84.8", "86.4"), ("83.9", "84.1"), ("83.8", "84.6"))
    for (language, title), paper_row in zip(TRAINING_SET_TITLES.items(), paper_rows, strict=True):
        design = get_record(results.designs, language=language)
        cells = []
        for name, paper_value in zip(NETWORK_TITLES, paper_row, strict=True):
            fields = {"language": language, "architecture": name, "set": "test"}
            accuracy = get_record(results.accuracy, **fields)
            unstressed_accuracy = get_record(results.measures, measure="unstressed_accuracy", **fields)
            cells += [paper_value, format_cell(accuracy), format_percent(unstressed_accuracy.mean)]
        yield title, format_decimal(design.training_rows, 0), str(design.splits), *cells


def build_gap_form_table() -> TableRows:
    gap_forms = load_summary("russian-gaps").gap_forms
    yield "Verb", "RNN, paper", "Transformer, paper", *LEARNER_TITLES.values()
    paper_rows = (("бужу’", "бу’жу"), ("гололошу’", "голоси’ю"), ("грежу’", "гре’жу"), ("зуде’ю", "зуде’ю"))
    for lemma, paper_forms in zip(TABLE_4_LEMMAS, paper_rows, strict=True):
        records = (
            get_record(gap_forms, language="russian-all", architecture=name, lemma=lemma)
            for name in LEARNER_TITLES
        )
        yield lemma, *paper_forms, *(record.form or "(none)" for record in records)


def build_gap_confidence_table() -> TableRows:
    records = load_summary("russian-gaps").gap_confidence
    return _build_gap_table(records, NETWORK_TITLES, format_decimal, partial(format_decimal, signed=True))


def build_gap_abstention_table() -> TableRows:
    records = load_summary("russian-gaps").gap_abstention
    return _build_gap_table(records, ["tolerance"], format_percent, format_percentage_points)


def _build_gap_table(
    records: Sequence[Any],
    architectures: Collection[str],
    format_mean: NumberFormatter,
    format_difference: NumberFormatter,
) -> TableRows:
    yield (
        *("Training set", "Learner", "Gap list", "Gap verbs", "Test verbs"),
        *("Against the test set", "Against matched controls", "Holm p", "AUROC"),
    )
    for language, name, probe in product(TRAINING_SET_TITLES, architectures, GAP_LIST_TITLES):
        test_record, matched_record = (
            get_record(records, language=language, architecture=name, probe=probe, against=against)
            for against in ("test", "matched")
        )
        verdicts = (
            f"{format_cell(record, 'difference', format_difference)} {record.verdict}"
            for record in (test_record, matched_record)
        )
        yield (
            TRAINING_SET_TITLES[language],
            LEARNER_TITLES[name],
            GAP_LIST_TITLES[probe],
            format_mean(test_record.gap_mean),
            format_mean(test_record.comparison_mean),
            *verdicts,
            format_p_value(matched_record.p_holm),
            f"{format_decimal(test_record.auroc)}, {format_decimal(matched_record.auroc)}",
        )
