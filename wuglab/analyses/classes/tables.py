"""The report's tables on inflection classes."""

from collections.abc import Iterator

from wuglab.analyses.accuracy.section import build_measure_rows
from wuglab.analyses.results import Results
from wuglab.analysis.number_format import (
    format_count_value,
    format_decimal,
    format_percent,
    format_percentage_points,
)
from wuglab.report.cells import Column
from wuglab.report.columns import (
    ARCHITECTURE_COLUMN,
    CLASS_COLUMN,
    GROUP_COLUMNS,
    LANGUAGE_COLUMN,
    SET_COLUMN,
    SET_KEY_COLUMNS,
    SIGNIFICANCE_COLUMNS,
)
from wuglab.report.rows import convert_records_to_rows, merge_rows, pivot_records, sort_rows_by_group
from wuglab.report.table import ReportTable

GOLD_SHARE_COLUMN = Column("gold_share", "Gold (%)", format_percent)


def build_class_tables(results: Results) -> Iterator[ReportTable]:
    yield _build_regularity_table(results)
    score_rows = sort_rows_by_group(
        convert_records_to_rows(
            record for record in results.classes if record.gold_share or record.predicted_share
        ),
        "language",
        "set",
        "class_name",
    )
    columns = [
        LANGUAGE_COLUMN,
        SET_COLUMN,
        CLASS_COLUMN,
        ARCHITECTURE_COLUMN,
        Column("training_share", "Training (%)", format_percent),
        GOLD_SHARE_COLUMN,
        Column("predicted_share", "Predicted (%)", format_percent),
        *(Column(key, key.capitalize(), format_decimal) for key in ("precision", "recall", "f1")),
    ]
    note = (
        "A form is in a class only if its stem is copied correctly; otherwise it is other, which stays in "
        "every denominator. Each score is averaged over the runs in which it is defined. A class that no "
        "gold form or prediction has is left out. Of several right answers, the nearest to the prediction "
        "counts as gold."
    )
    test_rows = [row for row in score_rows if row["set"] == "test"]
    yield ReportTable(
        name="classes",
        title="Inflection classes on the test set",
        note=note,
        columns=[column for column in columns if column != SET_COLUMN],
        rows=test_rows,
        key_column_count=3,
        collapsed=len(test_rows) > 40,
    )
    yield ReportTable(
        name="classes-on-probes",
        title="Inflection classes on the probes",
        note=note,
        columns=columns,
        rows=[row for row in score_rows if row["set"] != "test"],
        key_column_count=4,
        collapsed=True,
    )
    yield ReportTable(
        name="classes-by-group",
        title="Shares of classes by features and other columns",
        note="Features are the items' own, whatever the input was. A class that no gold form or prediction "
        "has is left out.",
        columns=[
            *SET_KEY_COLUMNS,
            *GROUP_COLUMNS,
            CLASS_COLUMN,
            GOLD_SHARE_COLUMN,
            Column("share", "Predicted (%)", format_percent),
        ],
        rows=convert_records_to_rows(results.class_shares, "share"),
        key_column_count=6,
        collapsed=True,
    )
    yield ReportTable(
        name="confusion",
        title="Confusion between classes on the test set",
        note="Counts are over all runs, and shares are of the gold class. Pairs that never occur are left "
        "out.",
        columns=[
            LANGUAGE_COLUMN,
            ARCHITECTURE_COLUMN,
            Column("gold_class", "Gold"),
            Column("predicted_class", "Predicted"),
            Column("count", "Count", format_count_value),
            Column("share", "Share (%)", format_percent),
        ],
        rows=convert_records_to_rows(record for record in results.confusion if record.set == "test"),
        key_column_count=4,
        collapsed=True,
    )
    ending_rows = build_measure_rows(
        results, "prediction_follows_ending", "gold_follows_ending", set_name="test"
    )
    yield ReportTable(
        name="endings",
        title="Do the models repeat their training data?",
        note="How often a test form takes the commonest class among training words with the same features "
        "and ending: the longest ending that five of them share.",
        columns=[
            LANGUAGE_COLUMN,
            ARCHITECTURE_COLUMN,
            Column("prediction_follows_ending", "Predictions (%)", format_percent),
            Column("gold_follows_ending", "Gold forms (%)", format_percent),
            Column("difference", "Difference (points)", format_percentage_points),
            *SIGNIFICANCE_COLUMNS,
        ],
        rows=merge_rows(
            SET_KEY_COLUMNS, ending_rows, convert_records_to_rows(results.ending_shifts, "difference")
        ),
        key_column_count=2,
    )


def _build_regularity_table(results: Results) -> ReportTable:
    share_rows = build_measure_rows(
        results, "regular_share", "over_regularisation", "over_irregularisation", set_name="test"
    )
    breakdowns = [
        record for record in results.breakdowns if (record.set, record.column) == ("test", "regularity")
    ]
    return ReportTable(
        name="regularity",
        title="Regular and irregular test items",
        note="Over-regularisation is the share of irregular items given the regular form, and "
        "over-irregularisation that of regular items given an irregular class. Items with a right answer of "
        "each kind count as neither.",
        columns=[
            LANGUAGE_COLUMN,
            ARCHITECTURE_COLUMN,
            Column("regular", "Accuracy, regular (%)", format_percent),
            Column("irregular", "Accuracy, irregular (%)", format_percent),
            Column("regular_share", "Regular predictions (%)", format_percent),
            Column("over_regularisation", "Over-regularisation (%)", format_percent),
            Column("over_irregularisation", "Over-irregularisation (%)", format_percent),
        ],
        rows=merge_rows(SET_KEY_COLUMNS, share_rows, pivot_records(breakdowns, "mean", "value")),
        key_column_count=2,
    )
