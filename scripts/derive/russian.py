"""ru-1sg and ru-gaps: Wiktionary's stressed forms, checked against OpenCorpora."""

import re

from rapidfuzz.distance import Prefix

from scripts.derive.russian_families import CORRECTIONS, find_family
from scripts.derive.russian_sources import (
    STRESS_MARK,
    SingularForms,
    load_opencorpora_verbs,
    load_wiktionary_verbs,
)
from scripts.derive.sources import Row, format_frequency, get_frequency
from wuglab.languages.russian.lexicon import build_gap_verb_row, build_verb_row, strip_reflexive_suffix

# Athematic verbs, and the two that mix the conjugations.
IRREGULAR_FAMILIES = ("дать", "есть", "хотеть", "бежать")


def _build_frequency_column(verb: str) -> Row:
    return {"frequency": format_frequency(get_frequency(verb, "ru"))}


def _lacks_first_person(verb: str, forms: SingularForms) -> bool:
    dental_match = re.search("[тдсз][ие]ть$", strip_reflexive_suffix(verb))
    is_second_conjugation = any(strip_reflexive_suffix(form).endswith("ишь") for form in forms.second)
    return bool(dental_match) and is_second_conjugation and not forms.first


def build_gap_rows() -> list[Row]:
    gap_verbs_by_source = {
        name: {verb for verb, forms in source.items() if _lacks_first_person(verb, forms)}
        for name, source in (
            ("opencorpora", load_opencorpora_verbs()),
            ("wiktionary", load_wiktionary_verbs()),
        )
    } | {"beser2021": set(CORRECTIONS["gaps_in_paper"])}
    return [
        build_gap_verb_row(verb, family=find_family(verb))
        | _build_frequency_column(verb)
        | {"source": " ".join(name for name, verbs in gap_verbs_by_source.items() if verb in verbs)}
        for verb in sorted(set().union(*gap_verbs_by_source.values()) - CORRECTIONS["forms"].keys())
    ]


def _list_confirmed_forms(verb: str, forms: SingularForms) -> list[str]:
    """Return the first-person `forms` that OpenCorpora confirms or, if it lacks `verb`, all if wordfreq has it."""
    if verb in CORRECTIONS["forms"]:
        return [form.replace("'", STRESS_MARK) for form in CORRECTIONS["forms"][verb].split()]
    if verb in load_opencorpora_verbs():
        return [
            form
            for form in forms.first
            if form.replace(STRESS_MARK, "") in load_opencorpora_verbs()[verb].first
        ]
    return forms.first if get_frequency(verb, "ru") else []


def _build_first_person_row(verb: str, form: str, second_persons: list[str]) -> Row:
    """Return the row of `form`, with the conjugation and stem of the most similar of `second_persons`."""
    unstressed_form = form.replace(STRESS_MARK, "")
    second_person = max(
        second_persons, key=lambda candidate: (Prefix.similarity(unstressed_form, candidate), -len(candidate))
    )
    stem, vowel = re.split("([еёи]?)шь$", strip_reflexive_suffix(second_person))[:2]
    conjugation = "irregular" if find_family(verb) in IRREGULAR_FAMILIES else "2" if vowel == "и" else "1"
    if unstressed_form.endswith(("м", "мся")):
        stem = strip_reflexive_suffix(second_person).removesuffix("шь")
    return build_verb_row(verb, family=find_family(verb), conjugation=conjugation, stem=stem) | {"form": form}


def build_first_person_rows() -> list[Row]:
    excluded_verbs = {row["lemma"] for row in build_gap_rows()} | set(CORRECTIONS["not_verbs"])
    rows = []
    for verb, forms in sorted(load_wiktionary_verbs().items()):
        if verb not in excluded_verbs:
            second_persons = load_opencorpora_verbs().get(verb, forms).second or forms.second
            rows += [
                _build_first_person_row(verb, form, second_persons) | _build_frequency_column(verb)
                for form in dict.fromkeys(_list_confirmed_forms(verb, forms))
            ]
    return rows
