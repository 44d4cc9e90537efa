"""Builders of toy datasets, studies and plans."""

import random

import pandas as pd

from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.dataset.dataset import Dataset
from wuglab.definition.study import Study
from wuglab.plan.planner import build_plan
from wuglab.split.items import build_items

TINY_MODEL_OPTIONS = {"hidden_size": 16, "word_vec_size": 8, "batch_size": 8, "warmup_steps": 5}
RUSSIAN_GAP_PROBE = {"dataset": "ru-gaps", "kind": "gap", "match": ["conjugation", "stem_final", "length"]}


def generate_stems(count, *, seed=0, final_consonants="pkmnl"):
    """Return `count` distinct stems of two or three syllables and one of `final_consonants`."""
    generator, stems = random.Random(seed), {}
    while len(stems) < count:
        syllable_count = generator.randint(2, 3)
        syllables = [generator.choice("bdgvszr") + generator.choice("aeiou") for _ in range(syllable_count)]
        stems["".join(syllables) + generator.choice(final_consonants)] = None
    return list(stems)


def make_dataset(name, **columns):
    return Dataset.from_table(name, pd.DataFrame(columns))


def make_regular_dataset(count=60, *, seed=0):
    """Return the dataset `toy`, whose plural is -en after a nasal and -s elsewhere."""
    lemmas = generate_stems(count, seed=seed)
    forms = [lemma + ("en" if lemma[-1] in "mn" else "s") for lemma in lemmas]
    return make_dataset("toy", lemma=lemmas, form=forms, final=[lemma[-1] for lemma in lemmas])


def make_tiny_architecture(steps=20, **options):
    return {"preset": "lstm-quick", "options": {**TINY_MODEL_OPTIONS, "train_steps": steps, **options}}


def make_study(dataset="toy", *, steps=20, count=1, language=None, **study_keys):
    """Return a study of one tiny architecture on `count` splits. `language` overrides the language's keys."""
    language_keys = {"dataset": dataset, "splits": {"count": count}, "decode_train": 5, **(language or {})}
    return Study.parse_input(
        {
            "name": "toy",
            "architectures": {"rnn": make_tiny_architecture(steps)},
            "languages": {"toy": language_keys},
            **study_keys,
        }
    )


def plan_languages(*datasets, seed=1, architectures=None, **languages):
    """Return the plan of a study of `languages`, using `datasets`, or the bundled datasets if there are none."""
    architectures = architectures or {"a": "lstm-quick"}
    study = Study.parse_input(
        {"name": "s", "seed": seed, "architectures": architectures, "languages": languages}
    )
    datasets_by_name = {dataset.name: dataset for dataset in datasets}
    return build_plan(study, datasets_by_name.__getitem__ if datasets else load_bundled_dataset)


def build_first_split_items(plan, language_name):
    return build_items(plan.languages[language_name], plan.splits[language_name][0])
