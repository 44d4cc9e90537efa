"""The distribution of a table's rows over inflection classes, shown before training."""

from collections import defaultdict
from dataclasses import dataclass

lazy import pandas as pd

from wuglab.dataset.classes.classifier import Classifier


@dataclass(frozen=True, kw_only=True)
class ClassShare:
    name: str
    row_count: int
    share: float
    examples: tuple[str, ...]
    """Formatted as `lemma → form`."""


def summarise_classes(
    rows: pd.DataFrame, classifier: Classifier, *, max_examples: int = 3
) -> list[ClassShare]:
    """Return every declared class in order, or else the derived classes by size. Skip `rows` without a form."""
    pairs_by_class: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for lemma, form in zip(rows["lemma"].tolist(), rows["form"].tolist(), strict=True):
        if form:
            pairs_by_class[classifier.classify_form(lemma, form).name].append((lemma, form))
    total_count = sum(map(len, pairs_by_class.values()))
    if not total_count:
        return []
    shares = []
    for name in classifier.class_names or sorted(
        pairs_by_class, key=lambda name: (-len(pairs_by_class[name]), name)
    ):
        pairs = pairs_by_class[name]
        example_count = min(max_examples, len(pairs))
        sampled_pairs = (pairs[index * len(pairs) // example_count] for index in range(example_count))
        examples = tuple(f"{lemma} → {form}" for lemma, form in sampled_pairs)
        shares.append(
            ClassShare(name=name, row_count=len(pairs), share=len(pairs) / total_count, examples=examples)
        )
    return shares
