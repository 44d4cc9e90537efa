"""Training loss curves."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from pydantic import Field
lazy import numpy as np
lazy from matplotlib.ticker import FuncFormatter, NullLocator

from wuglab.analyses.base import Analysis, Tables
from wuglab.analysis.records import ArchitectureRecord
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.definition.study import Study
lazy from wuglab.report.page import SectionPart
lazy from wuglab.report.plot import (
    LINE_STYLES,
    MAX_PLOTTED_LANGUAGES,
    Plot,
    create_panels,
    finalise_figure,
    format_plot_label,
    get_series_style,
)

MAX_CURVE_POINTS = 60


class Curve(ArchitectureRecord):
    """Training loss: the mean and range over runs."""

    steps: list[int]
    mean: list[float]
    least: list[float]
    most: list[float]


class TrainingAnalysis(Analysis):
    curves: list[Curve] = Field(default_factory=list)

    section_title: ClassVar[str] = "Training"
    section_order: ClassVar[int] = 110

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        return {"curves": _compute_loss_curves(observations)}

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        return _build_loss_curve_plots(results)


def _compute_loss_curves(observations: Observations) -> Iterator[Curve]:
    for architecture in observations.architectures:
        losses: dict[int, list[float]] = {}
        for run in observations.list_runs(architecture):
            for step, loss in run.loss_curve:
                if 0 < loss < np.inf:
                    losses.setdefault(step, []).append(loss)
        if steps := sorted(losses):
            steps = [
                steps[index]
                for index in np.unique(np.linspace(0, len(steps) - 1, MAX_CURVE_POINTS).astype(int))
            ]
            mean, minimum, maximum = (
                [float(f"{aggregate(losses[step]):.4g}") for step in steps]
                for aggregate in (np.mean, min, max)
            )
            yield Curve(
                language=observations.language_name,
                architecture=architecture,
                steps=steps,
                mean=mean,
                least=minimum,
                most=maximum,
            )


def _build_loss_curve_plots(results: Results) -> Iterator[Plot]:
    languages = list(dict.fromkeys(curve.language for curve in results.curves))[:MAX_PLOTTED_LANGUAGES]
    if not languages:
        return
    figure, panels = create_panels(len(languages), 3, 2.1)
    legend = {}
    for axes, language in zip(panels, languages, strict=True):
        for curve in results.curves:
            if curve.language == language:
                series_index = results.architectures.index(curve.architecture)
                colour, line_style = (
                    get_series_style(series_index)["color"],
                    LINE_STYLES[series_index % len(LINE_STYLES)],
                )
                axes.fill_between(curve.steps, curve.least, curve.most, color=colour, alpha=0.25, linewidth=0)
                (legend[curve.architecture],) = axes.plot(
                    curve.steps, curve.mean, color=colour, linestyle=line_style
                )
        axes.set(title=format_plot_label(language), xlabel="Step", ylabel="Training loss", yscale="log")
        axes.yaxis.set(
            major_formatter=FuncFormatter(lambda loss, _: f"{loss:g}"), minor_locator=NullLocator()
        )
        axes.locator_params(axis="x", nbins=4)
    note = "The mean over runs and their range, on a log scale."
    yield Plot(name="training", title="Training curves", note=note, figure=finalise_figure(figure, legend))
