import numpy as np
from simulated import records, saved

from wqdesk.engine.report.charts import Chart, Series, SeriesKind
from wqdesk.ui.plots.chart_view import ChartView


def test_what_moved_the_estimate_is_labelled_for_each_sample_even_with_an_input_missing(app, tmp_path):
    table = records(days=40, awaiting=3)
    table.loc[len(table) - 1, "TP (mg/L)"] = np.nan
    app.open(saved(table, tmp_path / "lab.csv"))
    app.train()
    app.window.resize(1366, 768)
    page = app.page("predict")
    shown = set()
    for row in range(3):
        page.intervals.go_to(row)
        app.settle()
        app.window.grab()
        (view,) = (each for each in page.findChildren(ChartView) if each.chart and "COD" in each.chart.categories)
        low, high = sorted(view.plot.getAxis("left").range)
        assert low < 0 and high > len(view.chart.categories) - 1
        shown.update(view.chart.categories)
    assert {"TP", "TP (inferred)"} <= shown


def test_a_long_name_has_room_at_the_first_painting(app):
    names = "COD", "Site, season, recent results"
    view = ChartView()
    view.show_chart(Chart("", "", "", (Series("", SeriesKind.BARS, np.arange(2.0), np.ones(2)),), categories=names))
    view._bring_up_to_date()
    assert view.plot.getAxis("left").minimumWidth() > view.fontMetrics().horizontalAdvance(names[1])
