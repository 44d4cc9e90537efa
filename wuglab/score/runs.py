"""The records of a scored run: what the score job stores and the analysis reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import pandas as pd

from wuglab.architectures.recipe import Recipe

OUTSIDE_LEARNER = "outside"
"""The value of `Recipe.learner` for an outside model."""

MISSING_MARK = "missing"
"""The mark of an item for which an outside model's upload has no prediction."""


@dataclass(frozen=True, kw_only=True)
class RunKey:
    language: str
    architecture: str
    split: int
    seed: int


ClassMass = TypedDict("ClassMass", {"item": list[int], "class": list[str], "share": list[float]})
"""Each class's share of the probability in an item's beam, as parallel lists.

`item` is a row index into the run's predictions, as in every stored summary. It differs from the item id in
a run that lacks some of its split's items, as an outside run may.
"""


class RuleSummary(TypedDict):
    """A rule in a rule learner's rules.json."""

    features: str
    change: str
    """Empty if no rule is productive."""
    context: str
    scope: int
    """The number of training words that match the context."""
    hits: int
    """The number of those that the rule inflects correctly."""
    words: int
    """The number of training words for which it is the deciding rule."""
    confidence: float | None


class UploadSummary(TypedDict):
    missing: int
    """The number of items without a prediction, in the sets that the upload covers."""
    unknown: int
    """The number of uploaded rows that match no item."""
    left_out: list[str]
    """The sets that the upload does not cover."""


class RunSummary(TypedDict):
    """What the analysis needs from a run besides its tables. It is stored as JSON, with these keys."""

    training_classes: dict[str, int]
    """The number of training rows in each class."""
    class_mass: ClassMass
    candidates: dict[str, list[float | None]]
    """By probe, the score of each candidate form, in the order of `build_candidate_forms`."""
    rules: NotRequired[list[RuleSummary]]
    """Rule learners only."""
    beams: NotRequired[list[str]]
    """Outside runs only: the sets in which a hypothesis below rank 1 has a `log_prob`."""
    upload: NotRequired[UploadSummary]
    """Outside runs only."""


@dataclass(frozen=True, kw_only=True, eq=False)
class RunScore:
    """The result of a score job. The tables are stored as Parquet."""

    predictions: pd.DataFrame
    nbest: pd.DataFrame
    stages: pd.DataFrame | None = None
    summary: RunSummary


@dataclass(frozen=True, kw_only=True, eq=False)
class FinishedRun:
    key: RunKey
    predictions: pd.DataFrame
    stages: pd.DataFrame | None = None
    """The top-1 predictions at each stage and at the final step, if the recipe has stages."""
    summary: RunSummary
    model_id: str
    recipe: Recipe
    loss_curve: Sequence[tuple[int, float]]
    """Training loss by step."""
    device: str
    pack_size: int
    reused: bool
    """Whether the model was trained for an earlier study."""
    versions: Mapping[str, str]
    """The version of each library that trained the model."""


def select_largest_rules(rules: Sequence[RuleSummary], count: int) -> list[RuleSummary]:
    """Return the `count` rules that decide the most training words, in their original order."""
    indices_by_size = sorted(range(len(rules)), key=lambda index: -rules[index]["words"])
    return [rules[index] for index in sorted(indices_by_size[:count])]
