"""The family of a Russian verb, which is the verb without its prefixes and without -ся."""

import re
from collections import Counter
from functools import cache

from scripts.derive.russian_sources import VOWEL_PATTERN, load_opencorpora_verbs, load_wiktionary_verbs
from scripts.derive.sources import load_corrections
from wuglab.languages.russian.lexicon import iter_unprefixed_verbs, strip_reflexive_suffix

CORRECTIONS = load_corrections("russian")
MAX_SPURIOUS_ROOT_LENGTH = len("есть")


def _normalize_verb(verb: str) -> str:
    return strip_reflexive_suffix(verb).replace("ё", "е")


@cache
def _load_base_verbs() -> frozenset[str]:
    verbs = {_normalize_verb(verb) for verb in (*load_opencorpora_verbs(), *load_wiktionary_verbs())}
    return frozenset(verbs.union(CORRECTIONS["bound"]).difference(CORRECTIONS["not_bases"]))


@cache
def _count_bound_stems() -> dict[str, int]:
    """Return the number of prefixes of each stem, such as -бедить, that has several and is polysyllabic."""
    prefix_counts = Counter(
        remainder for verb in _load_base_verbs() for remainder in set(iter_unprefixed_verbs(verb))
    )
    stem_pattern = f"(?!{VOWEL_PATTERN}|[йь]).*{VOWEL_PATTERN}.*{VOWEL_PATTERN}"
    return {
        remainder: count
        for remainder, count in prefix_counts.items()
        if count > 1 and re.match(stem_pattern, remainder) and remainder not in CORRECTIONS["not_bases"]
    }


def find_family(verb: str) -> str:
    normalized = _normalize_verb(verb)
    if normalized in CORRECTIONS["bases"]:
        return str(CORRECTIONS["bases"][normalized])
    remainders = [] if normalized in CORRECTIONS["simple"] else list(iter_unprefixed_verbs(normalized))
    if verbs := [remainder for remainder in remainders if remainder in _load_base_verbs()]:
        return find_family(verbs[0])
    if stems := [remainder for remainder in remainders if remainder in _count_bound_stems()]:
        return find_family(max(stems, key=_count_bound_stems().__getitem__))
    # The verb may have two prefixes, with no attested verb that has only the inner prefix.
    roots = [
        root
        for remainder in remainders
        if (root := find_family(remainder)) != remainder and len(root) > MAX_SPURIOUS_ROOT_LENGTH
    ]
    return roots[0] if roots else normalized
