"""Seeded train/test splits of a bundled dataset, loaded with the standard library only."""

import csv
import random
from pathlib import Path

import wuglab
from wuglab.dataset.symbols import split_symbols, split_tags
from wuglab.definition.symbol_mode import SymbolMode
from wuglab_worker.learners.interface import Example

SEGMENTATION_BY_DATASET: dict[str, SymbolMode] = {
    "en-past": "spaces",
    "de-plural": "characters",
    "ru-1sg": "characters",
}


def load_split(dataset: str, seed: int) -> tuple[list[Example], list[Example]]:
    """Return the training and test sets of `dataset`, with 20% of the lemmas held out according to `seed`."""
    segmentation = SEGMENTATION_BY_DATASET[dataset]
    # The language registry needs Python 3.15.
    [path] = Path(wuglab.__file__).parent.glob(f"languages/*/{dataset}.tsv")
    with path.open(encoding="utf-8") as file:
        examples = [
            Example(
                lemma=split_symbols(row["lemma"], segmentation),
                form=split_symbols(row["form"], segmentation),
                tags=split_tags(row.get("features") or ""),
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]
    rng = random.Random(seed)
    rng.shuffle(examples)
    lemmas = sorted({example.lemma for example in examples})
    test_lemmas = set(rng.sample(lemmas, len(lemmas) // 5))
    train_set = [example for example in examples if example.lemma not in test_lemmas]
    test_set = [example for example in examples if example.lemma in test_lemmas]
    return train_set, test_set
