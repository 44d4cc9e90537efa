"""A toy language: stems in -a take -n, stems in -o take -s, and some in -o change that vowel instead."""

from itertools import product

import pandas as pd

from wuglab.dataset.dataset import Dataset
from wuglab.dataset.metadata import About

TOY_CLASS_SCHEME = {
    "rules": [
        {"name": "n", "add": "n"},
        {"name": "s", "add": "s"},
        {"name": "vowel", "drop": "o", "add": "i"},
    ],
    "regular": ["n", "s"],
    "stress": "'",
}
TOY_STEMS = ["".join(parts) for parts in product("bdgklmprtv", "aeiu", "bdgklmprtv", "ao")]


def make_dataset_from_columns(name, metadata=None, **columns):
    return Dataset.from_table(name, pd.DataFrame(columns), About.model_validate(metadata or {}))


def inflect_toy_plural(stem):
    return stem + "n" if stem.endswith("a") else stem[:-1] + "i" if stem.startswith("k") else stem + "s"


def make_toy_dataset(declare_classes=True):
    return make_dataset_from_columns(
        "toy",
        {"classes": TOY_CLASS_SCHEME} if declare_classes else None,
        lemma=TOY_STEMS,
        form=map(inflect_toy_plural, TOY_STEMS),
        features=["FEM" if stem.endswith("a") else "MASC" for stem in TOY_STEMS],
        family=[stem[:3] for stem in TOY_STEMS],
        vowel=[stem[1] for stem in TOY_STEMS],
    )


def make_nonce_dataset(name, onset, word_count=24):
    stems = [onset + stem[1:] for stem in TOY_STEMS[: 3 * word_count : 3]]
    return make_dataset_from_columns(
        name, lemma=stems, features=["MASC"] * word_count, vowel=[stem[1] for stem in stems]
    )
