"""Findings on accuracy."""

from collections.abc import Iterator, Sequence

from wuglab.analyses.accuracy.records import Change, Measure
from wuglab.analyses.agreement.records import Difference
from wuglab.analyses.results import Results
from wuglab.analysis.number_format import format_estimate, format_percent, format_percentage_points
from wuglab.analysis.phrases import (
    MAX_LISTED_PAIRS,
    FindingSentence,
    format_corrected_p,
    format_means_by_architecture,
    format_scope_qualifier,
    is_significant,
    list_architecture_names,
)
from wuglab.analysis.records import SIGNIFICANCE_LEVEL
from wuglab.formatting import format_list


def select_test_measures(results: Results, measure: str) -> list[Measure]:
    return [
        record
        for record in results.measures
        if (record.set, record.measure) == ("test", measure) and record.mean is not None
    ]


def describe_accuracy(results: Results) -> Iterator[FindingSentence]:
    if scores := [record for record in results.accuracy if record.set == "test" and record.mean is not None]:
        text = f"Test accuracy is {format_means_by_architecture(scores)}."
        if unstressed := select_test_measures(results, "unstressed_accuracy"):
            text += f" With stress disregarded it is {format_means_by_architecture(unstressed)}."
        unseen = [
            record
            for record in results.breakdowns
            if (record.set, record.column, record.value) == ("test", "seen_family", "false")
        ]
        if unseen:
            share = format_percent(unseen[0].items * unseen[0].runs / (scores[0].items * scores[0].runs))
            text += f" On the {share}% of test items with no relative in training, "
            text += f"accuracy is {format_means_by_architecture(unseen)}."
        yield list_architecture_names(scores), text
    if coverage := select_test_measures(results, "coverage"):
        text = "An abstention counts as wrong. "
        text += f"The share of test items that get a form is {format_means_by_architecture(coverage)}"
        if answered_accuracy := select_test_measures(results, "answered_accuracy"):
            text += f", and accuracy on those is {format_means_by_architecture(answered_accuracy)}"
        yield list_architecture_names(coverage), text + "."
    yield from _describe_differences(results)
    yield from _describe_changes(results)


def _describe_changes(results: Results) -> Iterator[FindingSentence]:
    for name in dict.fromkeys(change.set for change in results.changes):
        changes = [change for change in results.changes if change.set == name]
        effects = [
            f"{_format_difference(change)} for {change.architecture} ({format_corrected_p(change)})"
            for change in changes
        ]
        input_description = (
            f"the features {changes[0].input_features}" if changes[0].input_features else "no features"
        )
        text = f"With {input_description} as input ({name}), accuracy changes by {format_list(effects)}."
        if not all(change.input_seen for change in changes):
            text += (
                " Training never saw such an input, so this also tests how the models take an unfamiliar one."
            )
        yield list_architecture_names(changes), text


def _describe_differences(results: Results) -> Iterator[FindingSentence]:
    pairs = [
        record for record in results.differences if record.set == "test" and record.difference is not None
    ]
    if len(pairs) > MAX_LISTED_PAIRS:
        yield [], _summarise_differences(pairs)
        return
    for pair in pairs:
        effect = f"{_format_difference(pair)}, {format_corrected_p(pair)}"
        if is_significant(pair):
            degree = "more" if (pair.difference or 0) > 0 else "less"
            claim = f"{pair.architecture} is {degree} accurate than {pair.against}"
        else:
            claim = f"no difference in accuracy between {pair.architecture} and {pair.against} is established"
        yield (
            [pair.architecture, pair.against],
            f"On the same test items{format_scope_qualifier(pair)}, {claim} ({effect}).",
        )


def _summarise_differences(pairs: Sequence[Difference]) -> str:
    less_accurate: dict[str, list[str]] = {}
    for pair in filter(is_significant, pairs):
        better, worse = (pair.architecture, pair.against)[:: 1 if (pair.difference or 0) > 0 else -1]
        less_accurate.setdefault(better, []).append(worse)
    ranking = sorted(less_accurate, key=lambda name: -len(less_accurate[name]))
    claims = "; ".join(f"{name} is more accurate than {format_list(less_accurate[name])}" for name in ranking)
    qualifier = max(map(format_scope_qualifier, pairs))
    text = f"On the same test items{qualifier}, {claims or 'no difference in accuracy is established'}"
    remainder_note = " No other difference is established." * (
        bool(claims) and not all(map(is_significant, pairs))
    )
    return text + (f" (corrected p < {SIGNIFICANCE_LEVEL}).{remainder_note}" if claims else ".")


def _format_difference(record: Change | Difference) -> str:
    return format_estimate(record.difference, record.low, record.high, format_percentage_points, " points")
