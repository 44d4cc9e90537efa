import json
import pickle

import pandas as pd
import pytest

from tests.support.builtin_datasets import build_classifier
from wuglab.dataset.bundled import load_bundled_metadata
from wuglab.dataset.classes import Classification, Classifier, summarise_classes
from wuglab.dataset.metadata import About
from wuglab.definition.class_scheme import Scheme
from wuglab.errors import InputError


@pytest.mark.parametrize(
    ("lemma", "form", "name", "note"),
    [
        ("Blume", "Blumen", "en", ""),
        ("Frau", "Frauen", "en", ""),
        ("Lehrerin", "Lehrerinnen", "en", ""),
        ("Werkstatt", "Werkstätten", "en", "umlaut"),
        ("Ergebnis", "Ergebnisse", "e", ""),
        ("Saal", "Säle", "e", "umlaut"),
        ("Arzt", "Ärzte", "e", "umlaut"),
        ("Abstand", "Abstände", "e", "umlaut"),
        ("Haus", "Häuser", "er", "umlaut"),
        ("Auto", "Autos", "s", ""),
        ("Wagen", "Wagen", "zero", ""),
        ("Mutter", "Mütter", "zero", "umlaut"),
        ("Bral", "bralen", "en", ""),
        ("Bach", "Ba\u0308che", "e", "umlaut"),
        ("Museum", "Museen", "other", ""),
        ("Blume", "Blumme", "other", ""),
        ("Abstand", "Äbstande", "other", ""),
        ("Baum", "Baüme", "other", ""),
        ("Freund", "Freünde", "other", ""),
        ("Hund", "Hundde", "other", ""),
        ("Hund", "", "other", ""),
    ],
)
def test_german_class_is_suffix_with_umlaut_as_note(lemma, form, name, note):
    assert build_classifier("de-plural").classify_form(lemma, form) == Classification(name=name, note=note)


@pytest.mark.parametrize(
    ("lemma", "form", "name"),
    [
        ("w ɔ k", "w ɔ k t", "regular"),
        ("h ʌ g", "h ʌ g d", "regular"),
        ("w a n t", "w a n t ə d", "regular"),
        ("w a tʃ", "w a tʃ t", "regular"),
        ("g oʊ", "g oʊ d", "regular"),
        ("w ɔ k", "w ɔ k d", "other"),
        ("h ʌ g", "h ʌ g ə d", "other"),
        ("w a n t", "w a n t t", "other"),
        ("s t ɹ ɛ tʃ", "s t ɛ tʃ t", "other"),
        ("t ɹ ɪ p", "t ɹ æ p t", "other"),
        ("h ɪ t", "h ɪ t", "no change"),
        ("s p l ɪ ŋ", "s p l ʌ ŋ", "vowel change"),
        ("b ɪ g ɪ n", "b ɪ g æ n", "vowel change"),
        ("b ɪ g ɪ n", "b æ g ɪ n", "other"),
        ("k i p", "k ɛ p t", "vowel change and suffix"),
        ("b ɚ n", "b ɚ n t", "devoiced"),
        ("θ ɪ ŋ k", "θ ɔ t", "ought"),
        ("ʌ n d ɚ g oʊ", "ʌ n d ɚ w ɛ n t", "suppletive"),
        ("s oʊ", "w ɛ n t", "other"),
    ],
)
def test_english_class_requires_matching_stem_and_allomorph(lemma, form, name):
    assert build_classifier("en-past").classify_form(lemma, form).name == name


def test_other_class_is_neither_regular_nor_irregular():
    english = build_classifier("en-past")
    assert english.regular_classes == {"regular"}
    assert [english.is_irregular(name) for name in ("regular", "ought", "other")] == [False, True, False]
    assert not build_classifier("de-plural").is_irregular("er")


def test_generate_regular_form_selects_allomorph():
    forms = [
        build_classifier("en-past").generate_regular_form(lemma) for lemma in ("s ɪ ŋ", "k i p", "h ɪ t")
    ]
    assert forms == ["s ɪ ŋ d", "k i p t", "h ɪ t ə d"]
    assert build_classifier("de-plural").generate_regular_form("Hund") is None


@pytest.mark.parametrize(
    ("lemma", "form", "name"),
    [
        ("читать", "чита\u0301ю", "vowel stem"),
        ("читать", "чи\u0301таю", "vowel stem"),
        ("рисовать", "рису\u0301ю", "ова → у"),
        ("любить", "люблю\u0301", "labial + л"),
        ("победить", "побежу\u0301", "д → ж"),
        ("победить", "побежду\u0301", "д → жд"),
        ("победить", "победю\u0301", "no alternation"),
        ("ощутить", "ощущу\u0301", "т → щ"),
        ("пустить", "пущу\u0301", "ст → щ"),
        ("очутиться", "очучу\u0301сь", "т → ч"),
        ("нестись", "несу\u0301сь", "no alternation"),
        ("сдаться", "сда\u0301мся", "athematic"),
        ("разобрать", "разберу\u0301", "other stem"),
        ("очутиться", "очучу\u0301", "other"),
        ("просить", "прошу\u0301сь", "other"),
        ("голосить", "гололошу\u0301", "other"),
    ],
)
def test_russian_class_ignores_stress(lemma, form, name):
    assert build_classifier("ru-1sg").classify_form(lemma, form).name == name


