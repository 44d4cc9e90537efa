"""Findings on production shares against human responses."""

from collections.abc import Iterator

from wuglab.analyses.results import Results
from wuglab.analysis.number_format import format_decimal, format_estimate, format_percent
from wuglab.analysis.phrases import FindingSentence, format_corrected_p, is_significant
from wuglab.definition.class_scheme import OTHER_CLASS
from wuglab.definition.study import HUMAN_ARCHITECTURE_NAME
from wuglab.formatting import format_count, format_list


def describe_human_comparison(results: Results) -> Iterator[FindingSentence]:
    compared = [record for record in results.correlations if record.against == HUMAN_ARCHITECTURE_NAME]
    with_mass = {(record.set, record.architecture) for record in compared if record.share == "mass"}
    compared = [
        record
        for record in compared
        if (record.share == "mass") == ((record.set, record.architecture) in with_mass)
    ]
    for distance in (record for record in compared if record.measure == "jensen_shannon"):
        name = distance.architecture
        class_records = [
            record
            for record in compared
            if record.class_name and (record.set, record.architecture) == (distance.set, name)
        ]
        significant_classes = [
            f"{record.class_name} (ρ = {format_estimate(record.value, record.low, record.high, format_decimal)}, "
            + format_corrected_p(record)
            + (")" if record.ceiling is None else f", ceiling {format_decimal(record.ceiling)})")
            for record in class_records
            if is_significant(record)
        ]
        rhos = [record.value for record in class_records if record.value is not None]
        text = f"Over the {format_count(distance.items, 'word')} of {distance.set}, "
        if significant_classes:
            basis = "class probabilities" if distance.share == "mass" else "classes of the best forms"
            text += f"the {basis} of {name} correlate with people's answers for {format_list(significant_classes)}"
            text += f", of {len(rhos)} classes tested. " if len(rhos) > len(significant_classes) else ". "
        elif rhos:
            text += f"no correlation between {name} and people is established for any class "
            text += f"(ρ from {format_decimal(min(rhos))} to {format_decimal(max(rhos))}). "
        else:
            text += f"no correlation between {name} and people is defined. "
        formatted_distance = format_estimate(distance.value, distance.low, distance.high, format_decimal)
        text += f"The mean Jensen–Shannon distance is {formatted_distance}, where 0 is alike and 1 disjoint. "
        yield [name], text + _describe_largest_difference(results, distance.set, name)


def _describe_largest_difference(results: Results, probe: str, architecture: str) -> str:
    overall = [record for record in results.production if (record.set, record.column) == (probe, "all")]
    human_shares = {record.class_name: record.top for record in overall if record.architecture is None}
    model_records = [record for record in overall if record.architecture == architecture]
    model_shares = {
        record.class_name: record.top if record.mass is None else record.mass for record in model_records
    }
    share_basis = "best forms" if model_records[0].mass is None else "probability"
    name = max(model_shares, key=lambda name: abs(model_shares[name] - human_shares[name]))
    if name == OTHER_CLASS and any(
        (record.architecture, record.measure) == (architecture, "coverage") for record in results.measures
    ):
        share_basis = "best forms and abstentions"
    return (
        f"They differ most on the class {name}, which has {format_percent(model_shares[name])}% "
        f"of the model's {share_basis} and {format_percent(human_shares[name])}% of people's answers."
    )
