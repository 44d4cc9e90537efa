"""Classes for a language that declares none: the edit that transforms the lemma into the form."""

from difflib import SequenceMatcher

from wuglab.dataset.symbols import join_symbols
from wuglab.definition.class_scheme import OTHER_CLASS
from wuglab.definition.symbol_mode import SymbolMode

type SymbolSequence = tuple[str, ...]


def describe_edit(lemma: SymbolSequence, form: SymbolSequence, symbol_mode: SymbolMode) -> str:
    """Return a class name such as `inner a → ä, suffix er`, or `other` if `form` keeps under a third of `lemma`."""
    if lemma == form:
        return "no change"
    if form[: len(lemma)] == lemma:
        return f"suffix {join_symbols(form[len(lemma) :], symbol_mode)}"
    matcher = SequenceMatcher(a=lemma, b=form, autojunk=False)
    if 3 * sum(block.size for block in matcher.get_matching_blocks()) < len(lemma):
        return OTHER_CLASS
    edits = []
    for operation, lemma_start, lemma_end, form_start, form_end in matcher.get_opcodes():
        if operation == "equal":
            continue
        deleted = join_symbols(lemma[lemma_start:lemma_end], symbol_mode)
        inserted = join_symbols(form[form_start:form_end], symbol_mode)
        if lemma_end == len(lemma):
            insertion_label, replacement_label = "suffix", "ending"
        elif lemma_start == 0:
            insertion_label, replacement_label = "prefix", "beginning"
        else:
            insertion_label, replacement_label = "infix", "inner"
        edits.append(
            f"{replacement_label} {deleted} → {inserted or '∅'}"
            if deleted
            else f"{insertion_label} {inserted}"
        )
    return ", ".join(edits)
