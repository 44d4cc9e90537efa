"""The content of the bundled datasets."""

from collections import defaultdict

import pytest

from tests.support.builtin_datasets import build_classifier
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.dataset.classes import summarise_classes
from wuglab.errors import InputError


def group_column_values(dataset_name, column, key_column="lemma"):
    """Return the set of values in `column` for each value of `key_column`."""
    rows = load_bundled_dataset(dataset_name).rows
    values_by_key = defaultdict(set)
    for key, value in zip(rows[key_column].tolist(), rows[column].tolist(), strict=True):
        values_by_key[key].add(value)
    return dict(values_by_key)


def test_unknown_dataset_error_suggests_closest_name():
    with pytest.raises(InputError, match="did you mean 'de-plural'"):
        load_bundled_dataset("de-plurals")


@pytest.mark.parametrize("name", ["en-past", "de-plural", "ru-1sg"])
def test_training_rows_are_unique_and_have_form_and_frequency(name):
    dataset = load_bundled_dataset(name)
    assert (dataset.rows["form"] != "").all()
    assert (dataset.get_numeric_column("frequency") > 0).all()
    assert not dataset.rows.duplicated(["lemma", "form", "features"]).any()


@pytest.mark.parametrize(
    ("name", "max_other_share"), [("en-past", 0), ("de-plural", 0.025), ("ru-1sg", 0.005)]
)
def test_declared_classes_cover_gold_forms(name, max_other_share):
    *_, other_class = summarise_classes(load_bundled_dataset(name).rows, build_classifier(name))
    assert other_class.name == "other"
    assert other_class.share <= max_other_share


@pytest.mark.parametrize(
    ("name", "key_column", "relatives", "unrelated_word"),
    [
        ("en-past", "spelling", "take mistake undertake partake", "stake"),
        ("en-past", "spelling", "stand understand misunderstand", "strand"),
        ("en-past", "spelling", "date update", "mandate"),
        ("de-plural", "lemma", "Haus Rathaus Krankenhaus", "Maus"),
        ("de-plural", "lemma", "Annahme Ausnahme", "Name"),
        ("de-plural", "lemma", "Rolle Hauptrolle", "Kontrolle"),
        ("ru-1sg", "lemma", "писать подписать записаться переписать", "спасать"),
        ("ru-1sg", "lemma", "идти прийти найти произойти обойтись", "плести"),
        ("ru-1sg", "lemma", "играть сыграть обыграть", "драть"),
        ("ru-1sg", "lemma", "добавить прибавить избавиться", "давить"),
        ("ru-1sg", "lemma", "лить подлить отлить", "солить"),
    ],
)
def test_family_includes_relatives_and_excludes_similar_words(name, key_column, relatives, unrelated_word):
    families = group_column_values(name, "family", key_column)
    (family,) = set().union(*(families[word] for word in relatives.split()))
    assert family not in families[unrelated_word]


def test_english_stems_are_pronounced_as_verbs():
    stems = group_column_values("en-past", "lemma", "spelling")
    forms = group_column_values("en-past", "form", "spelling")
    assert [(stems[verb], forms[verb]) for verb in ("read", "lead", "live", "house", "use")] == [
        ({"ɹ i d"}, {"ɹ ɛ d"}),
        ({"l i d"}, {"l ɛ d"}),
        ({"l ɪ v"}, {"l ɪ v d"}),
        ({"h aʊ z"}, {"h aʊ z d"}),
        ({"j u z"}, {"j u z d"}),
    ]


def test_german_has_5000_common_nouns_with_standard_plurals():
    plurals = group_column_values("de-plural", "form")
    assert len(plurals) >= 5000
    assert plurals.keys().isdisjoint(["Es", "Mir", "Oder", "Ich", "Anna", "Kölner"])
    assert [plurals[noun] for noun in ("Mann", "Bank", "Risiko")] == [
        {"Männer"},
        {"Bänke", "Banken"},
        {"Risiken"},
    ]
    assert set(load_bundled_dataset("de-plural").rows["features"]) == {"MASC", "FEM", "NEUT"}


def test_russian_forms_have_one_stressed_vowel_and_lemmas_have_no_accent():
    rows = load_bundled_dataset("ru-1sg").rows
    assert rows["lemma"].str.fullmatch("[а-яё]+").all()
    assert rows["form"].str.fullmatch("[а-я]*[аеиоуыэюя]\u0301[а-я]*|[а-яё]*ё[а-я]*").all()


@pytest.mark.parametrize(
    "row",
    [
        "читать чита\u0301ю 1 а false",
        "писать пишу\u0301 1 ш false",
        "брить бре\u0301ю 1 е false",
        "слышать слы\u0301шу 2 ш false",
        "гнать гоню\u0301 2 н false",
        "садиться сажу\u0301сь 2 д true",
        "мучить му\u0301чу 2 ч false",
        "хотеть хочу\u0301 irregular ч false",
    ],
)
def test_russian_conjugation_is_lexical_and_not_inferred_from_spelling(row):
    rows = load_bundled_dataset("ru-1sg").rows[["lemma", "form", "conjugation", "stem_final", "reflexive"]]
    assert row.split() in rows.to_numpy().tolist()


def test_gap_verbs_are_dental_and_absent_from_training_data():
    gaps, verbs = load_bundled_dataset("ru-gaps").rows, load_bundled_dataset("ru-1sg").rows
    assert {"победить", "пылесосить", "очутиться", "ощутить"} <= set(gaps["lemma"])
    assert set(gaps["lemma"]).isdisjoint(verbs["lemma"])
    assert set(gaps["stem_final"]) == set("тдсз")
    assert set(gaps["form"]) == {""}
    assert list(gaps.columns) == [*verbs.columns, "source"]


def test_human_responses_have_every_class_for_every_nonce_noun():
    nouns, responses = load_bundled_dataset("de-wugs").rows, load_bundled_dataset("de-wugs-mccurdy2020").rows
    assert nouns["has_rhymes"].value_counts().to_dict() == {"true": 12, "false": 12}
    assert nouns["lemma"].str.istitle().all()
    assert set(nouns["lemma"]).isdisjoint(load_bundled_dataset("de-plural").rows["lemma"])
    classes = {"en", "e", "er", "s", "zero", "other"}
    assert group_column_values("de-wugs-mccurdy2020", "class") == dict.fromkeys(nouns["lemma"], classes)
    assert set(responses["count"].astype(int).groupby(responses["lemma"]).sum()) == {150}
