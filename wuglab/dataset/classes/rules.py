"""A scheme's rules and alternations, compiled to operate on symbol sequences."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from wuglab.dataset.classes.edits import SymbolSequence
from wuglab.definition.class_scheme import Alternation, Rule

type Segmenter = Callable[[str], SymbolSequence]


class SuffixSet:
    """A set of suffixes that is matched against a word with one lookup per distinct suffix length."""

    def __init__(self, suffixes: Iterable[SymbolSequence]) -> None:
        self._suffixes = frozenset(suffixes)
        self._lengths = sorted({len(suffix) for suffix in self._suffixes}, reverse=True)

    def __bool__(self) -> bool:
        return bool(self._suffixes)

    def iter_splits(self, word: SymbolSequence) -> Iterator[tuple[SymbolSequence, SymbolSequence]]:
        """Yield `(remainder, suffix)` for each suffix of `word` in this set, longest suffix first."""
        for length in self._lengths:
            offset = len(word) - length
            if offset >= 0 and word[offset:] in self._suffixes:
                yield word[:offset], word[offset:]

    def matches_word(self, word: SymbolSequence) -> bool:
        return next(self.iter_splits(word), None) is not None


class StemChange:
    def __init__(self, alternation: Alternation, segment_text: Segmenter) -> None:
        self._replacements_by_site = {
            segment_text(site): [segment_text(replacement) for replacement in replacements]
            for site, replacements in alternation.changes.items()
        }
        blocking_sites = map(segment_text, alternation.blocked_by)
        self._sites = SuffixSet(filter(None, [*self._replacements_by_site, *blocking_sites]))

    def generate_stems(self, stem: SymbolSequence) -> list[SymbolSequence]:
        """Return `stem` with each replacement of its rightmost site, or no stems if that site is blocking."""
        for end in range(len(stem), 0, -1):
            for prefix, site in self._sites.iter_splits(stem[:end]):
                replacements = self._replacements_by_site.get(site, ())
                return [prefix + replacement + stem[end:] for replacement in replacements]
        return []


@dataclass(frozen=True, kw_only=True)
class CompiledRule:
    name: str
    endings: tuple[SymbolSequence, ...]
    prefix: SymbolSequence
    required_contexts: SuffixSet
    forbidden_contexts: SuffixSet
    stem_change: StemChange | None
    allows_unchanged_stem: bool
    note: str

    @classmethod
    def from_rule(cls, rule: Rule, stem_changes: dict[str, StemChange], segment_text: Segmenter) -> Self:
        alternation_name = rule.may_change or rule.must_change
        return cls(
            name=rule.name,
            endings=tuple(map(segment_text, rule.add)),
            prefix=segment_text(rule.prefix),
            required_contexts=SuffixSet(map(segment_text, rule.after)),
            forbidden_contexts=SuffixSet(map(segment_text, rule.not_after)),
            stem_change=stem_changes[alternation_name] if alternation_name else None,
            allows_unchanged_stem=not rule.must_change,
            note=rule.may_change or "",
        )

    def generate_bases(self, stem: SymbolSequence) -> list[tuple[SymbolSequence, str]]:
        """Return `(base, note)` for each base that precedes an ending; none if the rule does not apply to `stem`."""
        if self.required_contexts and not self.required_contexts.matches_word(stem):
            return []
        if self.forbidden_contexts and self.forbidden_contexts.matches_word(stem):
            return []
        bases = [(self.prefix + stem, "")] if self.allows_unchanged_stem else []
        if self.stem_change:
            bases += [(self.prefix + changed, self.note) for changed in self.stem_change.generate_stems(stem)]
        return bases
