"""The report's tables on controls, on variant measures and on individual gap words."""

from collections.abc import Iterator

from wuglab.analyses.gaps.section import CELL_COLUMN, GAP_VARIANT_COLUMNS, PROBE_COLUMN, build_variant_rows
from wuglab.analyses.results import Results
from wuglab.analysis.number_format import (
    format_count_value,
    format_decimal,
    format_percent,
    format_three_decimals,
)
from wuglab.report.cells import Column
from wuglab.report.columns import ARCHITECTURE_COLUMN, FEATURES_COLUMN, GROUP_COLUMNS, LANGUAGE_COLUMN
from wuglab.report.rows import convert_records_to_rows, sort_rows_by_group
from wuglab.report.table import ReportTable


def build_gap_detail_tables(results: Results) -> Iterator[ReportTable]:
    key_columns = [
        LANGUAGE_COLUMN,
        PROBE_COLUMN,
        ARCHITECTURE_COLUMN,
        Column("measure", "Measure"),
        CELL_COLUMN,
    ]
    test_mean_column = Column("test_mean", "Test words", format_three_decimals)
    yield ReportTable(
        name="gap-other-cells",
        title="The gap words' other cells",
        note="Plain means, beside those of the test words in the same cell. A model that is as unsure of a "
        "word's attested cells as of its gap has not found a gap.",
        columns=[
            *key_columns,
            Column("is_gap", "Gap"),
            Column("words", "Words", format_count_value),
            Column("mean", "Gap words", format_three_decimals),
            test_mean_column,
            Column("accuracy", "Right (%)", format_percent),
        ],
        rows=convert_records_to_rows(results.gap_cells),
        key_column_count=5,
    )
    yield ReportTable(
        name="gap-strata",
        title="Each stratum beside the test set",
        note="Plain means. The verdict asks whether gap words score lower than ordinary words that look like them. "
        "If a model doubts a whole stratum, the controls share the doubt, and it shows only here.",
        columns=[
            *key_columns,
            Column("stratum", "Stratum"),
            Column("gap_families", "Gap families", format_count_value),
            Column("control_families", "Control families", format_count_value),
            Column("gap_mean", "Gap words", format_three_decimals),
            Column("control_mean", "Controls", format_three_decimals),
            test_mean_column,
        ],
        rows=[vars(record) | {"cell": record.cell or None} for record in results.gap_strata],
        key_column_count=6,
        collapsed=True,
    )
    yield ReportTable(
        name="gap-controls",
        title="The matched controls",
        note="Averages over splits. Training lost is the share of the matching words that were held out with "
        "the controls.",
        columns=[
            LANGUAGE_COLUMN,
            PROBE_COLUMN,
            Column("gap_words", "Gap words", format_count_value),
            Column("with_control", "With a control", format_count_value),
            Column("controls_asked", "Asked per word", format_count_value),
            Column("controls_per_word", "Found per word", format_count_value),
            Column("training_lost", "Training lost (%)", format_percent),
            Column("too_few", "Too few"),
        ],
        rows=convert_records_to_rows(results.matching),
        key_column_count=2,
    )
    yield ReportTable(
        name="gap-balance",
        title="How near the controls are on numbers",
        note="The estimate is adjusted for these. The difference is in standard deviations of the whole dataset.",
        columns=[
            LANGUAGE_COLUMN,
            PROBE_COLUMN,
            GROUP_COLUMNS[0],
            Column("gap_mean", "Gap words", format_decimal),
            Column("control_mean", "Controls", format_decimal),
            Column("standardised_difference", "Standardised difference", format_decimal),
            Column("outside_range", "Outside the controls' range", format_count_value),
        ],
        rows=convert_records_to_rows(results.balance),
        key_column_count=3,
    )
    yield ReportTable(
        name="gap-unmatched",
        title="Gap words without controls",
        note="Their strata have no control, so they are left out of the matched comparison.",
        columns=[LANGUAGE_COLUMN, PROBE_COLUMN, Column("lemma", "Word")],
        rows=[
            vars(record) | {"lemma": lemma}
            for record in results.matching
            if record.unmatched
            for lemma in record.unmatched.split(", ")
        ],
        key_column_count=3,
        collapsed=True,
    )
    variants = {
        "per_symbol": (
            "Confidence per symbol",
            "The geometric mean over a form's symbols, since longer forms score lower. The margin is divided "
            "by the mean number of symbols.",
        ),
        "confidence": (
            "Confidence in the stressed form",
            "The probability of the best form alone, so doubt about stress lowers it.",
        ),
        "unchanged": (
            "The input returned unchanged",
            "The share of best forms that equal the lemma, stress apart.",
        ),
    }
    for measure, (title, note) in variants.items():
        yield ReportTable(
            name="gap-stressed" if measure == "confidence" else f"gap-{measure.replace('_', '-')}",
            title=title,
            note=f"{note} This measure is descriptive, and has no verdict.",
            columns=GAP_VARIANT_COLUMNS,
            rows=build_variant_rows(results, measure),
            key_column_count=4,
            collapsed=True,
        )
    abstaining_architectures = {
        record.architecture for record in results.measures if record.measure == "coverage"
    }
    form_rows = [
        {key: value for key, value in vars(record).items() if value not in (None, "")}
        | {
            key: "(abstains)"
            for key in ("form", "second_form")
            if record.architecture in abstaining_architectures and getattr(record, key) == ""
        }
        for record in results.gap_forms
    ]
    yield ReportTable(
        name="gap-forms",
        title="Each gap word's commonest forms",
        note="Shares are of runs. Confidence is the mean over all runs' best forms.",
        columns=[
            LANGUAGE_COLUMN,
            PROBE_COLUMN,
            Column("lemma", "Word"),
            FEATURES_COLUMN,
            ARCHITECTURE_COLUMN,
            Column("form", "Commonest"),
            Column("share", "Share (%)", format_percent),
            Column("second_form", "Next"),
            Column("second_share", "Share (%)", format_percent),
            Column("confidence", "Confidence", format_three_decimals),
        ],
        rows=sort_rows_by_group(form_rows, "language", "probe", "lemma"),
        key_column_count=5,
        collapsed=True,
    )
