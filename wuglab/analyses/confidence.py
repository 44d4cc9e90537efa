"""The distribution of each architecture's confidence in its best forms."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from pydantic import Field
lazy import numpy as np
lazy from scipy.special import expit, logit

from wuglab.analyses.base import Analysis, Tables
from wuglab.analysis.records import SetRecord
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.analysis.prediction_rows import MATCHED_SET_SUFFIX
lazy from wuglab.definition.study import Study
lazy from wuglab.report.page import SectionPart
lazy from wuglab.report.plot import (
    LINE_STYLES,
    MAX_PANELS,
    SERIES_COLOURS,
    Plot,
    create_panels,
    finalise_figure,
    format_plot_label,
)

CONFIDENCE_TICKS = (0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)


class Distribution(SetRecord):
    confidence: list[float]
    """Evenly spaced in log odds, since most confidences are near 1."""
    share_below: list[float]


class ConfidenceAnalysis(Analysis):
    distributions: list[Distribution] = Field(default_factory=list)

    section_title: ClassVar[str] = "Confidence"
    section_order: ClassVar[int] = 90

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        return {"distributions": _compute_distributions(observations)}

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        return _build_confidence_plots(results)


def _compute_distributions(observations: Observations) -> Iterator[Distribution]:
    levels = expit(np.linspace(-5, 10, 46)).round(7)
    for rows in observations.evaluation_sets:
        scored = rows.select_rows(~np.isnan(rows["log_prob"]))
        if len(scored):
            share_below = scored.sample.normalised_weights @ (np.exp(scored["log_prob"])[:, None] <= levels)
            yield Distribution(
                **rows.key_fields, confidence=levels.tolist(), share_below=share_below.round(5).tolist()
            )


def _build_confidence_plots(results: Results) -> Iterator[Plot]:
    plotted_sets = {
        design.language: [
            "test",
            *(name + suffix for name in design.gap_probes for suffix in ("", MATCHED_SET_SUFFIX)),
        ]
        for design in results.designs
    }
    records = [record for record in results.distributions if record.set in plotted_sets[record.language]]
    gap_records = [record for record in records if len(plotted_sets[record.language]) > 1]
    panel_keys = list(
        dict.fromkeys((record.language, record.architecture) for record in gap_records or records)
    )
    if not panel_keys:
        return
    figure, panels = create_panels(min(len(panel_keys), MAX_PANELS), 2, 1.9)
    set_names = list(dict.fromkeys(record.set for record in records))
    legend = {}
    for axes, panel_key in zip(panels, panel_keys, strict=False):
        for record in records:
            if (record.language, record.architecture) == panel_key:
                set_index = set_names.index(record.set)
                style: dict[str, Any] = {
                    "color": SERIES_COLOURS[(set_index - 1) % len(SERIES_COLOURS)],
                    "linestyle": LINE_STYLES[set_index % len(LINE_STYLES)],
                }
                percent_below = 100 * np.array(record.share_below)
                (legend[record.set],) = axes.plot(
                    logit(record.confidence), percent_below, linewidth=1.3, **style
                )
        axes.set_xticks(logit(CONFIDENCE_TICKS), [f"{tick:g}" for tick in CONFIDENCE_TICKS])
        axes.set(
            title=", ".join(map(format_plot_label, panel_key)),
            xlabel="Confidence",
            ylabel="Words below (%)",
            yticks=(0, 50, 100),
        )
    yield Plot(
        name="confidence",
        title="Distributions of confidence",
        note="The share of words whose best form has at most this probability, on a scale of log odds. A "
        "higher curve means less confidence."
        + f" Only the first {MAX_PANELS} panels are drawn."
        * (len(panel_keys) > MAX_PANELS),
        figure=finalise_figure(figure, legend),
    )
