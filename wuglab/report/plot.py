"""A figure of the report, and the style and layout that all figures share."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

FIGURE_WIDTH_INCHES = 7.5
MAX_LABEL_LENGTH = 44
MAX_PLOTTED_LANGUAGES = 12
MAX_PANELS = 12
LEGEND_ROW_HEIGHT_INCHES = 0.22

# Okabe and Ito's colours, and Paul Tol's muted ones: both stay distinct to colour-blind readers.
SERIES_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
AREA_COLOURS = (
    "#332288",
    "#88CCEE",
    "#117733",
    "#DDCC77",
    "#CC6677",
    "#44AA99",
    "#882255",
    "#999933",
    "#AA4499",
)
GREY = "#BBBBBB"
MARKERS = "osD^v<>PX"
LINE_STYLES = ("-", "--", ":", "-.")

_RC_PARAMS: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#E4E4E4",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "wuglab",
    "pdf.fonttype": 42,
}


@contextmanager
def use_plot_style() -> Iterator[None]:
    with matplotlib.rc_context(_RC_PARAMS), warnings.catch_warnings():
        # The browser renders SVG text with its fonts, so glyphs that DejaVu lacks are still displayed.
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support|Tight layout"
        )
        yield


@dataclass(frozen=True, kw_only=True)
class Plot:
    name: str
    title: str
    note: str
    figure: Figure

    def to_bytes(self, file_format: str) -> bytes:
        stream = io.BytesIO()
        # Without timestamps, the output is reproducible.
        metadata = (
            {"CreationDate": None}
            if file_format == "pdf"
            else dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
        self.figure.savefig(stream, format=file_format, metadata=metadata)
        return stream.getvalue()


def make_inline_svg(svg: bytes, id_prefix: str) -> str:
    """Return `svg` as an HTML element, with `id_prefix` on its ids so that they are unique in the page."""
    text = svg.decode()

    def rewrite_tag(tag: re.Match[str]) -> str:
        stripped_tag = re.sub(r' xmlns(:\w+)?="[^"]*"', "", tag[0])
        return re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{id_prefix}-", stripped_tag)

    return re.sub(r"<[^>]*>", rewrite_tag, text[text.index("<svg") :])


def format_plot_label(text: str) -> str:
    text = "".join(symbol if symbol.isprintable() else " " for symbol in text)
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…"


def get_series_style(series_index: int) -> dict[str, Any]:
    return {
        "color": SERIES_COLOURS[series_index % len(SERIES_COLOURS)],
        "marker": MARKERS[series_index % len(MARKERS)],
    }


def create_panels(panel_count: int, column_count: int, row_height: float) -> tuple[Figure, list[Axes]]:
    """Return a figure and its `panel_count` axes, in up to `column_count` columns of `row_height` inches."""
    column_count = min(column_count, panel_count)
    row_count = -(-panel_count // column_count)
    figure = Figure(figsize=(FIGURE_WIDTH_INCHES, row_count * row_height))
    FigureCanvasSVG(figure)
    return figure, [figure.add_subplot(row_count, column_count, index + 1) for index in range(panel_count)]


def finalise_figure(figure: Figure, legend: dict[str, Any]) -> Figure:
    """Add `legend` (handles by label) above the panels, and compute the layout once for all file formats."""
    labels: Sequence[str] = [format_plot_label(text) for text in legend]
    column_count = max(
        1, min(len(labels), int(FIGURE_WIDTH_INCHES * 13 / (max(map(len, labels), default=0) + 7)))
    )
    legend_height = LEGEND_ROW_HEIGHT_INCHES * -(-len(labels) // column_count)
    height = figure.get_figheight() + legend_height
    figure.set_figheight(height)
    figure.tight_layout(pad=0.8, rect=(0, 0, 1, 1 - legend_height / height))
    figure.set_layout_engine(None)
    if labels:
        figure.legend(
            list(legend.values()), labels, loc="upper center", ncols=column_count, borderaxespad=0.1
        )
    return figure
