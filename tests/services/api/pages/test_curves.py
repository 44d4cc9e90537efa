import pytest

from wuglab_api.operations.study_overview import TrainingCurve
from wuglab_api.pages.curves import CHART_HEIGHT, build_charts


def make_curve(language, losses):
    return TrainingCurve(language=language, architecture="rnn", split=1, seed=1, losses=losses)


@pytest.mark.parametrize("losses", [(10, 1, 0.1), (2.0, 1.9, 1.805), (1e9, 1, 1e-9), (3, 3, 3)])
def test_curve_and_ticks_share_log_scale(losses):
    points = [*zip((100, 200, 400), losses, strict=True), (500, 0)]
    [chart] = build_charts([make_curve("a", points), make_curve("b", [])])
    xs, ys = zip(*(map(float, point.split(",")) for point in chart.lines[0].points.split()), strict=True)
    assert xs == tuple(x for x, label in chart.step_ticks if label in ("100", "200", "400"))
    assert ys[1] == pytest.approx((ys[0] + ys[2]) / 2, abs=0.2)
    assert 2 <= len(chart.loss_ticks) <= 7
    for tick_y, label in chart.loss_ticks:
        assert 0 <= tick_y <= CHART_HEIGHT
        assert [tick_y < y for y in ys] == [float(label) > loss for loss in losses]
