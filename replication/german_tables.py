"""The tables of the two German studies: gender, and plurals of nonce words."""

from replication.cells import LEARNER_TITLES, NETWORK_TITLES, TableRows, format_cell, get_record
from replication.summarise import load_summary
from wuglab.analysis.number_format import format_decimal, format_percent, format_percentage_points

PAPER_TABLE_2 = {
    "en": (".91 .90 .90", ".94 .91 .93", "−.25", "−.07", ".23"),
    "e": (".79 .74 .74", ".74 .90 .81", ".41", ".00", ".05"),
    "zero": ("1.00 .61 .74", "1.00 .42 .57", ".00", ".00", ".00"),
    "s": (".40 .29 .30", ".71 .21 .31", ".32", ".44", ".01"),
    "er": (".51 .48 .45", ".70 .39 .48", ".55", ".22", ".44"),
    "other": (".00 .00 .00", ".00 .00 .00", ".00", "−.31", ".00"),
}
"""By suffix: each network's precision, recall and F1, then the correlation of each of `CORRELATION_PAIRS`."""

CORRELATION_PAIRS = (("rnn", "transformer"), ("rnn", "people"), ("transformer", "people"))


def build_gender_table() -> TableRows:
    results = load_summary("german-gender")
    yield "Learner", "Right gender (%)", "All neuter, change", "No gender, change"
    for name, title in LEARNER_TITLES.items():
        cells = [format_cell(get_record(results.accuracy, architecture=name, set="test"))]
        for probe in ("neuter", "genderless"):
            change = get_record(results.changes, architecture=name, set=probe)
            cells.append(format_cell(change, "difference", format_percentage_points))
        yield title, *cells


def build_suffix_table() -> TableRows:
    results = load_summary("german-wugs")
    yield "Suffix", "Network", "Precision, recall, F1 in the paper", "Precision", "Recall", "F1"
    for suffix, paper_row in PAPER_TABLE_2.items():
        for (name, title), paper_scores in zip(NETWORK_TITLES.items(), paper_row[:2], strict=True):
            record = get_record(results.classes, architecture=name, class_name=suffix)
            cells = (format_cell(record, field, format_decimal) for field in ("precision", "recall", "f1"))
            yield suffix, title, paper_scores.replace(" ", ", "), *cells


def build_speaker_correlation_table() -> TableRows:
    yield "Suffix", "R–T, paper", "R–T", "R–people, paper", "R–people", "T–people, paper", "T–people"
    for suffix, paper_row in PAPER_TABLE_2.items():
        cells = []
        for (name, against), paper_value in zip(CORRELATION_PAIRS, paper_row[2:], strict=True):
            cells += [paper_value, _format_production_correlation(name, against, "top", suffix)]
        yield suffix, *cells


def build_class_mass_correlation_table() -> TableRows:
    correlations = load_summary("german-wugs").correlations
    shares = {name: "mass" if name in NETWORK_TITLES else "top" for name in LEARNER_TITLES}
    yield "Against people", *LEARNER_TITLES.values()
    for suffix in PAPER_TABLE_2:
        cells = (_format_production_correlation(name, "people", shares[name], suffix) for name in shares)
        yield f"ρ, {suffix}", *cells
    distances = (
        get_record(correlations, measure="jensen_shannon", architecture=name, against="people", share=share)
        for name, share in shares.items()
    )
    yield "Jensen–Shannon distance", *(format_cell(record, "value", format_decimal) for record in distances)


def build_wug_share_table() -> TableRows:
    production = load_summary("german-wugs").production
    yield "% of answers", *PAPER_TABLE_2
    for name, title in {None: "People", **LEARNER_TITLES}.items():
        records = (
            get_record(production, architecture=name, column="all", class_name=suffix)
            for suffix in PAPER_TABLE_2
        )
        yield title, *(format_percent(record.top) for record in records)


def _format_production_correlation(architecture: str, against: str, share: str, suffix: str) -> str:
    """Return the correlation for `suffix`, in bold if its Holm-corrected p is below 0.05."""
    fields = {"architecture": architecture, "against": against, "share": share, "class_name": suffix}
    record = get_record(load_summary("german-wugs").correlations, measure="spearman_production", **fields)
    text = format_cell(record, "value", format_decimal)
    return f"**{text}**" if record.p_holm is not None and record.p_holm < 0.05 else text
