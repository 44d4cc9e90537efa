"""The expected values are those of pyonmttok 1.38.1."""

import pytest

from wuglab_worker.learners.neural.tokenizer_shim import build_vocab_from_tokens


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({}, "abcd"),
        ({"maximum_size": 5}, "cba"),
        ({"maximum_size": 50}, "cbad"),
        ({"minimum_frequency": 2}, "cb"),
    ],
)
def test_tokens_are_ordered_and_limited_as_in_pyonmttok(limits, expected):
    vocab = build_vocab_from_tokens([*"abcbdcc", "<s>"], special_tokens=["<unk>", "<s>"], **limits)
    assert vocab.ids_to_tokens == ["<unk>", "<s>", *expected]
    assert vocab([*expected, "z"]) == [*range(2, 2 + len(expected)), 0]


def test_vocab_without_an_unknown_token_maps_unknown_tokens_past_its_end():
    vocab = build_vocab_from_tokens(["a"])
    assert (vocab["z"], vocab.lookup_index(7)) == (1, "<unk>")
