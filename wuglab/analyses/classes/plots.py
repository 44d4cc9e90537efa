"""Stacked bar charts of class shares."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from wuglab.analyses.results import Results
from wuglab.analysis.number_format import format_percent
from wuglab.definition.class_scheme import OTHER_CLASS
from wuglab.report.plot import (
    AREA_COLOURS,
    GREY,
    MAX_PLOTTED_LANGUAGES,
    Plot,
    create_panels,
    finalise_figure,
    format_plot_label,
)

MAX_BARS = 60
HATCHES = ("", "////", "....", "xxxx")

type BarShares = dict[tuple[str, str], dict[str, float]]
"""Each class's share, by group label and bar label."""


def build_class_plots(results: Results) -> Iterator[Plot]:
    note = "Means over runs. The figure beside a bar is its whole-form accuracy."
    note += " An abstention counts as other." * results.has_rule_learners
    for number, design in enumerate(results.designs[:MAX_PLOTTED_LANGUAGES], start=1):
        language_results = results.filter_records([design.language])
        bars = _collect_bars_by_set(language_results)
        accuracy = {(record.set, record.architecture): record.mean for record in language_results.accuracy}
        yield Plot(
            name=f"classes-{number}",
            title=f"Inflection classes ({design.language})",
            note=note + _format_bar_limit_note(bars),
            figure=_draw_stacked_bars(bars, design.classes, accuracy),
        )
        if bars := _collect_bars_by_features(language_results):
            accuracy = {
                (record.value, f"{record.set}, {record.architecture}"): record.mean
                for record in language_results.breakdowns
                if record.column == "features"
            }
            yield Plot(
                name=f"classes-by-features-{number}",
                title=f"Inflection classes by the items' own features ({design.language})",
                note=note + _format_bar_limit_note(bars),
                figure=_draw_stacked_bars(bars, design.classes, accuracy),
            )


def _collect_bars_by_set(results: Results) -> BarShares:
    bars: BarShares = defaultdict(dict)
    derived_sets = {change.set for change in results.changes}
    for score in results.classes:
        bars["training", ""].setdefault(score.class_name, score.training_share)
        if score.gold_share is not None and score.set not in derived_sets:
            bars[score.set, "gold"].setdefault(score.class_name, score.gold_share)
        # A trailing space keeps an architecture named "gold" distinct from the gold bar.
        label = score.architecture + " " * (score.architecture == "gold")
        bars[score.set, label][score.class_name] = score.predicted_share or 0
    for production in results.production:
        if (production.architecture, production.column) == (None, "all"):
            bars[production.set, "people's answers"][production.class_name] = production.top
    return bars


def _collect_bars_by_features(results: Results) -> BarShares:
    bars: BarShares = defaultdict(dict)
    set_names = ["test", *(change.set for change in results.changes)]
    for share in results.class_shares:
        if share.column == "features" and share.set in set_names:
            bars[share.value, "gold"].setdefault(share.class_name, share.gold_share or 0)
            bars[share.value, f"{share.set}, {share.architecture}"][share.class_name] = share.share or 0
    return bars


def _draw_stacked_bars(
    bars: BarShares, class_names: list[str], accuracy: dict[tuple[str, str], float | None]
) -> Figure:
    groups = list(dict.fromkeys(group for group, _ in bars))
    keys = sorted(bars, key=lambda key: groups.index(key[0]))[:MAX_BARS]
    y_values = np.array([index + 0.6 * groups.index(group) for index, (group, _) in enumerate(keys)])
    figure, (axes,) = create_panels(1, 1, 0.85 + 0.17 * y_values[-1])
    legend, left = {}, np.zeros(len(keys))
    for class_index, name in enumerate(class_names):
        right = left + [100 * bars[key].get(name, 0) for key in keys]
        rectangles = [
            [(start, y - 0.42), (end, y - 0.42), (end, y + 0.42), (start, y + 0.42)]
            for start, end, y in zip(left, right, y_values, strict=True)
            if end > start
        ]
        colour = GREY if name == OTHER_CLASS else AREA_COLOURS[class_index % len(AREA_COLOURS)]
        hatch = "" if name == OTHER_CLASS else HATCHES[class_index // len(AREA_COLOURS) % len(HATCHES)]
        if rectangles:
            legend[name] = PolyCollection(
                rectangles, facecolor=colour, edgecolor="white", linewidth=0.3, hatch=hatch
            )
            axes.add_collection(legend[name])
        left = right
    axes.set_yticks(
        y_values,
        [
            f"{format_plot_label(group)}: {format_plot_label(bar)}" if bar else format_plot_label(group)
            for group, bar in keys
        ],
    )
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, 100), ylim=(y_values[-1] + 0.6, -0.6), xlabel="Share of forms (%)")
    axes.spines["left"].set_visible(False)
    for key, y in zip(keys, y_values, strict=True):
        if (score := accuracy.get(key)) is not None:
            axes.text(101, y, f"{format_percent(score)}%", va="center")
    return finalise_figure(figure, legend)


def _format_bar_limit_note(bars: BarShares) -> str:
    return f" Only the first {MAX_BARS} bars are drawn." * (len(bars) > MAX_BARS)
