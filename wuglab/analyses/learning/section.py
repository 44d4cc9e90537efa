"""The report's section on learning curves."""

from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from wuglab.analyses.learning.records import LearningPoint
from wuglab.analyses.results import Results
from wuglab.analysis.number_format import format_count_value, format_percent
from wuglab.report.cells import Column
from wuglab.report.columns import ARCHITECTURE_COLUMN, LANGUAGE_COLUMN, RUNS_COLUMN, SET_COLUMN
from wuglab.report.plot import (
    LINE_STYLES,
    MAX_PLOTTED_LANGUAGES,
    Plot,
    create_panels,
    finalise_figure,
    get_series_style,
)
from wuglab.report.rows import merge_rows, pivot_records, sort_rows_by_group
from wuglab.report.table import ReportTable

MEASURE_LABELS = {
    "accuracy": "Accuracy (%)",
    "irregular_accuracy": "Accuracy, irregular (%)",
    "over_regularisation": "Over-regularisation (%)",
    "relapse": "Relapse (%)",
}
PLOTTED_MEASURES = ("accuracy", "irregular_accuracy", "over_regularisation")
SET_LABELS = {"train": "Training words", "test": "Test words"}
OVER_REGULARISATION_NOTE = " Over-regularisation is the share of irregular items given the regular form."
RELAPSE_NOTE = " A relapse is that form for an item which the same run had right at an earlier stage."
MAX_X_TICKS = 4


def _get_x_value(point: LearningPoint) -> float:
    return point.step or point.training_rows


def _draw_curves(axes: Axes, points: Sequence[LearningPoint], architectures: Sequence[str]) -> dict[str, Any]:
    legend = {}
    for series_index, name in enumerate(architectures):
        if curve := [point for point in points if point.architecture == name and point.mean is not None]:
            style = {
                **get_series_style(series_index),
                "linestyle": LINE_STYLES[series_index % len(LINE_STYLES)],
                "markersize": 3.5,
            }
            (legend[name],) = axes.plot(
                list(map(_get_x_value, curve)), [100 * (point.mean or 0) for point in curve], **style
            )
            if bands := [
                (_get_x_value(point), 100 * point.low, 100 * point.high)
                for point in curve
                if point.low is not None and point.high is not None
            ]:
                x_values, lows, highs = zip(*bands, strict=True)
                axes.fill_between(x_values, lows, highs, color=style["color"], alpha=0.15, linewidth=0)
    axes.set(xscale="log", ylim=(-3, 103))
    x_values = tuple(sorted({_get_x_value(point) for point in points}))
    axes.set_xticks(x_values[:: -(-len(x_values) // MAX_X_TICKS) or 1])
    axes.xaxis.set(
        major_formatter=FuncFormatter(lambda value, _: f"{value:,.0f}"), minor_locator=NullLocator()
    )
    axes.grid(axis="y")
    return legend


def _build_learning_plot(
    results: Results, points: list[LearningPoint], *, name: str, title: str, x_label: str
) -> Plot:
    measures = [measure for measure in PLOTTED_MEASURES if any(point.measure == measure for point in points)]
    set_names = [set_name for set_name in SET_LABELS if any(point.set == set_name for point in points)]
    panel_keys = [(set_name, measure) for set_name in set_names for measure in measures]
    figure, panels = create_panels(len(panel_keys), max(2, len(measures)), 2.1)
    legend: dict[str, Any] = {}
    for axes, (set_name, measure) in zip(panels, panel_keys, strict=True):
        legend |= _draw_curves(
            axes,
            [point for point in points if (point.set, point.measure) == (set_name, measure)],
            results.architectures,
        )
        axes.set(title=SET_LABELS[set_name], xlabel=x_label, ylabel=MEASURE_LABELS[measure])
    note = "Means over runs, with 95% intervals, against a log scale." + OVER_REGULARISATION_NOTE * (
        len(measures) > 1
    )
    return Plot(name=name, title=title, note=note, figure=finalise_figure(figure, legend))


def build_learning_plots(results: Results) -> Iterator[Plot]:
    kinds = (
        ("size", results.by_size, "series", "the size of the training set", "Training rows"),
        ("step", results.by_step, "language", "training time", "Step"),
    )
    for kind, records, curve_field, x_description, x_label in kinds:
        curves: dict[str, list[LearningPoint]] = {}
        for point in records:
            if point.set in SET_LABELS:
                curves.setdefault(getattr(point, curve_field), []).append(point)
        for number, (language, points) in enumerate(list(curves.items())[:MAX_PLOTTED_LANGUAGES], start=1):
            title = f"Learning against {x_description} ({language})"
            yield _build_learning_plot(
                results, points, name=f"learning-by-{kind}-{number}", title=title, x_label=x_label
            )


def build_learning_tables(results: Results) -> Iterator[ReportTable]:
    size_rows = [row | {"language": row["series"]} for row in pivot_records(results.by_size, "mean")]
    kinds = (
        (
            "size",
            size_rows,
            Column("training_rows", "Training rows", format_count_value),
            "Sizes share their test sets.",
        ),
        (
            "step",
            pivot_records(results.by_step, "mean"),
            Column("step", "Step", format_count_value),
            "Stages share their runs.",
        ),
    )
    for kind, rows, x_column, note in kinds:
        key_columns = (LANGUAGE_COLUMN, SET_COLUMN, ARCHITECTURE_COLUMN, x_column)
        has_irregular_items = any("over_regularisation" in row for row in rows)
        yield ReportTable(
            name=f"learning-by-{kind}",
            title=f"Learning by {kind}",
            note=note + (OVER_REGULARISATION_NOTE + RELAPSE_NOTE * (kind == "step")) * has_irregular_items,
            columns=[
                *key_columns,
                RUNS_COLUMN,
                *(Column(key, title, format_percent) for key, title in MEASURE_LABELS.items()),
            ],
            rows=merge_rows(key_columns, sort_rows_by_group(rows, "language", "set", "architecture")),
            key_column_count=4,
            collapsed=True,
        )
