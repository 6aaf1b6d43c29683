import numpy as np
import pytest
from languages.clipping import clipped

from wqdesk.engine.report.axes import date_ticks
from wqdesk.engine.report.charts import Chart, Series, SeriesKind
from wqdesk.ui.plots.axes import DAY_SECONDS, Axis, DateAxis
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.plots.draw_queue import all_drawn
from wqdesk.ui.widgets.basic import STRETCH, combo, holder, row


def bars(*names):
    places = np.arange(len(names), dtype=float)
    return Chart("Effects", "", "mg/L", (Series("", SeriesKind.BARS, places, places - 1),), names)


def test_new_axes_are_laid_along_the_plot_as_soon_as_it_is_drawn(qtbot):
    view = ChartView()
    qtbot.addWidget(view)
    view.resize(440, 220)
    view.show()
    for chart in (bars("COD", "TP"), None, bars("Influent COD", "Flow", "SS"), bars("COD", "Flow", "SS")):
        qtbot.waitUntil(all_drawn)
        view.show_chart(chart)
        view.picture()
        if chart:
            area = view.plot.getViewBox().geometry()
            assert view.plot.getAxis("left").geometry().height() == area.height() > 100
            assert view.plot.getAxis("bottom").geometry().width() == area.width() > 200


@pytest.mark.parametrize(("low", "high"), [(1.5, 9.8), (0.01, 3.9), (5.2, 14.9), (-0.09, 0.09)])
def test_a_short_axis_has_at_least_two_numbers(qtbot, low, high):
    [(_, places)] = Axis("left").tickValues(low, high, 90)
    assert 2 <= len(places) <= 5


@pytest.mark.parametrize("days", [7, 22, 30, 90])
def test_a_narrow_plot_has_two_dates_clear_of_its_ends(qtbot, days):
    axis = DateAxis("bottom")
    for first in range(20_000, 20_031):
        low, high = first * DAY_SECONDS, (first + days) * DAY_SECONDS
        pixels = [150 * (each - low) / (high - low) for _, own in axis.tickValues(low, high, 150) for each in own]
        legible = [each for each in pixels if 20 < each < 130]
        assert max(legible) - min(legible) > 45


@pytest.mark.parametrize(("days", "first"), [(10, "Oct 6"), (45, "Oct 7"), (300, "Nov 2024"), (3000, "2026")])
def test_dates_are_evenly_spaced(days, first):
    ticks = date_ticks(20_001, 20_001 + days, 7)
    assert 3 <= len(ticks) <= 8 and np.ptp(np.diff(list(ticks))) <= 3
    assert first in ticks.values()


def test_a_list_is_wide_enough_for_its_chinese_or_korean_entries(qtbot):
    for text in ("로그와 최근 결과로 만든 모델", "五日生化需氧量的月平均值"):
        window = holder(row(combo({0: text}), STRETCH))
        qtbot.addWidget(window)
        window.show()
        assert not clipped(window)
