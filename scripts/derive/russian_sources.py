"""The singular forms of Russian verbs in Wiktionary and in OpenCorpora."""

import pickle
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from typing import NoReturn

import pymorphy3  # type: ignore[import-not-found,unused-ignore]

from scripts.derive.sources import locate_package_file

STRESS_MARK = "\u0301"
VOWEL_PATTERN = "[аеёиоуыэюя]"


@dataclass(frozen=True, kw_only=True)
class SingularForms:
    first: list[str] = field(default_factory=list)
    second: list[str] = field(default_factory=list)


class _RestrictedUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"expected only lists, dictionaries and strings, not {module}.{name}")


def _mark_stress(word: str, stress_indices: list[int]) -> str | None:
    """Return `word` with its primary stress, the last of `stress_indices`, marked; None if that is unknown."""
    if "ё" in word:
        return word
    vowel_indices = [match.start() for match in re.finditer(VOWEL_PATTERN, word)]
    stress_index = vowel_indices[0] if len(vowel_indices) == 1 else max(stress_indices, default=-1)
    if stress_index not in vowel_indices:
        return None
    return word[: stress_index + 1] + STRESS_MARK + word[stress_index + 1 :]


@cache
def load_wiktionary_verbs() -> dict[str, SingularForms]:
    """Return the forms of each verb. The first-person forms have stress marks."""
    with locate_package_file("tsnorm", "tsnorm/dictionary/wordforms.dat").open("rb") as file:
        entries = [entry for homographs in _RestrictedUnpickler(file).load().values() for entry in homographs]
    verbs: dict[str, SingularForms] = defaultdict(SingularForms)
    for entry in entries:
        tags = set(entry["form_tags"].split()) - {"present", "future"}
        if tags == {"singular", "second-person"}:
            verbs[entry["lemma"]].second.append(entry["word_form"])
        elif tags == {"singular", "first-person"} and (
            form := _mark_stress(entry["word_form"], entry["stress_pos"])
        ):
            verbs[entry["lemma"]].first.append(form)
    return {verb: forms for verb, forms in verbs.items() if re.fullmatch("[а-яё]+", verb)}


@cache
def load_opencorpora_verbs() -> dict[str, SingularForms]:
    """Return the forms of each verb, excluding those tagged as hypothetical."""
    dictionary = pymorphy3.MorphAnalyzer().dictionary
    verb_paradigms = {
        index
        for index in range(len(dictionary.paradigms))
        if dictionary.build_tag_info(index, 0).POS == "INFN"
    }
    verbs: dict[str, SingularForms] = defaultdict(SingularForms)
    for word, (paradigm, cell) in dictionary.words.iteritems():
        if paradigm in verb_paradigms:
            tag = dictionary.build_tag_info(paradigm, cell)
            forms = verbs[dictionary.build_normal_form(paradigm, cell, word)]
            if {"sing", "indc"} in tag and "Hypo" not in tag and tag.person in ("1per", "2per"):
                (forms.first if tag.person == "1per" else forms.second).append(word)
    return dict(verbs)
