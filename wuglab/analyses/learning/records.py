"""The records of the learning analysis."""

from typing import Literal

from wuglab.analysis.records import MeanRecord, SetRecord


class LearningPoint(MeanRecord, SetRecord):
    """A point of a learning curve: one training size after all its training, or one step of that training."""

    measure: Literal["accuracy", "irregular_accuracy", "over_regularisation", "relapse"]
    series: str
    """The language as the study names it, without its size."""
    training_rows: float
    step: int | None = None
