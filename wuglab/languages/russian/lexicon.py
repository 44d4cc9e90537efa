"""Russian verb morphology, shared by the derivation scripts and the reader so that their columns agree."""

import re
from collections.abc import Iterator

# The key is the pattern that the remainder of the verb must match.
_PREFIXES_BY_CONTEXT = {
    "": "без бес в вз воз вос вс вы до за из ис на над недо низ нис о об обез обес от пере по под пре пред "
    "при про противо раз рас с со у",
    # These have their о only where the root's first vowel is deleted: ото-рвать, but о-топить.
    "й|[^аеёиоуыэюя]{2}": "во взо возо изо надо низо обо ото подо разо",
    ".*овать$": "де дез дис ре",
}
_CONTEXT_BY_PREFIX = {
    prefix: context for context, prefixes in _PREFIXES_BY_CONTEXT.items() for prefix in prefixes.split()
}


def strip_reflexive_suffix(verb: str) -> str:
    return re.sub("с[яь]$", "", verb)


def iter_unprefixed_verbs(verb: str) -> Iterator[str]:
    """Yield the remainder of `verb` after each possible prefix, longest remainder first."""
    for prefix_length in range(1, len(verb)):
        prefix, remainder = verb[:prefix_length], verb[prefix_length:]
        if prefix in _CONTEXT_BY_PREFIX and re.match(_CONTEXT_BY_PREFIX[prefix], remainder):
            yield re.sub("^ы", "и", remainder.removeprefix("ъ"))


def build_verb_row(verb: str, *, family: str, conjugation: str, stem: str) -> dict[str, str]:
    return {
        "lemma": verb,
        "form": "",
        "features": "",
        "family": family,
        "conjugation": conjugation,
        "stem_final": stem[-1],
        "reflexive": "false" if strip_reflexive_suffix(verb) == verb else "true",
    }


def build_gap_verb_row(verb: str, *, family: str) -> dict[str, str]:
    """Return the row of `verb`, which like every gap verb is of the second conjugation, in -ить or -еть."""
    stem = strip_reflexive_suffix(verb)[: -len("ить")]
    return build_verb_row(verb, family=family, conjugation="2", stem=stem)
