"""de-plural: the German Wiktionary's common nouns, ranked by frequency."""

import csv
import re
from collections.abc import Container

from scripts.derive.sources import Row, format_frequency, get_frequency, load_corrections, locate_package_file

CORRECTIONS = load_corrections("german")
NOUN_COUNT = 5500
MAX_SINGULAR_TO_PLURAL_RATIO = 10
GENDER_TAGS = {"m": "MASC", "f": "FEM", "n": "NEUT"}
LINKING_ELEMENTS = ("", "s", "es", "n", "en", "er", "e")

type Paradigms = dict[str, list[tuple[str, str]]]
"""Each noun's genders and plurals."""


def _load_lexicon() -> tuple[Paradigms, set[str]]:
    """Return the first gender and plural in each common noun's first entry, and all nouns in lower case."""
    paradigms: Paradigms = {}
    words = set()
    with locate_package_file("german-nouns", "german_nouns/nouns.csv").open(encoding="utf-8") as lines:
        for entry in csv.DictReader(lines):
            noun = entry["lemma"]
            words.add(noun.lower())
            gender = entry["genus"] or entry["genus 1"]
            plural = entry["nominativ plural"] or entry["nominativ plural 1"]
            singular = entry["nominativ singular"] or entry["nominativ singular 1"]
            is_single_word = all(re.fullmatch("[A-ZÄÖÜ][a-zäöüß]+", word) for word in (noun, plural))
            if entry["pos"] == "Substantiv" and gender in GENDER_TAGS and singular == noun and is_single_word:
                paradigms.setdefault(noun, [(gender, plural)])
    for noun, text in CORRECTIONS["plurals"].items():
        senses = [sense.split() for sense in text.split(";")]
        paradigms[noun] = [(gender, plural) for gender, *forms in senses for plural in forms]
    excluded_nouns = {noun for key in CORRECTIONS if key.startswith("not_") for noun in CORRECTIONS[key]}
    return {noun: cells for noun, cells in paradigms.items() if noun not in excluded_nouns}, words


def _is_compound_modifier(modifier: str, words: Container[str]) -> bool:
    """Return whether `modifier` is a prefix, one of `words` with a linking element, or a frequent word or stem."""
    if modifier in CORRECTIONS["prefixes"]:
        return True
    stems = {modifier.removesuffix(link) for link in LINKING_ELEMENTS}
    stems |= {modifier + "e", modifier.removesuffix("s") + "e"}
    if any(stem in words for stem in stems if len(stem) > 2):
        return True
    return (
        len(modifier) > 3 and max(get_frequency(modifier + ending, "de") for ending in ("", "en", "n")) >= 1
    )


def _find_compound_head(noun: str, paradigms: Paradigms, words: Container[str]) -> str:
    """Return the last element of a compound or prefixed `noun` if it has the same gender and plural, else `noun`."""
    for split_index in range(2, len(noun) - 1) if noun not in CORRECTIONS["simple"] else ():
        modifier, head = noun[:split_index], noun[split_index:].capitalize()
        if head in CORRECTIONS["suffixes"] or not _is_compound_modifier(modifier.lower(), words):
            continue
        if any(
            (gender, modifier + plural.lower()) in paradigms[noun]
            for gender, plural in paradigms.get(head, ())
        ):
            return _find_compound_head(head, paradigms, words)
        if head in CORRECTIONS["bound"]:
            return head
    return noun


def build_plural_rows() -> list[Row]:
    paradigms, words = _load_lexicon()

    def get_rank_key(noun: str) -> tuple[float, str]:
        # Frequencies ignore case and part of speech. Requiring a frequent plural too excludes most homographs.
        plural_frequency = max(get_frequency(form, "de") for _, form in paradigms[noun])
        return -min(get_frequency(noun, "de"), MAX_SINGULAR_TO_PLURAL_RATIO * plural_frequency), noun

    return [
        {
            "lemma": noun,
            "form": form,
            "features": GENDER_TAGS[gender],
            "family": _find_compound_head(noun, paradigms, words),
            "frequency": format_frequency(get_frequency(form, "de")),
        }
        for noun in sorted(sorted(paradigms, key=get_rank_key)[:NOUN_COUNT])
        for gender, form in paradigms[noun]
    ]
