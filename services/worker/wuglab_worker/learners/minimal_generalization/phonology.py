"""Phonological features of IPA symbols. A feature mask has one bit for each value (+ or -) of each feature."""

import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib import resources

from wuglab_worker.learners.symbolic.grammar import Word

_MIN_IPA_SYMBOL_FRACTION = 0.95
_IPA_EXTENSIONS_BLOCK = range(0x250, 0x2B0)
_TO_PANPHON_SPELLING = str.maketrans({"g": "ɡ", "ɚ": "ə˞", "ɝ": "ɜ˞", "ʧ": "tʃ", "ʤ": "dʒ", "\u0361": None})


@cache
def _load_feature_table() -> dict[str, dict[str, str]]:
    text = (resources.files("wuglab") / "languages" / "ipa-features.tsv").read_text("utf-8")
    (_, feature_names), *rows = (line.split("\t") for line in text.splitlines())
    return {symbol: dict(zip(feature_names.split(), values, strict=True)) for symbol, values in rows}


@cache
def get_feature_mask(symbol: str) -> int:
    """Return the feature mask of `symbol`, or 0 if it is unknown.

    A diphthong has the features of its first vowel, and the backness of its glide.
    """
    table = _load_feature_table()
    normalized = unicodedata.normalize("NFD", symbol).translate(_TO_PANPHON_SPELLING)
    # Two features are appended: whether the symbol is a diphthong, and the backness of its glide.
    if normalized in table:
        values = [*table[normalized].values(), "-", "0"]
    elif len(normalized) == 2 and all(table.get(vowel, {}).get("syl") == "+" for vowel in normalized):
        values = [*table[normalized[0]].values(), "+", table[normalized[1]]["back"]]
    else:
        return 0
    return sum(1 << (2 * index + (value == "+")) for index, value in enumerate(values) if value != "0")


def is_ipa(words: Iterable[Word]) -> bool:
    """Return whether `words` are IPA transcriptions.

    Most Latin letters are also IPA symbols, so at least one letter must be specific to IPA.
    """
    symbols = [symbol for word in words for symbol in word]
    if not any(ord(letter) in _IPA_EXTENSIONS_BLOCK for symbol in set(symbols) for letter in symbol):
        return False
    return sum(get_feature_mask(symbol) != 0 for symbol in symbols) >= _MIN_IPA_SYMBOL_FRACTION * len(symbols)
