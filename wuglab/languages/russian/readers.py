"""The reader of Beser's `defective-verbs.txt`, which has four lines per record."""

from collections.abc import Mapping

lazy import pandas as pd

from wuglab.languages.base import ReaderContext
from wuglab.languages.russian.lexicon import build_gap_verb_row, iter_unprefixed_verbs, strip_reflexive_suffix


def read_gap_verbs(content: bytes, context: ReaderContext) -> pd.DataFrame:
    """Return a row for the first verb of each record, in the family of its relatives in the bundled datasets."""
    verbs = [line.split(",")[0].strip() for line in content.decode().splitlines()[1::4]]
    bundled_rows = pd.concat([context.load_bundled_rows("ru-1sg"), context.load_bundled_rows("ru-gaps")])
    family_by_verb = {
        strip_reflexive_suffix(verb): strip_reflexive_suffix(verb)
        for verb in verbs
        if not any(iter_unprefixed_verbs(verb))
    }
    family_by_verb |= {family: family for family in bundled_rows["family"]}
    family_by_verb |= zip(
        map(strip_reflexive_suffix, bundled_rows["lemma"]), bundled_rows["family"], strict=True
    )
    rows = [build_gap_verb_row(verb, family=_find_family(verb, family_by_verb)) for verb in verbs]
    return pd.DataFrame(rows).assign(source="beser2021")


def _find_family(verb: str, family_by_verb: Mapping[str, str]) -> str:
    """Strip prefixes from `verb`, breadth first, until it is in `family_by_verb`; else start a new family."""
    nonreflexive_verb = strip_reflexive_suffix(verb)
    candidates = [nonreflexive_verb]
    for candidate in candidates:
        if candidate in family_by_verb:
            return family_by_verb[candidate]
        candidates.extend(iter_unprefixed_verbs(candidate))
    return nonreflexive_verb