def test_strip_stress_removes_only_declared_marks():
    assert build_classifier("ru-1sg").strip_stress("пойму\u0301 пёк") == "пойму пёк"
    assert Classifier(Scheme.parse_input({"stress": "\u0301"}), "characters").strip_stress("soñé") == "soñe"
    assert (
        Classifier(Scheme.parse_input({"stress": ["ˈ", "ˌ"]}), "spaces").strip_stress("ˌ a b ˈa") == "a b a"
    )
    assert build_classifier("ru-1sg").has_stress
    assert not build_classifier("de-plural").has_stress


def test_first_matching_rule_determines_class():
    rules = [{"name": "short", "add": "n"}, {"name": "long", "drop": "e", "add": "en"}]
    names = [
        Classifier(Scheme.parse_input({"rules": order}), "characters").classify_form("tale", "talen").name
        for order in (rules, rules[::-1])
    ]
    assert names == ["short", "long"]


def test_rule_can_add_circumfix():
    scheme = Scheme.parse_input({"rules": [{"name": "weak", "prefix": "ge", "drop": "en", "add": "t"}]})
    classifier = Classifier(scheme, "characters")
    assert [classifier.classify_form("sagen", form).name for form in ("gesagt", "sagt")] == ["weak", "other"]
    assert classifier.class_names == ("weak", "other")


def test_endings_are_not_regular_expressions():
    classifier = Classifier(Scheme.parse_input({"rules": [{"name": "plus", "add": "a+"}]}), "characters")
    assert [classifier.classify_form("b", form).name for form in ("ba+", "baa")] == ["plus", "other"]


@pytest.mark.parametrize(
    ("lemma", "form", "name"),
    [
        ("walk", "walked", "suffix ed"),
        ("carry", "carried", "ending y → ied"),
        ("sheep", "sheep", "no change"),
        ("Mann", "Männer", "inner a → ä, suffix er"),
        ("soma", "nasoma", "prefix na"),
        ("sulat", "sumulat", "infix um"),
        ("kitabu", "vitabu", "beginning k → v"),
        ("grande", "grand", "ending e → ∅"),
        ("a", "a=1", "suffix =1"),
        ("go", "went", "other"),
        ("go", "", "other"),
    ],
)
def test_class_is_edit_description_without_rules(lemma, form, name):
    classifier = Classifier(None, "characters")
    assert classifier.classify_form(lemma, form).name == name
    assert classifier.class_names == ()


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        ({"rules": [{"name": "-en"}]}, "rules.0.name: '-en' would be a formula"),
        ({"rules": [{"name": "other"}]}, "rules.0: 'other' is kept"),
        ({"rules": [{"name": "en", "add": []}]}, "rules.0: an empty list"),
        ({"rules": [{"name": "en", "ad": "n"}]}, "did you mean 'add'"),
        ({"rules": [{"name": "weak"}], "regular": "week"}, "unknown class 'week'; did you mean 'weak'"),
        ({"rules": [{"name": "e", "may_change": "umlaut"}]}, "rules.0: unknown alternation 'umlaut'"),
        ({"rules": [{"name": "e", "may_change": "a", "must_change": "a"}]}, "not both"),
        ({"rules": [{"name": "e"}] * 301}, "at most 300"),
        ({"rules": [{"name": "e", "drop": list("abcdefghij")}] * 201}, "2010 cases; at most 2000"),
        ({"stress": [""]}, "stress.0"),
    ],
)
def test_invalid_scheme_is_rejected_with_location_and_cause(scheme, message):
    with pytest.raises(InputError, match=message):
        Scheme.parse_input(scheme)


@pytest.mark.parametrize("name", ["en-past", "de-plural", "ru-1sg"])
def test_scheme_serialisation_is_independent_of_key_order(name):
    metadata = load_bundled_metadata(name)
    reordered = json.loads(metadata.model_dump_json(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    assert About.parse_input(reordered).model_dump_json() == metadata.model_dump_json()


def test_classifier_is_picklable():
    assert (
        pickle.loads(pickle.dumps(build_classifier("de-plural"))).classify_form("Kind", "Kinder").name == "er"
    )


def test_summary_lists_every_class_and_skips_rows_without_form():
    rows = pd.DataFrame({"lemma": ["Frau", "Uhr", "Kind", "Bral"], "form": ["Frauen", "Uhren", "Kinder", ""]})
    shares = summarise_classes(rows, build_classifier("de-plural"))
    assert {share.name: share.row_count for share in shares} == {
        "en": 2, "e": 0, "er": 1, "s": 0, "zero": 0, "other": 0,
    }  # fmt: skip
    assert shares[0].share == pytest.approx(2 / 3)
    assert shares[0].examples == ("Frau → Frauen", "Uhr → Uhren")
    assert [share.name for share in summarise_classes(rows, Classifier(None, "characters"))] == [
        "suffix en",
        "suffix er",
    ]
