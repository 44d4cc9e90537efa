"""Analyses of published data, compared with independently computed values."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import make_dataset_from_columns
from wuglab.dataset.dataset import Dataset
from wuglab.dataset.downloads import DATA_MIRROR_VARIABLE, READER_CONTEXT, fetch_content
from wuglab.languages.english.readers import parse_wug_table
from wuglab.languages.registry import DOWNLOADS

DATA_MIRROR = os.environ.get(DATA_MIRROR_VARIABLE)

pytestmark = pytest.mark.skipif(not DATA_MIRROR, reason=f"{DATA_MIRROR_VARIABLE} is not set")


def read_reference_table(path):
    return pd.read_csv(Path(DATA_MIRROR, path), sep="\t", quoting=3, keep_default_na=False)


@pytest.mark.parametrize(
    ("model", "subset", "test_mean", "test_item_count", "gap_mean", "auroc"),
    [
        ("rnn", "dental-2nd-Conj", 0.9439, 117, 0.8378, 0.7788),
        ("rnn", "2nd-Conj", 0.9486, 410, 0.8247, 0.7526),
        ("transformer", "dental-2nd-Conj", 0.5336, 117, 0.3041, 0.8155),
        ("transformer", "2nd-Conj", 0.4956, 410, 0.3524, 0.7654),
    ],
)
def test_gap_confidence_reproduces_beser_2021(model, subset, test_mean, test_item_count, gap_mean, auroc):
    rows = read_reference_table("beser2021/russian_predictions.tsv")
    rows = rows[(rows["model"] == model) & (rows["train_subset"] == subset)]
    # A verb can be listed twice, with two predictions.
    rows = rows.assign(lemma=rows["infinitive"] + rows.index.astype(str))
    test_rows, gap_rows = rows[rows["test_set"] == "test"], rows[rows["test_set"] != "test"]
    beams = {row.lemma: [(row.prediction, np.exp(row.log_prob))] for row in rows.itertuples()}
    datasets = [
        make_dataset_from_columns("train", lemma=["a"], form=["b"]),
        make_dataset_from_columns("test", lemma=test_rows["lemma"], form=test_rows["prediction"]),
        make_dataset_from_columns("gaps", lemma=gap_rows["lemma"]),
    ]
    probes = {"gaps": {"dataset": "gaps", "kind": "gap", "controls": 0}}
    (record,) = (
        Simulation(
            {"russian": {"dataset": {"train": "train", "test": "test"}, "probes": probes}},
            lambda key, item, generator: beams.get(item.lemma, [("b", 1)]),
            datasets,
            [model],
        )
        .compute_results()
        .gap_confidence
    )
    assert (record.comparison_mean, record.gap_mean, record.auroc) == pytest.approx(
        (test_mean, gap_mean, auroc), abs=5e-5
    )
    assert (record.comparison_items, record.items, record.verdict) == (test_item_count, 61, None)
    assert record.difference < 0 and record.p < 0.05


def test_individual_responses_match_bundled_counts():
    responses = read_reference_table("mccurdy2020/study1.tsv").query("task == 'production'")[
        ["participant", "lemma", "form"]
    ]
    dataset_by_probe = {"raw": "raw", "counted": "de-wugs-mccurdy2020"}
    probes = {
        name: {"dataset": "de-wugs", "humans": dataset_name}
        for name, dataset_name in dataset_by_probe.items()
    }
    language = {
        "dataset": "de-plural",
        "splits": {"count": 1, "train": 50, "dev": 0, "test": 20},
        "probes": probes,
    }
    datasets = [Dataset.from_table("raw", responses)]
    results = Simulation({"german": language}, datasets=datasets, architectures=["rnn"]).compute_results()
    shares = {
        name: [
            record.top for record in results.production if (record.set, record.architecture) == (name, None)
        ]
        for name in dataset_by_probe
    }
    reliabilities = {
        name: [
            record.reliability for record in results.correlations if record.set == name and record.class_name
        ]
        for name in dataset_by_probe
    }
    assert len(shares["raw"]) == 25 * 6 and shares["raw"] == pytest.approx(shares["counted"])
    assert reliabilities["raw"] and reliabilities["raw"] == pytest.approx(reliabilities["counted"], abs=0.02)


def test_minimal_generalization_scores_correlate_with_albright_hayes_2003(tmp_path):
    probes = {"wugs": {"dataset": "en-wugs", "humans": "en-wugs-albright2003"}}
    language = {"dataset": "en-past", "splits": {"count": 1, "dev": 0, "test": 20}, "probes": probes}
    results = Simulation(
        {"english": language}, architectures={"mg": "minimal-generalization"}
    ).compute_results()
    table = parse_wug_table(fetch_content(DOWNLOADS["en-wugs"], tmp_path), READER_CONTEXT)
    reference_scores = table.set_index(["lemma_ipa", "past_ipa"])["Rule-based model predicted"].astype(float)
    for subset, form_count in (("regular", 58), ("irregular", 73)):
        forms = [record for record in results.candidates if record.subset == subset]
        pairs = [(record.rule_confidence, reference_scores[record.lemma, record.form]) for record in forms]
        assert len(pairs) == form_count and stats.pearsonr(*zip(*pairs, strict=True)).statistic > 0.7
