"""Indexes for finding the contexts that words share. Sets of words and of positions are integer bit masks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from wuglab_worker.learners.symbolic.grammar import WORD_BOUNDARY, Word

FeatureLookup = Callable[[str], int]
"""Returns the feature mask of a symbol."""


class Context(NamedTuple):
    """One side of a change, read outwards: `symbols`, then a symbol matching `feature_mask`, then anything."""

    symbols: Word
    feature_mask: int


def iter_set_bits(mask: int) -> Iterator[int]:
    """Yield the index of each set bit of `mask`, in ascending order."""
    while mask:
        lowest_bit = mask & -mask
        yield lowest_bit.bit_length() - 1
        mask ^= lowest_bit


class ContextIndex:
    """An index of `environments`: the symbols on one side of a change in each of its words, read outwards."""

    def __init__(self, environments: Sequence[Word], get_features: FeatureLookup) -> None:
        self._get_features = get_features
        # The mask of the words that have each symbol at each distance from the change.
        self._word_masks: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for word_index, symbols in enumerate(environments):
            for distance, symbol in enumerate((*symbols, WORD_BOUNDARY)):
                self._word_masks[distance][symbol] |= 1 << word_index

    def _extend_shared_symbols(self, word_mask: int, shared: Word) -> tuple[Word, dict[str, int]]:
        """Return `shared` extended until the words of `word_mask` differ, and their masks by next symbol."""
        while not shared or shared[-1] != WORD_BOUNDARY:
            branches = {
                symbol: word_mask & symbol_word_mask
                for symbol, symbol_word_mask in self._word_masks[len(shared)].items()
                if word_mask & symbol_word_mask
            }
            if len(branches) > 1:
                return shared, branches
            shared += tuple(branches)
        return shared, {}

    def find_narrowest_context(self, word_mask: int) -> Context:
        """Return the most specific context that matches all the words of `word_mask`."""
        shared, branches = self._extend_shared_symbols(word_mask, ())
        return Context(shared, reduce(and_, map(self._get_features, branches)) if branches else 0)

    def iter_generalizations(self, word_mask: int) -> Iterator[tuple[Context, int]]:
        """Yield the narrowest context of each set of two or more words of `word_mask`, with all its matches."""
        stack: list[tuple[int, Word]] = [(word_mask, ())]
        while stack:
            word_mask, shared = stack.pop()
            shared, branches = self._extend_shared_symbols(word_mask, shared)
            if not branches:
                yield Context(shared, 0), word_mask
            branch_features = [(self._get_features(symbol), mask) for symbol, mask in branches.items()]
            # The intersections of the feature masks of two or more branches.
            natural_classes: set[int] = set()
            for index, (features, _) in enumerate(branch_features):
                natural_classes |= {features & other for other in natural_classes} | {
                    features & other for other, _ in branch_features[:index]
                }
            for required in natural_classes:
                matches = sum([mask for features, mask in branch_features if features & required == required])
                yield Context(shared, required), matches
            # `mask & (mask - 1)` is non-zero if the branch has at least two words.
            stack += [(mask, (*shared, symbol)) for symbol, mask in branches.items() if mask & (mask - 1)]


class LexiconIndex:
    """An index of the concatenated `lemmas`, for counting the positions that a rule matches."""

    def __init__(self, lemmas: Iterable[Word], get_features: FeatureLookup) -> None:
        text = [WORD_BOUNDARY, *(symbol for lemma in lemmas for symbol in (*lemma, WORD_BOUNDARY))]
        bitmaps: dict[str, bytearray] = defaultdict(lambda: bytearray(len(text) // 8 + 1))
        for position, symbol in enumerate(text):
            bitmaps[symbol][position // 8] |= 1 << position % 8
        self._symbol_positions = {symbol: int.from_bytes(bits, "little") for symbol, bits in bitmaps.items()}
        self._all_positions = (1 << len(text)) - 2  # Excludes the initial boundary.
        self._get_features = get_features
        self._class_positions: dict[int, int] = {}

    def list_matching_symbols(self, feature_mask: int) -> list[str]:
        return sorted(
            symbol
            for symbol in self._symbol_positions
            if self._get_features(symbol) & feature_mask == feature_mask
        )

    def _list_position_masks(self, context: Context) -> list[int]:
        """Return the mask of the matching positions for each element of `context`."""
        masks = [self._symbol_positions[symbol] for symbol in context.symbols]
        if feature_mask := context.feature_mask:
            if feature_mask not in self._class_positions:
                self._class_positions[feature_mask] = reduce(
                    or_,
                    (self._symbol_positions[symbol] for symbol in self.list_matching_symbols(feature_mask)),
                )
            masks.append(self._class_positions[feature_mask])
        return masks

    def count_matches(self, left: Context, old: Word, right: Context) -> int:
        """Return the number of positions at which `old` occurs between `left` and `right`."""
        matches = self._all_positions
        for distance, mask in enumerate(self._list_position_masks(left), start=1):
            matches &= mask << distance
        following = Context(old + right.symbols, right.feature_mask)
        for distance, mask in enumerate(self._list_position_masks(following)):
            matches &= mask >> distance
        return matches.bit_count()
