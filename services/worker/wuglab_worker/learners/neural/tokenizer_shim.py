"""The part of `pyonmttok` that OpenNMT-py uses for vocabularies; that package has no Python 3.15 build."""

from collections import Counter
from collections.abc import Iterable, Sequence

_UNKNOWN_TOKEN = "<unk>"


class Vocab:
    """A mapping between tokens and consecutive ids. OpenNMT-py fixes the names of its members."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self.ids_to_tokens = list(dict.fromkeys(tokens))
        self.tokens_to_ids = {token: index for index, token in enumerate(self.ids_to_tokens)}
        self.default_id = self.tokens_to_ids.get(_UNKNOWN_TOKEN, len(self))

    def __len__(self) -> int:
        return len(self.ids_to_tokens)

    def __contains__(self, token: str) -> bool:
        return token in self.tokens_to_ids

    def __call__(self, tokens: Iterable[str]) -> list[int]:
        get_id, default_id = self.tokens_to_ids.get, self.default_id
        return [get_id(token, default_id) for token in tokens]

    def lookup_token(self, token: str) -> int:
        return self.tokens_to_ids.get(token, self.default_id)

    __getitem__ = lookup_token

    def lookup_index(self, index: int) -> str:
        return self.ids_to_tokens[index] if index < len(self) else _UNKNOWN_TOKEN

    def add_token(self, token: str) -> None:
        if token not in self:
            self.tokens_to_ids[token] = len(self)
            self.ids_to_tokens.append(token)


def build_vocab_from_tokens(
    tokens: Iterable[str],
    maximum_size: int = 0,
    minimum_frequency: int = 1,
    special_tokens: Sequence[str] = (),
) -> Vocab:
    """Return `special_tokens`, then `tokens` by first occurrence or, if a limit is set, by frequency."""
    counts = Counter(iter(tokens))
    is_limited = maximum_size > 0 or minimum_frequency > 1
    ordered_counts = counts.most_common() if is_limited else counts.items()
    frequent_tokens = [token for token, count in ordered_counts if count >= minimum_frequency]
    return Vocab(list(dict.fromkeys([*special_tokens, *frequent_tokens]))[: maximum_size or None])
