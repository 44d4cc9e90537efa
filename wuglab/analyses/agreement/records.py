"""The records of the agreement analysis."""

from typing import Literal

from wuglab.analysis.records import HypothesisTestRecord, IntervalRecord, OptionalFloat, PairRecord


class Difference(HypothesisTestRecord, IntervalRecord, PairRecord):
    """`architecture`'s accuracy minus that of `against`, on the same splits and items."""

    difference: OptionalFloat


class Correlation(HypothesisTestRecord, IntervalRecord, PairRecord):
    """How alike two architectures are, or one architecture and people."""

    measure: Literal[
        "identical",
        "kappa",
        "spearman_confidence",
        "spearman_class_mass",
        "spearman_production",
        "jensen_shannon",
        "paper_similarity",
        "paper_correlation",
    ]
    value: OptionalFloat
    subset: Literal["all", "irregular"] = "all"
    class_name: str | None = None
    share: Literal["top", "mass"] | None = None
    """Which production share is compared."""
    reliability: OptionalFloat = None
    """The speakers' corrected split-half reliability for this class."""
    ceiling: OptionalFloat = None
    unreliable: bool | None = None
    """Whether that reliability is under 0.5."""
