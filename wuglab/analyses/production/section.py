"""The report's section on nonce words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from wuglab.analyses.agreement.section import PAIR_KEY_COLUMNS, select_correlations
from wuglab.analyses.results import Results
from wuglab.analysis.number_format import format_decimal, format_percent
from wuglab.definition.study import HUMAN_ARCHITECTURE_NAME
from wuglab.report.cells import Column
from wuglab.report.columns import (
    AGAINST_COLUMN,
    ARCHITECTURE_COLUMN,
    CLASS_COLUMN,
    GROUP_COLUMNS,
    ITEMS_COLUMN,
    LANGUAGE_COLUMN,
    RHO_COLUMN,
    RUNS_COLUMN,
    SET_COLUMN,
    SET_KEY_COLUMNS,
    SIGNIFICANCE_COLUMNS,
)
from wuglab.report.plot import (
    GREY,
    MAX_PANELS,
    MAX_PLOTTED_LANGUAGES,
    Plot,
    create_panels,
    finalise_figure,
    format_plot_label,
    get_series_style,
)
from wuglab.report.rows import convert_records_to_rows, merge_rows, pivot_records, sort_rows_by_group
from wuglab.report.table import ReportTable


def build_production_plots(results: Results) -> Iterator[Plot]:
    word_records = [record for record in results.production if record.column == "lemma"]
    for number, (language, probe) in enumerate(
        list(dict.fromkeys((record.language, record.set) for record in word_records))[:MAX_PLOTTED_LANGUAGES],
        1,
    ):
        shares: dict[str, dict[str | None, list[float]]] = defaultdict(lambda: defaultdict(list))
        for record in word_records:
            if (record.language, record.set) == (language, probe):
                shares[record.class_name][record.architecture].append(
                    100 * (record.top if record.mass is None else record.mass)
                )
        class_names = [
            name for name, by_responder in shares.items() if max(map(max, by_responder.values())) >= 0.5
        ][:MAX_PANELS]
        figure, panels = create_panels(len(class_names), 3, 2.3)
        legend: dict[str, Any] = {}
        for axes, name in zip(panels, class_names, strict=True):
            axis_limit = 1.05 * max(10, *map(max, shares[name].values()))
            axes.plot([0, axis_limit], [0, axis_limit], color=GREY, linewidth=0.8)
            for series_index, architecture in enumerate(results.architectures):
                if model_shares := shares[name].get(architecture):
                    style = {
                        "linestyle": "",
                        "markersize": 4,
                        "fillstyle": "none",
                        **get_series_style(series_index),
                    }
                    (legend[architecture],) = axes.plot(shares[name][None], model_shares, **style)
            axes.set(title=format_plot_label(name), xlabel="People (%)", ylabel="Model (%)")
            axes.locator_params(nbins=4)
        yield Plot(
            name=f"people-{number}",
            title=f"People against models ({language}, {probe})",
            note="A point is one word: the share of people who gave it this class, and the class's share of "
            "the model's probability. On the line, they agree. Panels have their own scales."
            + " For a rule learner it is the share of runs' best forms."
            * results.has_rule_learners,
            figure=finalise_figure(figure, legend),
        )


def build_production_tables(results: Results) -> Iterator[ReportTable]:
    share_definitions = {
        "mass": "the class's share of the beam's probability",
        "top": "the share of runs whose best form has the class, as in Beser (2021)",
    }
    for share, definition in share_definitions.items():
        records = [
            record for record in select_correlations(results, "spearman_production") if record.share == share
        ]
        rows = convert_records_to_rows(records, "value", "rho")
        yield ReportTable(
            name=f"production-correlations-{share}",
            title=f"Correlations of production shares by {share}",
            note=f"Spearman's ρ over words, with a permutation p. A model's {share} share is {definition}. The "
            "ceiling is the square root of the speakers' split-half reliability, which is low under 0.5. "
            "Intervals are over words."
            + " Rule learners have no probabilities, so they have a top share only."
            * results.has_rule_learners,
            columns=[
                LANGUAGE_COLUMN,
                SET_COLUMN,
                CLASS_COLUMN,
                ARCHITECTURE_COLUMN,
                AGAINST_COLUMN,
                RHO_COLUMN,
                *SIGNIFICANCE_COLUMNS,
                Column("ceiling", "Ceiling", format_decimal),
                Column("unreliable", "Low reliability"),
            ],
            rows=[
                {
                    key: value
                    for key, value in row.items()
                    if value is not None or key in ("rho", "p", "p_holm")
                }
                for row in sort_rows_by_group(rows, "language", "set", "class_name")
            ],
            key_column_count=5,
            collapsed=share == "top" and not (results.has_rule_learners or results.uploads),
        )
    yield ReportTable(
        name="production-distances",
        title="Jensen–Shannon distance between production shares",
        note="In base 2, per word and then averaged: 0 is alike and 1 disjoint. Intervals are over words.",
        columns=[
            *SET_KEY_COLUMNS,
            AGAINST_COLUMN,
            RUNS_COLUMN,
            ITEMS_COLUMN,
            Column("mass", "Mass", format_decimal),
            Column("top", "Top", format_decimal),
        ],
        rows=merge_rows(
            PAIR_KEY_COLUMNS, pivot_records(select_correlations(results, "jensen_shannon"), "value", "share")
        ),
        key_column_count=4,
    )
    share_rows = [
        row | {"architecture": row["architecture"] or HUMAN_ARCHITECTURE_NAME}
        for row in convert_records_to_rows(results.production)
    ]
    share_rows = [{key: value for key, value in row.items() if value is not None} for row in share_rows]
    for name, title, by_word in (
        ("groups", "Production shares", False),
        ("words", "Production shares by word", True),
    ):
        rows = [row for row in share_rows if (row["column"] == "lemma") == by_word]
        yield ReportTable(
            name=f"production-{name}",
            title=title,
            note="Top is the share of runs' best forms, or of people's answers, and mass that of the beam's "
            "probability. Every word counts alike.",
            columns=[
                LANGUAGE_COLUMN,
                SET_COLUMN,
                *GROUP_COLUMNS,
                CLASS_COLUMN,
                Column("architecture", "Who"),
                Column("top", "Top (%)", format_percent),
                Column("mass", "Mass (%)", format_percent),
                Column("rating", "Rating", format_decimal),
            ],
            rows=sort_rows_by_group(rows, "language", "set", "column", "value", "class_name"),
            key_column_count=6,
            collapsed=True,
        )
