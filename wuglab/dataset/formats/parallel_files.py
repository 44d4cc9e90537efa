"""Parsing OpenNMT's parallel files: line-aligned sources and targets, with spaces between symbols."""

import re
from collections.abc import Iterator
from itertools import zip_longest

import pandas as pd

from wuglab.dataset.formats.records import (
    BLANK_CHARACTERS,
    MAX_RECORD_LENGTH,
    NumberedLine,
    ParsedTable,
    ParseError,
    format_row_excerpt,
    looks_like_tags,
)
from wuglab.definition.symbol_mode import SymbolMode
from wuglab.errors import InputError


def parse_word_lines(lines: Iterator[NumberedLine]) -> list[str]:
    """Return the text of `lines`, trimmed and with single spaces between tokens."""
    words = []
    for line_number, line in lines:
        if len(line) > MAX_RECORD_LENGTH:
            raise ParseError(f"a line can hold at most {MAX_RECORD_LENGTH:,} characters", line_number)
        words.append(" ".join(line.strip(BLANK_CHARACTERS).split()))
    return words


def _is_tag(token: str) -> bool:
    return len(token) > 1 and (looks_like_tags(token) or bool(re.fullmatch(r"<.+>|\[.+]", token)))


def _detect_tags(sources: list[str], targets: list[str]) -> set[str]:
    """Return the tokens of `sources` that look like tags and do not occur in `targets`.

    A single capital or digit is a tag only if it always occurs in a line that has a longer tag.
    """
    target_tokens = {token for line in targets for token in line.split()}
    source_only_tokens = {token for line in sources for token in line.split()} - target_tokens
    tags = set(filter(_is_tag, source_only_tokens))
    short_tags = {token for token in source_only_tokens if re.fullmatch("[A-Z0-9]", token)}
    for line in sources if short_tags else ():
        tokens = line.split()
        for index, token in enumerate(tokens):
            # A capital that is followed by a symbol may be the first letter of the word.
            next_tokens = tokens[index + 1 : index + 2]
            if token in short_tags and not (
                set(next_tokens) <= tags | short_tags and tags.intersection(tokens)
            ):
                short_tags.discard(token)
    return tags | short_tags


def build_parallel_table(
    lines_by_file: dict[str, list[str]], *, tags: list[str] | None, symbol_mode: SymbolMode | None
) -> tuple[ParsedTable, SymbolMode]:
    """Return the table and the symbol mode of `lines_by_file`: a source file, then optionally its target file.

    `tags` and `symbol_mode` are detected if they are None.
    """
    file_names = list(lines_by_file)
    has_target_file = len(file_names) > 1
    sources = lines_by_file[file_names[0]]
    targets = lines_by_file[file_names[1]] if has_target_file else []
    tag_tokens = set(tags) if tags is not None else _detect_tags(sources, targets)
    rows = []
    for line_number, (source, target) in enumerate(zip_longest(sources, targets, fillvalue=""), start=1):
        if not source and not target:
            continue
        if has_target_file and not (source and target):
            complete_file, incomplete_file = file_names if source else file_names[::-1]
            cause = f"nothing pairs with {format_row_excerpt([source, target])} of {complete_file}"
            raise InputError(f"{incomplete_file}, line {line_number}: {cause}")
        tokens = source.split()
        lemma = " ".join(token for token in tokens if token not in tag_tokens).strip(BLANK_CHARACTERS)
        if not lemma:
            cause = f"{format_row_excerpt([source])} has only tags: list the true ones as `tags`"
            raise InputError(f"{file_names[0]}, line {line_number}: {cause}")
        rows.append((lemma, target, ";".join(token.strip("<>[]") for token in tokens if token in tag_tokens)))
    if not rows:
        raise InputError(f"{file_names[0]}: there are no rows")
    frame = pd.DataFrame(rows, columns=["lemma", "form", "features"], dtype="str")
    is_space_separated = frame["lemma"].str.contains(" ").mean() > 0.5
    if is_space_separated and symbol_mode == "characters":
        frame = frame.assign(**{name: frame[name].str.replace(" ", "") for name in ("lemma", "form")})
    notes = (f"took as tags: {' '.join(sorted(tag_tokens)[:50])}",) if tag_tokens and tags is None else ()
    return ParsedTable(rows=frame, notes=notes), symbol_mode or (
        "spaces" if is_space_separated else "characters"
    )
