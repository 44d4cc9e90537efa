"""Findings on agreement between architectures."""

from collections.abc import Iterator

from wuglab.analyses.results import Results
from wuglab.analysis.number_format import format_decimal, format_estimate, format_percent
from wuglab.analysis.phrases import MAX_LISTED_PAIRS, FindingSentence


def describe_agreement(results: Results) -> Iterator[FindingSentence]:
    test_records = [
        record
        for record in results.correlations
        if (record.set, record.subset) == ("test", "all") and record.value is not None
    ]
    kappas = {
        (record.architecture, record.against): record for record in test_records if record.measure == "kappa"
    }
    pairs = [record for record in test_records if record.measure == "identical"]
    if len(pairs) > MAX_LISTED_PAIRS:
        lowest, *_, highest = (
            f"{format_estimate(record.value, record.low, record.high, format_percent, '%')} "
            f"for {record.architecture} and {record.against}"
            for record in sorted(pairs, key=lambda record: record.value or 0)
        )
        yield [], f"The share of test items with identical forms runs from {lowest} to {highest}."
        return
    for pair in pairs:
        text = f"The forms of {pair.architecture} and {pair.against} are identical for "
        text += f"{format_estimate(pair.value, pair.low, pair.high, format_percent, '%')} of test items"
        if kappa := kappas.get((pair.architecture, pair.against)):
            text += "; over classes, Cohen's κ is "
            text += format_estimate(kappa.value, kappa.low, kappa.high, format_decimal)
        yield [pair.architecture, pair.against], text + "."
