"""The report's section on agreement between architectures."""

from collections.abc import Iterator
from typing import Any

from wuglab.analyses.accuracy.section import build_measure_rows
from wuglab.analyses.agreement.records import Correlation
from wuglab.analyses.results import Results
from wuglab.analysis.number_format import format_decimal, format_percent
from wuglab.report.cells import Column
from wuglab.report.columns import (
    AGAINST_COLUMN,
    ARCHITECTURE_COLUMN,
    CLASS_COLUMN,
    LANGUAGE_COLUMN,
    RHO_COLUMN,
    RUNS_COLUMN,
    SET_COLUMN,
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
from wuglab.report.rows import convert_records_to_rows, merge_rows, pivot_records
from wuglab.report.table import ReportTable

PAIR_KEY_COLUMNS = (
    LANGUAGE_COLUMN,
    SET_COLUMN,
    Column("subset", "Items"),
    ARCHITECTURE_COLUMN,
    AGAINST_COLUMN,
)


def select_correlations(results: Results, *measures: str) -> list[Correlation]:
    return [record for record in results.correlations if record.measure in measures]


def _pivot_by_measure(records: list[Correlation]) -> list[dict[str, Any]]:
    """Return rows with a column per measure, and without `subset` if it is always `all`."""
    rows = pivot_records(records, "value")
    if all(record.subset == "all" for record in records):
        return [{key: value for key, value in row.items() if key != "subset"} for row in rows]
    return rows


def build_agreement_plots(results: Results) -> Iterator[Plot]:
    measure_labels = {
        "identical": "Share of identical forms",
        "kappa": "κ over classes",
        "spearman_confidence": "ρ over confidence",
    }
    points = [
        IntervalPoint(
            format_row_label(
                record.language,
                f"{record.architecture} and {record.against}",
                language_count=len(results.designs),
            ),
            measure_labels[record.measure],
            record.value,
            record.low,
            record.high,
        )
        for record in results.correlations
        if (record.set, record.subset) == ("test", "all")
        and record.measure in measure_labels
        and record.value is not None
    ]
    if points:
        figure, (axes,) = create_panels(1, 1, compute_panel_height(points))
        legend = draw_intervals(axes, points, list(measure_labels.values()), "Agreement (1 is complete)")
        axes.set_xlim(min(axes.get_xlim()[0], 0), 1.01)
        note = "On the test set, with 95% intervals." + format_row_limit_note(points)
        yield Plot(
            name="agreement",
            title="Agreement between architectures",
            note=note,
            figure=finalise_figure(figure, legend),
        )


def build_agreement_tables(results: Results) -> Iterator[ReportTable]:
    yield ReportTable(
        name="agreement",
        title="Agreement between architectures",
        note="Per run, on the same split, seed and items, then averaged. Cohen's κ is over inflection "
        "classes, and Spearman's ρ over the confidence in each item. Their tests are in results.json."
        + " A rule learner's confidence is compared with no other's."
        * results.has_rule_learners,
        columns=[
            *PAIR_KEY_COLUMNS,
            Column("identical", "Identical forms (%)", format_percent),
            Column("kappa", "Cohen's κ", format_decimal),
            Column("spearman_confidence", "ρ, confidence", format_decimal),
        ],
        rows=merge_rows(
            PAIR_KEY_COLUMNS,
            _pivot_by_measure(select_correlations(results, "identical", "kappa", "spearman_confidence")),
        ),
        key_column_count=5,
    )
    yield ReportTable(
        name="agreement-by-class",
        title="Agreement on each class's probability",
        note="Spearman's ρ over test items of the share of the beam's probability that goes to the class.",
        columns=[
            LANGUAGE_COLUMN,
            ARCHITECTURE_COLUMN,
            AGAINST_COLUMN,
            CLASS_COLUMN,
            RUNS_COLUMN,
            RHO_COLUMN,
            *SIGNIFICANCE_COLUMNS,
        ],
        rows=convert_records_to_rows(select_correlations(results, "spearman_class_mass"), "value", "rho"),
        key_column_count=4,
        collapsed=True,
    )
    yield ReportTable(
        name="beser2021-agreement",
        title="Agreement as Beser (2021) measured it, only for comparison with that paper",
        note="Both look at a test prediction's last symbol alone. Its correlation ranks that symbol by code "
        "point, which is no linguistic order: do not report it as a measure of agreement.",
        columns=[
            *(column for column in PAIR_KEY_COLUMNS if column != SET_COLUMN),
            Column("paper_similarity", "Same last symbol (%)", format_percent),
            Column("paper_correlation", "ρ, code points", format_decimal),
        ],
        rows=merge_rows(
            PAIR_KEY_COLUMNS,
            _pivot_by_measure(select_correlations(results, "paper_similarity", "paper_correlation")),
        ),
        key_column_count=4,
        collapsed=True,
    )
    yield ReportTable(
        name="beser2021-accuracy",
        title="Accuracy of the last symbol, only for comparison with Beser (2021)",
        note="That paper's German accuracy compares the last letter alone, which overstates it.",
        columns=[
            LANGUAGE_COLUMN,
            ARCHITECTURE_COLUMN,
            Column("paper_last_symbol_accuracy", "Last symbol right (%)", format_percent),
        ],
        rows=build_measure_rows(results, "paper_last_symbol_accuracy"),
        key_column_count=2,
        collapsed=True,
    )
