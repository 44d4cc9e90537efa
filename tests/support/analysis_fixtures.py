"""Simulated studies that the tests of analyses, the report and scoring share."""

import numpy as np
import pytest

from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import (
    TOY_CLASS_SCHEME,
    TOY_STEMS,
    inflect_toy_plural,
    make_dataset_from_columns,
    make_nonce_dataset,
    make_toy_dataset,
)

RULE_STUDY_ARCHITECTURES = {
    "rnn": "lstm-quick",
    "mg": "minimal-generalization",
    "tp": "tolerance",
    "affix": "affix-rules",
}
NONCE_LEMMAS = make_nonce_dataset("wugs", "f", 12).rows["lemma"].tolist()


def _generate_beam(key, item, generator):
    """Choose the class from the input features, with errors. Lemmas in z- get a probability 0.25 lower."""
    forms = [item.lemma + "n", item.lemma + "s", item.lemma[:-1] + "i"]
    best_index = 0 if item.input_features == "FEM" else 2 if item.lemma[0] == "k" else 1
    if generator.random() < (0.1 if key.architecture == "rnn" else 0.35):
        best_index = generator.integers(3)
    best_probability = generator.uniform(0.8, 0.9) - 0.25 * item.lemma.startswith("z")
    return [
        (forms[(best_index + rank) % 3], probability)
        for rank, probability in enumerate([best_probability, 0.07, 0.02])
    ]


@pytest.fixture(scope="session")
def simulation():
    """Two simulated networks, with a planted and a placebo gap, changed features and human responses."""
    wugs = make_nonce_dataset("wugs", "f", 12)
    lemmas = wugs.rows["lemma"].tolist()
    human_responses = make_dataset_from_columns(
        "people",
        lemma=[lemma.upper() for lemma in lemmas * 2],
        count=[*range(1, 13), *[7, 3, 9] * 4],
        reliability=[0.81] * 12 + [0.25] * 12,
        **{"class": ["s"] * 12 + ["n"] * 12},
    )
    gap_options = {"kind": "gap", "match": ["vowel", "length"], "controls": 2}
    probes = {
        "planted": {"dataset": "planted", **gap_options},
        "placebo": {"dataset": "placebo", **gap_options},
        "feminine": {"from": "test", "features": "FEM"},
        "bare": {"from": "test", "features": ""},
        "wugs": {"dataset": "wugs", "humans": "people"},
    }
    splits = {"count": 5, "test": 0.25, "unit": "lemma"}
    language = {"dataset": "toy", "splits": splits, "decode_train": 50, "by": "vowel"}
    datasets = [
        make_toy_dataset(),
        wugs,
        human_responses,
        make_nonce_dataset("planted", "z"),
        make_nonce_dataset("placebo", "h"),
    ]
    return Simulation({"toy": language | {"probes": probes}}, _generate_beam, datasets)


@pytest.fixture(scope="session")
def results(simulation):
    return simulation.compute_results()


@pytest.fixture(scope="session")
def rule_simulation():
    """Three rule learners and a simulated network. Stems in -u, which the gap words are, take -n or -s by no rule."""
    unpredictable_stems = [stem[:3] + "u" for stem in TOY_STEMS[::2]]
    forms = [stem + "ns"[(index + index // 40) % 2] for index, stem in enumerate(unpredictable_stems)]
    words = make_dataset_from_columns(
        "words",
        {"classes": TOY_CLASS_SCHEME},
        lemma=TOY_STEMS + unpredictable_stems,
        form=[*map(inflect_toy_plural, TOY_STEMS), *forms],
    )
    gaps = make_dataset_from_columns("gaps", lemma=["z" + stem[1:] for stem in unpredictable_stems[:24]])
    generator = np.random.default_rng(0)
    ratings = make_dataset_from_columns(
        "rated",
        lemma=[lemma.upper() for lemma in NONCE_LEMMAS * 2],
        form=[
            form.upper()
            for form in [
                *map(inflect_toy_plural, NONCE_LEMMAS),
                *(lemma[:-1] + "i" for lemma in NONCE_LEMMAS),
            ]
        ],
        rating=generator.uniform(1, 7, 24),
        share=generator.uniform(0, 0.5, 24),
    )
    probes = {
        "gaps": {"dataset": "gaps", "kind": "gap", "match": "length"},
        "wugs": {"dataset": "wugs", "humans": "rated"},
    }
    language = {"dataset": "words", "splits": {"count": 3}, "seeds": 2, "decode_train": 5, "probes": probes}
    datasets = [words, gaps, make_dataset_from_columns("wugs", lemma=NONCE_LEMMAS), ratings]
    return Simulation({"toy": language}, datasets=datasets, architectures=RULE_STUDY_ARCHITECTURES)


@pytest.fixture(scope="session")
def rule_results(rule_simulation):
    return rule_simulation.compute_results()
