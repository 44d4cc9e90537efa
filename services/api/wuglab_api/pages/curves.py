"""SVG coordinates of training curves: a chart per language, with a line per model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from wuglab_api.operations.study_overview import TrainingCurve

CHART_WIDTH, CHART_HEIGHT = 280, 170

_LOG_LOSS_MARGIN = 0.05
_MAX_STEP_INTERVALS = 5
_MIN_LOSS_TICKS, _MAX_LOSS_TICKS = 3, 7

type Tick = tuple[float, str]
"""A coordinate and its label."""
type LogLossPoints = list[tuple[float, float]]
"""Pairs of a step and the base-10 logarithm of its loss."""


@dataclass(frozen=True, kw_only=True)
class Line:
    curve: TrainingCurve
    points: str
    """The `points` attribute of an SVG polyline."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    language: str
    lines: list[Line]
    step_ticks: list[Tick]
    loss_ticks: list[Tick]


def build_charts(curves: Iterable[TrainingCurve]) -> list[Chart]:
    """Return a chart for each language that has a curve with a positive, finite loss."""
    series_by_language: dict[str, list[tuple[TrainingCurve, LogLossPoints]]] = {}
    for curve in curves:
        if points := [(step, math.log10(loss)) for step, loss in curve.losses if 0 < loss < math.inf]:
            series_by_language.setdefault(curve.language, []).append((curve, points))
    return [_build_chart(language, series) for language, series in series_by_language.items()]


def _build_chart(language: str, series: list[tuple[TrainingCurve, LogLossPoints]]) -> Chart:
    max_step = int(max(1, *(points[-1][0] for _, points in series)))
    log_losses = [log_loss for _, points in series for _, log_loss in points]
    min_log_loss, max_log_loss = min(log_losses) - _LOG_LOSS_MARGIN, max(log_losses) + _LOG_LOSS_MARGIN

    def scale_step(step: float) -> float:
        return round(CHART_WIDTH * step / max_step, 1)

    def scale_log_loss(log_loss: float) -> float:
        return round(CHART_HEIGHT * (max_log_loss - log_loss) / (max_log_loss - min_log_loss), 1)

    def format_points(points: LogLossPoints) -> str:
        return " ".join(f"{scale_step(step)},{scale_log_loss(log_loss)}" for step, log_loss in points)

    tick_steps = range(0, max_step + 1, _choose_step_interval(max_step))
    tick_losses = _choose_tick_losses(min_log_loss, max_log_loss)
    return Chart(
        language=language,
        lines=[Line(curve=curve, points=format_points(points)) for curve, points in series],
        step_ticks=[(scale_step(step), f"{step:,}") for step in tick_steps],
        loss_ticks=[(scale_log_loss(math.log10(loss)), f"{loss:g}") for loss in tick_losses],
    )


def _choose_step_interval(max_step: int) -> int:
    """Return the smallest of 1, 2, 5, 10, 20, ... that covers `max_step` in `_MAX_STEP_INTERVALS` intervals."""
    intervals = (mantissa * 10**exponent for exponent in range(20) for mantissa in (1, 2, 5))
    return int(next(interval for interval in intervals if _MAX_STEP_INTERVALS * interval >= max_step))


def _choose_tick_losses(min_log_loss: float, max_log_loss: float) -> list[float]:
    """Return the losses between the two logarithms on the coarsest grid that has `_MIN_LOSS_TICKS` of them."""
    exponents = range(math.floor(min_log_loss), math.ceil(max_log_loss) + 1)
    for mantissas in ((10,), (10, 20, 50), range(10, 100, 10), range(10, 100, 2)):
        grid = [mantissa * 10.0 ** (exponent - 1) for exponent in exponents for mantissa in mantissas]
        losses = [loss for loss in grid if min_log_loss <= math.log10(loss) <= max_log_loss]
        if len(losses) >= _MIN_LOSS_TICKS:
            break
    return losses[:: math.ceil(len(losses) / _MAX_LOSS_TICKS)]
