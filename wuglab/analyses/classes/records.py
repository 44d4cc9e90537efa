"""The records of the class analysis."""

from wuglab.analysis.records import (
    HypothesisTestRecord,
    IntervalRecord,
    IntervalScope,
    OptionalFloat,
    SetRecord,
)


class ClassScore(SetRecord):
    class_name: str
    training_share: float
    gold_share: OptionalFloat
    predicted_share: OptionalFloat
    predicted_share_low: OptionalFloat
    predicted_share_high: OptionalFloat
    precision: OptionalFloat
    precision_low: OptionalFloat
    precision_high: OptionalFloat
    recall: OptionalFloat
    recall_low: OptionalFloat
    recall_high: OptionalFloat
    f1: OptionalFloat
    f1_low: OptionalFloat
    f1_high: OptionalFloat
    runs: int
    over: IntervalScope
    reason: str | None


class ClassShare(SetRecord):
    """The share of a class among the items that have one value in one column."""

    column: str
    value: str
    class_name: str
    gold_share: OptionalFloat
    share: OptionalFloat
    low: OptionalFloat
    high: OptionalFloat


class Confusion(SetRecord):
    gold_class: str
    predicted_class: str
    count: int
    """Over all runs."""
    share: float
    """Of the gold class's count."""


class Shift(HypothesisTestRecord, IntervalRecord, SetRecord):
    """How much more often predictions than gold forms take their ending's commonest class."""

    difference: OptionalFloat
