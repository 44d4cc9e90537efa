"""The content of the downloaded datasets, and agreement of the class schemes with reference data."""

import pandas as pd
import pytest

from tests.support.builtin_datasets import build_classifier, load_builtin_dataset, require_data_mirror
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.dataset.tables import read_table
from wuglab.languages.registry import DOWNLOADS

# These end in a gap verb's root, but are not derived from it by prefixation.
UNRELATED_FAMILIES = {
    "колбасить",
    "дубасить",
    "потчудить",
    "колесить",
    "встретить",
    "секретить",
    "гладить",
    "хладить",
    "насладить",
    "сглазить",
    "скучить",
}


def test_downloaded_gap_verbs_match_bundled_columns():
    downloaded_rows = load_builtin_dataset("ru-gaps-beser2021").rows
    bundled_rows = load_bundled_dataset("ru-gaps").rows
    assert downloaded_rows["lemma"].nunique() == len(downloaded_rows) == 69
    assert downloaded_rows["lemma"].str.fullmatch("[а-я]+").all()
    columns = ["lemma", "family", "length", "conjugation", "stem_final", "reflexive"]
    shared_lemma_count = downloaded_rows["lemma"].isin(bundled_rows["lemma"]).sum()
    assert len(downloaded_rows[columns].merge(bundled_rows[columns])) == shared_lemma_count > 20


@pytest.mark.parametrize("name", ["ru-gaps", "ru-gaps-beser2021"])
def test_relatives_of_gap_verb_share_its_family(name):
    gap_verbs = load_builtin_dataset(name).rows
    verbs = pd.concat([load_bundled_dataset("ru-1sg").rows, gap_verbs])
    nonreflexive_lemmas = verbs["lemma"].str.replace("с[яь]$", "", regex=True)
    roots = set(gap_verbs["family"])
    assert len(roots) > 20
    misassigned_verbs = {
        (verb, family)
        for root in roots
        for verb, family in verbs.loc[nonreflexive_lemmas.str.endswith(root), ["lemma", "family"]].to_numpy()
        if family != root and family not in UNRELATED_FAMILIES
    }
    assert misassigned_verbs == set()
    family_by_lemma = dict(zip(verbs["lemma"], verbs["family"], strict=True))
    assert family_by_lemma["победить"] == family_by_lemma["убедить"] == family_by_lemma["переубедить"]
    assert family_by_lemma["претить"] == family_by_lemma["запретить"]


def test_english_nonce_verbs_use_training_phones_and_are_not_in_training_data():
    nonce_verbs, verbs = load_builtin_dataset("en-wugs").rows, load_bundled_dataset("en-past").rows
    assert nonce_verbs["lemma"].nunique() == len(nonce_verbs) == 58
    assert set(" ".join(nonce_verbs["lemma"]).split()) <= set(" ".join(verbs["lemma"]).split())
    assert set(nonce_verbs["lemma"]).isdisjoint(verbs["lemma"])


def test_english_regular_class_agrees_with_albright_and_hayes():
    content = (require_data_mirror() / DOWNLOADS["en-wugs"].relative_path).read_bytes()
    pasts = read_table(content.partition(b"\n")[2], name="pasts")
    assert len(pasts) == 131
    classifier = build_classifier("en-past")
    is_regular = [
        classifier.classify_form(lemma, form).name == "regular"
        for lemma, form in pasts[["lemma_ipa", "past_ipa"]].to_numpy()
    ]
    assert is_regular == (pasts["past_type"] == "regular").tolist()


@pytest.fixture
def productions():
    responses = read_table((require_data_mirror() / "mccurdy2020" / "study1.tsv").read_bytes(), name="study1")
    responses = responses[responses["task"] == "production"]
    classifier = build_classifier("de-plural")
    return responses.assign(
        class_name=[classifier.classify_form(*pair).name for pair in responses[["lemma", "form"]].to_numpy()]
    )


def test_german_classes_agree_with_mccurdy_et_al(productions):
    assert len(productions) == 3600
    assert (productions["class_name"] == productions["suffix"]).mean() >= 0.97


def test_bundled_response_counts_match_current_classifier(productions):
    rows = load_bundled_dataset("de-wugs-mccurdy2020").rows
    counts = rows["count"].astype(int).groupby([rows["lemma"].str.lower(), rows["class"]]).sum()
    assert counts[counts > 0].to_dict() == productions.groupby(["lemma", "class_name"]).size().to_dict()
