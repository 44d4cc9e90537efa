"""The report's section on accuracy."""

from collections.abc import Iterator
from typing import Any

from wuglab.analyses.results import Results
from wuglab.analysis.number_format import format_decimal, format_percent, format_percentage_points
from wuglab.analysis.prediction_rows import MATCHED_SET_SUFFIX
from wuglab.report.cells import Column
from wuglab.report.columns import (
    AGAINST_COLUMN,
    ARCHITECTURE_COLUMN,
    GROUP_COLUMNS,
    ITEMS_COLUMN,
    LANGUAGE_COLUMN,
    RUNS_COLUMN,
    SET_COLUMN,
    SET_KEY_COLUMNS,
    SIGNIFICANCE_COLUMNS,
)
from wuglab.report.interval_plot import (
    IntervalPoint,
    compute_panel_height,
    draw_intervals,
    format_row_label,
    format_row_limit_note,
)
from wuglab.report.plot import Plot, create_panels, finalise_figure
from wuglab.report.rows import convert_records_to_rows, merge_rows, pivot_records, sort_rows_by_group
from wuglab.report.table import ReportTable

ACCURACY_COLUMN = Column("accuracy", "Accuracy (%)", format_percent)
EDIT_DISTANCE_COLUMN = Column("edit_distance", "Edit distance", format_decimal)


def build_measure_rows(results: Results, *measures: str, set_name: str | None = None) -> list[dict[str, Any]]:
    """Return rows with a column for each of `measures`, for `set_name` or for all sets."""
    return pivot_records(
        (
            record
            for record in results.measures
            if record.measure in measures and set_name in (None, record.set)
        ),
        "mean",
    )


def build_accuracy_plots(results: Results) -> Iterator[Plot]:
    points = [
        IntervalPoint(
            format_row_label(record.language, record.set, language_count=len(results.designs)),
            record.architecture,
            record.mean,
            record.low,
            record.high,
        )
        for record in results.accuracy
        if record.mean is not None and not record.set.endswith(MATCHED_SET_SUFFIX)
    ]
    if points:
        figure, (axes,) = create_panels(1, 1, compute_panel_height(points))
        legend = draw_intervals(axes, points, results.architectures, "Whole forms right (%)", 100)
        axes.set_xlim(right=min(axes.get_xlim()[1], 100.5))
        note = "Means over runs, with 95% intervals." + format_row_limit_note(points)
        yield Plot(name="accuracy", title="Accuracy", note=note, figure=finalise_figure(figure, legend))


def build_accuracy_tables(results: Results) -> Iterator[ReportTable]:
    accuracy_rows = convert_records_to_rows(
        (record for record in results.accuracy if record.mean is not None), "mean", "accuracy"
    )
    sets_with_gold = {(row["language"], row["set"]) for row in accuracy_rows}
    coverage_rows = [
        row
        for row in build_measure_rows(results, "coverage", "answered_accuracy")
        if (row["language"], row["set"]) in sets_with_gold
    ]
    abstention_note = (
        " Coverage is the share of items that get a form; it is given for the learners that can abstain. An "
        "abstention counts as wrong, and has no edit distance."
    )
    yield ReportTable(
        name="accuracy",
        title="Accuracy",
        note="Whole forms, per run and then averaged; any listed answer counts. SD is between runs, and "
        "edit distance is in symbols. Sets without gold forms are left out."
        + abstention_note
        * bool(coverage_rows),
        columns=[
            *SET_KEY_COLUMNS,
            RUNS_COLUMN,
            ITEMS_COLUMN,
            ACCURACY_COLUMN,
            Column("sd", "SD", format_percent),
            Column("coverage", "Coverage (%)", format_percent),
            Column("answered_accuracy", "When answering (%)", format_percent),
            Column("unstressed_accuracy", "Ignoring stress (%)", format_percent),
            EDIT_DISTANCE_COLUMN,
        ],
        rows=merge_rows(
            SET_KEY_COLUMNS,
            accuracy_rows,
            build_measure_rows(results, "edit_distance", "unstressed_accuracy"),
            coverage_rows,
        ),
        key_column_count=3,
    )
    yield ReportTable(
        name="accuracy-differences",
        title="Differences in accuracy between architectures",
        note="The first architecture minus the second, on the same splits and items.",
        columns=[
            *SET_KEY_COLUMNS,
            AGAINST_COLUMN,
            RUNS_COLUMN,
            Column("difference", "Difference (points)", format_percentage_points),
            *SIGNIFICANCE_COLUMNS,
        ],
        rows=convert_records_to_rows(results.differences, "difference"),
        key_column_count=4,
    )
    yield ReportTable(
        name="changed-input",
        title="The test set with other features as input",
        note="The change is from the same run's accuracy on the same items with their own features.",
        columns=[
            *SET_KEY_COLUMNS,
            Column("input_features", "Input"),
            Column("input_seen", "Seen in training"),
            Column("forms_changed", "Forms changed (%)", format_percent),
            Column("difference", "Change (points)", format_percentage_points),
            *SIGNIFICANCE_COLUMNS,
        ],
        rows=[
            row | {"input_features": row["input_features"] or "(none)"}
            for row in convert_records_to_rows(results.changes, "difference")
        ],
        key_column_count=3,
    )
    yield ReportTable(
        name="accuracy-by-group",
        title="Accuracy by class, features and other columns",
        note="Each figure is averaged over the runs that have such items.",
        columns=[
            LANGUAGE_COLUMN,
            SET_COLUMN,
            *GROUP_COLUMNS,
            ARCHITECTURE_COLUMN,
            RUNS_COLUMN,
            ITEMS_COLUMN,
            ACCURACY_COLUMN,
            EDIT_DISTANCE_COLUMN,
        ],
        rows=sort_rows_by_group(
            convert_records_to_rows(results.breakdowns, "mean", "accuracy"),
            "language",
            "set",
            "column",
            "value",
        ),
        key_column_count=5,
        collapsed=True,
    )
