"""The classifier that assigns an inflection class to gold forms, predictions and human responses."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from wuglab.dataset.classes.edits import SymbolSequence, describe_edit
from wuglab.dataset.classes.rules import CompiledRule, StemChange, SuffixSet
from wuglab.dataset.symbols import join_symbols, split_symbols
from wuglab.definition.class_scheme import OTHER_CLASS, Scheme
from wuglab.definition.symbol_mode import SymbolMode

_CLASSIFICATION_CACHE_SIZE = 2**18
_TEMPLATE_CACHE_SIZE = 2**10


@dataclass(frozen=True, kw_only=True)
class Classification:
    name: str
    note: str = ""
    """The name of the optional alternation that the stem shows, such as umlaut."""


class _FormTemplate(NamedTuple):
    """The forms that a rule generates for a lemma: `base`, then one of `endings`, then one of `clitics`."""

    base: SymbolSequence
    endings: tuple[SymbolSequence, ...]
    clitics: tuple[SymbolSequence, ...]
    classification: Classification


class Classifier:
    def __init__(self, scheme: Scheme | None, symbol_mode: SymbolMode) -> None:
        self._scheme = scheme = scheme or Scheme()
        self._symbol_mode = symbol_mode
        self.class_names: tuple[str, ...] = (*scheme.class_names, OTHER_CLASS) if scheme.rules else ()
        self.regular_classes = frozenset(scheme.regular)
        self.has_stress = bool(scheme.stress)
        self._stress_marks = [unicodedata.normalize("NFD", mark) for mark in scheme.stress]
        stem_changes = {
            name: StemChange(alternation, self._segment_text)
            for name, alternation in scheme.alternations.items()
        }
        self._rules_by_lemma_ending: dict[SymbolSequence, list[tuple[int, CompiledRule]]] = defaultdict(list)
        for rule_index, rule in enumerate(scheme.rules):
            compiled_rule = CompiledRule.from_rule(rule, stem_changes, self._segment_text)
            for ending in rule.drop:
                self._rules_by_lemma_ending[self._segment_text(ending)].append((rule_index, compiled_rule))
        self._lemma_endings = SuffixSet(self._rules_by_lemma_ending)
        # Maps a clitic of the lemma to its allomorphs in the form.
        self._form_clitics = {
            self._segment_text(lemma_clitic): tuple(map(self._segment_text, form_clitics))
            for lemma_clitic, form_clitics in scheme.clitics.items()
        }
        self._lemma_clitics = SuffixSet(self._form_clitics)
        self._form_clitics[()] = ((),)
        self._get_templates = lru_cache(_TEMPLATE_CACHE_SIZE)(self._build_templates)
        self._get_classification = lru_cache(_CLASSIFICATION_CACHE_SIZE)(self._compute_classification)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._scheme, self._symbol_mode)

    def classify_form(self, lemma: str, form: str) -> Classification:
        """Return the class of the first rule that derives `form` from `lemma`, ignoring stress, else `other`."""
        return self._get_classification(lemma, form)

    def is_irregular(self, class_name: str) -> bool:
        """Return whether `class_name` is declared and not regular. `other` is neither regular nor irregular."""
        return (
            bool(self.regular_classes)
            and class_name != OTHER_CLASS
            and class_name in self.class_names
            and class_name not in self.regular_classes
        )

    def generate_regular_form(self, lemma: str) -> str | None:
        """Return the first regular form of `lemma`: unstressed, and in lower case if the scheme ignores case."""
        for base, endings, clitics, classification in self._get_templates(lemma):
            if classification.name in self.regular_classes and clitics:
                return join_symbols(base + endings[0] + clitics[0], self._symbol_mode)
        return None

    def strip_stress(self, form: str) -> str:
        if not self._stress_marks:
            return form
        form = unicodedata.normalize("NFD", form)
        for mark in self._stress_marks:
            form = form.replace(mark, "")
        return join_symbols(form.split() if self._symbol_mode == "spaces" else [form], self._symbol_mode)

    def _segment_text(self, text: str) -> SymbolSequence:
        text = self.strip_stress(unicodedata.normalize("NFC", text))
        return split_symbols(text.lower() if self._scheme.ignore_case else text, self._symbol_mode)

    def _build_templates(self, lemma: str) -> list[_FormTemplate]:
        """Return the templates of all rules that apply to `lemma`, in rule order."""
        symbols = self._segment_text(lemma)
        # The lemma is parsed with its longest clitic, if it has one, and without a clitic.
        clitic_splits = [*islice(self._lemma_clitics.iter_splits(symbols), 1), (symbols, ())]
        indexed_templates = [
            (
                rule_index,
                _FormTemplate(
                    base, rule.endings, self._form_clitics[clitic], Classification(name=rule.name, note=note)
                ),
            )
            for host, clitic in clitic_splits
            for stem, ending in self._lemma_endings.iter_splits(host)
            for rule_index, rule in self._rules_by_lemma_ending[ending]
            for base, note in rule.generate_bases(stem)
        ]
        return [template for _, template in sorted(indexed_templates, key=itemgetter(0))]

    def _compute_classification(self, lemma: str, form: str) -> Classification:
        symbols = self._segment_text(form)
        if symbols and not self.class_names:
            return Classification(name=describe_edit(self._segment_text(lemma), symbols, self._symbol_mode))
        for base, endings, clitics, classification in self._get_templates(lemma) if symbols else ():
            if symbols[: len(base)] != base:
                continue
            for clitic in clitics:
                offset = len(symbols) - len(clitic)
                if (
                    offset >= len(base)
                    and symbols[offset:] == clitic
                    and symbols[len(base) : offset] in endings
                ):
                    return classification
        return Classification(name=OTHER_CLASS)
