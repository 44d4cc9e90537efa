"""Verdicts, from the primary comparisons of all languages that share a dataset."""

from collections.abc import Iterable, Sequence

from wuglab.analyses.gaps.comparisons import PendingComparison, compare_gap_words
from wuglab.analyses.gaps.records import GapConfidence, Verdict
from wuglab.analysis.corrections import apply_holm_correction
from wuglab.analysis.observations import Observations
from wuglab.analysis.records import SIGNIFICANCE_LEVEL


def decide_verdict(difference: float | None, p_holm: float | None, within_margin: bool | None) -> Verdict:
    if difference is not None and p_holm is not None and p_holm < SIGNIFICANCE_LEVEL:
        return "lower" if difference < 0 else "higher"
    return "equivalent" if within_margin else "inconclusive"


def compute_comparison_tables(languages: Iterable[Observations]) -> dict[str, list[GapConfidence]]:
    """Return `gap_confidence`, `gap_abstention` and `gap_variants`, in the order of `languages`."""
    comparisons: list[PendingComparison] = []
    indices_by_dataset: dict[str, list[int]] = {}
    for observations in languages:
        for comparison in compare_gap_words(observations):
            if comparison.record.primary and comparison.record.against == "matched":
                indices_by_dataset.setdefault(observations.language.sources[0].id, []).append(
                    len(comparisons)
                )
            comparisons.append(comparison)
    records = [comparison.record for comparison in comparisons]
    for indices in indices_by_dataset.values():
        for index, record in zip(
            indices, _decide_verdicts([comparisons[index] for index in indices]), strict=True
        ):
            records[index] = record
    tables: dict[str, list[GapConfidence]] = {"gap_confidence": [], "gap_abstention": [], "gap_variants": []}
    for record in records:
        if record.measure == "abstention":
            tables["gap_abstention"].append(record)
        else:
            is_confidence = record.primary and record.measure != "rule_confidence"
            tables["gap_confidence" if is_confidence else "gap_variants"].append(record)
    return tables


def _decide_verdicts(comparisons: Sequence[PendingComparison]) -> list[GapConfidence]:
    """Return the records of `comparisons`, corrected as one family of tests."""
    records = apply_holm_correction([comparison.record for comparison in comparisons])
    return [
        record.model_copy(
            update={
                "verdict": decide_verdict(record.difference, record.p_holm, record.within_margin)
                if comparison.can_have_verdict
                else None,
                "detectable": comparison.estimate.compute_detectable_effect(
                    SIGNIFICANCE_LEVEL / (record.family_size or 1), increase=record.measure == "abstention"
                ),
            }
        )
        for record, comparison in zip(records, comparisons, strict=True)
    ]
