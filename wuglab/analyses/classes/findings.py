"""Findings on over-regularisation and on word endings."""

from collections.abc import Iterator

from wuglab.analyses.accuracy.findings import select_test_measures
from wuglab.analyses.results import Results
from wuglab.analysis.phrases import (
    FindingSentence,
    format_mean_percent,
    format_means_by_architecture,
    is_significant,
    list_architecture_names,
)
from wuglab.formatting import format_list


def describe_classes(results: Results) -> Iterator[FindingSentence]:
    if over_regularisation := select_test_measures(results, "over_regularisation"):
        text = "The share of irregular test items given the regular form is "
        text += format_means_by_architecture(over_regularisation)
        if over_irregularisation := select_test_measures(results, "over_irregularisation"):
            text += "; that of regular items given an irregular class is "
            text += format_means_by_architecture(over_irregularisation)
        yield list_architecture_names(over_regularisation), text + "."
    predicted = select_test_measures(results, "prediction_follows_ending")
    if gold := select_test_measures(results, "gold_follows_ending"):
        text = (
            "The share of test predictions in the commonest class of training words with the same ending is "
            f"{format_means_by_architecture(predicted)}; for the gold forms it is "
            f"{format_mean_percent(max(gold, key=lambda record: record.runs))}."
        )
        if significant_names := [
            record.architecture
            for record in results.ending_shifts
            if is_significant(record) and (record.difference or 0) > 0
        ]:
            text += f" The excess over the gold forms is significant for {format_list(significant_names)}."
        yield list_architecture_names(predicted), text
