"""Terminal output. Text is never parsed as Rich markup, and control characters are escaped."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

stdout_console = Console(markup=False, emoji=False, highlight=False)
stderr_console = Console(markup=False, emoji=False, highlight=False, stderr=True)


def escape_control_characters(value: object) -> str:
    return _CONTROL_CHARACTER_PATTERN.sub(lambda match: repr(match[0])[1:-1], str(value))


def print_stdout(value: object) -> None:
    stdout_console.print(escape_control_characters(value), soft_wrap=True)


def print_stderr(value: object) -> None:
    stderr_console.print(escape_control_characters(value), soft_wrap=True)


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(
        *map(escape_control_characters, headers),
        title=Text(escape_control_characters(title), style="bold") if title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        min_width=len(title),
    )
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text("" if cell is None else escape_control_characters(cell)) for cell in row))
    # Output to a file or a pipe is not wrapped.
    console = stdout_console if stdout_console.is_terminal else Console(width=1000, markup=False, emoji=False)
    console.print(table)
