"""LaTeX rendering of report tables."""

import re
from collections.abc import Sequence

from wuglab.report.cells import Cell, Column

MAX_FLOAT_ROWS = 40
"""A table with more rows is a `longtable`, which can span pages."""

_REPLACEMENTS = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"},
    **{"−": "$-$", "±": r"$\pm$", "ρ": r"$\rho$", "κ": r"$\kappa$", "→": r"$\to$", "∅": r"$\emptyset$"},
    "–": "--",
}


def render_latex_table(
    name: str, caption: str, columns: Sequence[Column], cells: Sequence[Sequence[Cell]]
) -> bytes:
    """Return a fragment for `\\input`, labelled `tab:<name>`."""
    alignment = "".join("r" if column.formatter else "l" for column in columns)
    header = ["\\toprule", " & ".join(map(_render_column_title, columns)) + r" \\", "\\midrule"]
    body = [
        " & ".join(_escape_latex(f"{cell.text} {cell.interval}".strip()) for cell in row) + r" \\"
        for row in cells
    ]
    caption_line = rf"\caption{{{_escape_latex(caption)}}}\label{{tab:{name}}}"
    if len(body) > MAX_FLOAT_ROWS:
        packages = "booktabs, longtable"
        lines = [r"{\scriptsize\setlength{\tabcolsep}{3pt}", rf"\begin{{longtable}}{{{alignment}}}"]
        lines += [caption_line + r" \\", *header, r"\endfirsthead", *header, r"\endhead"]
        lines += [*body, r"\bottomrule", r"\end{longtable}}"]
    else:
        packages = "booktabs, graphicx"
        lines = [r"\begin{table}[htbp]", r"\centering\small", caption_line]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{alignment}}}", *header, *body]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    text = "\n".join([f"% Needs \\usepackage{{{packages}}}.", *lines, ""])
    if not text.isascii():
        text = (
            "% For its letters, use XeLaTeX or LuaLaTeX with fontspec and a font such as CMU Serif.\n" + text
        )
    return text.encode()


def _escape_latex(text: str) -> str:
    return "".join(
        _REPLACEMENTS.get(symbol, symbol) for symbol in re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)
    )


def _render_column_title(column: Column) -> str:
    """Return the escaped title of `column`; a long one is broken at the space nearest its middle."""
    space_indices = [index for index, symbol in enumerate(column.title) if symbol == " "]
    if len(column.title) < 12 or not space_indices:
        return _escape_latex(column.title)
    break_index = min(space_indices, key=lambda index: abs(2 * index - len(column.title)))
    alignment = "r" if column.formatter else "l"
    top, bottom = map(_escape_latex, (column.title[:break_index], column.title[break_index + 1 :]))
    return rf"\shortstack[{alignment}]{{{top}\\{bottom}}}"
