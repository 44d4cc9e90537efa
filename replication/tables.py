"""Fill in the tables of docs/replication.md from the studies' summaries, beside the figures of Beser (2021).

python -m replication.tables
"""

import re
from collections.abc import Callable

from replication import german_tables, russian_tables
from replication.cells import LEARNER_TITLES, NETWORK_TITLES, TableRows, format_cell, get_record
from replication.summarise import REPLICATION_DIRECTORY, load_summary
from wuglab.analysis.number_format import format_decimal, format_percent, format_percentage_points

PAGE_PATH = REPLICATION_DIRECTORY.parent / "docs" / "replication.md"
MAIN_LANGUAGES = {
    "English": ("english-past", "english"),
    "German": ("german-wugs", "german"),
    "Russian, all verbs": ("russian-gaps", "russian-all"),
}
"""By row title, the study and the language of the tables that compare languages."""


def build_english_table() -> TableRows:
    results = load_summary("english-past")
    yield "%", "RNN, paper", "RNN", "Transformer, paper", "Transformer"
    irregular_fields = {"set": "test", "column": "regularity", "value": "irregular"}
    row_specs = (
        ("Train", "96.8", "99.3", results.accuracy, {"set": "train"}),
        ("Dev", "98.2", "98.6", results.accuracy, {"set": "dev"}),
        ("Test", "80.2", "94.0", results.accuracy, {"set": "test"}),
        ("Test, given /-d/", "97.6", "99.6", results.measures, {"measure": "regular_share"}),
        ("Irregular test verbs", "18.5", "7.4", results.breakdowns, irregular_fields),
        ("Irregular, given /-d/", "96.3", "92.6", results.measures, {"measure": "over_regularisation"}),
        ("Regular, given an irregular class", "", "", results.measures, {"measure": "over_irregularisation"}),
    )
    for title, paper_rnn, paper_transformer, records, fields in row_specs:
        rnn, transformer = (get_record(records, architecture=name, **fields) for name in NETWORK_TITLES)
        yield title, paper_rnn, format_cell(rnn), paper_transformer, format_cell(transformer)


def build_agreement_table() -> TableRows:
    yield (
        *("Test words", "Correlation, paper", "Ours, so measured"),
        *("Similarity (%), paper", "Ours, so measured", "Identical forms (%)", "κ"),
    )
    russian_rows = zip(
        russian_tables.TRAINING_SET_TITLES.items(),
        ("0.855", "0.848", "0.879", "0.888", "0.844"),
        ("93.0", "93.0", "96.0", "90.6", "93.7"),
        strict=True,
    )
    row_specs = [
        ("English", "english-past", "english", "all", "0.877", "94.6"),
        ("English, irregular", "english-past", "english", "irregular", "0.734", "88.9"),
        ("German", "german-gender", "german", "all", "0.67", ""),
        *(
            (f"Russian: {title}", "russian-gaps", language, "all", paper_correlation, paper_similarity)
            for (language, title), paper_correlation, paper_similarity in russian_rows
        ),
    ]
    formatters = {
        "paper_correlation": format_decimal,
        "paper_similarity": format_percent,
        "identical": format_percent,
        "kappa": format_decimal,
    }
    pair_fields = {"architecture": "rnn", "against": "transformer", "set": "test"}
    for title, study_name, language, subset, paper_correlation, paper_similarity in row_specs:
        records = load_summary(study_name).correlations
        fields = pair_fields | {"language": language, "subset": subset}
        correlation, *other_cells = (
            format_cell(get_record(records, measure=measure, **fields), "value", formatter)
            for measure, formatter in formatters.items()
        )
        yield title, paper_correlation, correlation, paper_similarity, *other_cells


def build_learner_table() -> TableRows:
    yield "Test accuracy (%)", *LEARNER_TITLES.values(), "Its coverage"
    for title, (study_name, language) in MAIN_LANGUAGES.items():
        results, fields = load_summary(study_name), {"language": language, "set": "test"}
        accuracies = (get_record(results.accuracy, architecture=name, **fields) for name in LEARNER_TITLES)
        coverage = get_record(results.measures, architecture="tolerance", measure="coverage", **fields)
        yield title, *map(format_cell, accuracies), format_percent(coverage.mean)


def build_ending_table() -> TableRows:
    yield "Test words", "Gold forms (%)", "RNN, excess", "Transformer, excess"
    for title, (study_name, language) in MAIN_LANGUAGES.items():
        results = load_summary(study_name)
        gold_record = get_record(
            results.measures, language=language, architecture="rnn", measure="gold_follows_ending"
        )
        cells = [format_cell(gold_record)]
        for name in NETWORK_TITLES:
            shift = get_record(results.ending_shifts, language=language, architecture=name)
            cells.append(format_cell(shift, "difference", format_percentage_points))
        yield title, *cells


def build_stock_table() -> TableRows:
    yield "Test words", "Network", "Splits", "Stock accuracy (%)", "wuglab minus stock, on those splits"
    for study_name in ("english-past", "german-gender", "german-wugs", "russian-gaps"):
        results = load_summary(study_name)
        for record in results.differences:
            if record.against == f"stock {record.architecture}":
                yield (
                    record.language,
                    NETWORK_TITLES[record.architecture],
                    str(record.runs),
                    format_cell(
                        get_record(results.accuracy, language=record.language, architecture=record.against)
                    ),
                    format_cell(record, "difference", format_percentage_points),
                )


TABLE_BUILDERS: dict[str, Callable[[], TableRows]] = {
    "english": build_english_table,
    "gender": german_tables.build_gender_table,
    "suffixes": german_tables.build_suffix_table,
    "speakers": german_tables.build_speaker_correlation_table,
    "speakers_by_mass": german_tables.build_class_mass_correlation_table,
    "wug_shares": german_tables.build_wug_share_table,
    "russian": russian_tables.build_accuracy_table,
    "agreement": build_agreement_table,
    "gap_forms": russian_tables.build_gap_form_table,
    "gaps": russian_tables.build_gap_confidence_table,
    "abstention": russian_tables.build_gap_abstention_table,
    "learners": build_learner_table,
    "endings": build_ending_table,
    "stock": build_stock_table,
}
"""By marker: in the page, the comment `<!-- marker -->` precedes each table."""


def render_table(marker: str) -> str:
    header, *rows = TABLE_BUILDERS[marker]()
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def fill_tables(page: str) -> str:
    """Return the Markdown `page` with the table after each marker regenerated."""
    return re.sub(
        r"<!-- (\w+) -->\n(?:\|.*\n)*", lambda match: f"<!-- {match[1]} -->\n{render_table(match[1])}", page
    )


if __name__ == "__main__":
    PAGE_PATH.write_text(fill_tables(PAGE_PATH.read_text("utf-8")), "utf-8")
