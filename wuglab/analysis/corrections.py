"""Correction for multiple comparisons."""

from collections.abc import Sequence

from wuglab.analysis.records import HypothesisTestRecord


def apply_holm_correction[RecordT: HypothesisTestRecord](records: Sequence[RecordT]) -> list[RecordT]:
    """Return `records` with `p_holm` and `family_size` set. Records whose `p` is None are not in the family."""
    ranked = sorted((record.p, index) for index, record in enumerate(records) if record.p is not None)
    corrected, p_holm = list(records), 0.0
    for rank, (p, index) in enumerate(ranked):
        p_holm = min(1.0, max(p_holm, (len(ranked) - rank) * p))
        corrected[index] = records[index].model_copy(update={"p_holm": p_holm, "family_size": len(ranked)})
    return corrected
