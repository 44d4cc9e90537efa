"""Panels that show estimates as points with their intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from wuglab.report.plot import format_plot_label, get_series_style

MAX_INTERVAL_ROWS = 60


class IntervalPoint(NamedTuple):
    row: str
    series: str
    value: float | None
    low: float | None
    high: float | None


def compute_panel_height(points: Sequence[IntervalPoint]) -> float:
    """Return the height in inches of a panel for `points`."""
    rows, series_names = {point.row for point in points}, {point.series for point in points}
    return 0.75 + min(len(rows), MAX_INTERVAL_ROWS) * min(0.6, 0.12 + 0.07 * len(series_names))


def draw_intervals(
    axes: Axes,
    points: Sequence[IntervalPoint],
    series_names: Sequence[str],
    axis_label: str,
    scale: float = 1,
) -> dict[str, Any]:
    """Draw `points`, multiplied by `scale`, on `axes`; return the legend's handles by series name."""
    row_indices = {
        row: index
        for index, row in enumerate(list(dict.fromkeys(point.row for point in points))[:MAX_INTERVAL_ROWS])
    }
    legend = {}
    for series_index, name in enumerate(series_names):
        y_offset, style = (
            0.6 * ((series_index + 0.5) / len(series_names) - 0.5),
            get_series_style(series_index),
        )
        series_points = [point for point in points if point.series == name and point.row in row_indices]
        markers = [
            (scale * point.value, row_indices[point.row] + y_offset)
            for point in series_points
            if point.value is not None
        ]
        segments = dict.fromkeys(
            (row_indices[point.row] + y_offset, scale * point.low, scale * point.high)
            for point in series_points
            if point.low is not None and point.high is not None
        )
        if segments:
            y_values, lows, highs = zip(*segments, strict=True)
            axes.hlines(y_values, lows, highs, color=style["color"], linewidth=1.3)
        if markers:
            (legend[name],) = axes.plot(*zip(*markers, strict=True), linestyle="", markersize=4, **style)
    axes.set_yticks(
        range(len(row_indices)), [", ".join(map(format_plot_label, row.split("\n"))) for row in row_indices]
    )
    axes.set(ylim=(len(row_indices) - 0.5, -0.5), xlabel=axis_label)
    axes.grid(axis="x")
    return legend


def format_row_label(language: str, *parts: str, language_count: int) -> str:
    """Return `parts` as an `IntervalPoint.row`, preceded by `language` if the study has several."""
    return "\n".join([language, *parts] if language_count > 1 or not parts else parts)


def format_row_limit_note(points: Sequence[IntervalPoint]) -> str:
    return (
        f" Only the first {MAX_INTERVAL_ROWS} rows are drawn."
        if len({point.row for point in points}) > MAX_INTERVAL_ROWS
        else ""
    )
