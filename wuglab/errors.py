"""Exceptions whose messages are shown to the user."""

import difflib
from collections.abc import Iterable


class WuglabError(Exception):
    """An error that the user can correct. It is shown without a traceback."""


class InputError(WuglabError):
    """An invalid study, table or option. The message has the location, then the cause."""


def format_unknown_name(kind: str, name: str, valid_names: Iterable[str]) -> str:
    """Return a message that `name` is not a valid `kind`, with the closest of `valid_names` or all of them."""
    choices = sorted(valid_names)
    message = f"unknown {kind} {name!r}"
    if matches := difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.5):
        return f"{message}; did you mean {matches[0]!r}?"
    return f"{message}; choose from {', '.join(choices)}" if choices else message
