"""From a workbook to a flagged report, by clicks in the real window."""

import threading

import numpy as np
import openpyxl
import pytest
import shiboken6
from driving import coloured_pixels, column_texts
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QWizard
from simulated import records, saved

from wqdesk.engine.report.charts import Chart, Series, SeriesKind
from wqdesk.engine.training.train import train
from wqdesk.ui.app import theme
from wqdesk.ui.app.manual import Manual
from wqdesk.ui.pages.estimate import predict
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.wizard import training_page
from wqdesk.ui.wizard.choose_page import ChoosePage

BOD = "BOD5 (mg/L)"


@pytest.fixture
def book(tmp_path):
    table = records(days=60, awaiting=6)
    table.loc[176, ["COD (mg/L)", "NH4-N (mg/L)", "TP (mg/L)"]] = 520, 56.0, 6.1
    return saved(table, tmp_path / "lab.xlsx")


@pytest.mark.parametrize("method", ["auto", "bp", "boostforest", "rf"])
def test_open_train_predict_and_export(app, book, tmp_path, method):
    before = book.read_bytes()
    app.will_choose(book)
    app.click(app.window.panel("start").open)
    assert "180 samples from 3 sites" in app.page("data").summary.text()
    app.click(app.page("data").train)
    wizard = app.wizard_to("training", method)
    view = wizard.training.view
    assert view.headline.text().startswith("Use ") and "were off by" in view.headline.text()
    assert all(coloured_pixels(plot.canvas) > 20 for plot in (view.agreement, view.residuals))
    app.type(view.limit.edit, "150")
    assert view.alarms.text().startswith("Missed alarms")
    app.click(wizard.button(QWizard.WizardButton.FinishButton))

    assert app.window.page == "today"
    panel = app.page("predict")
    assert column_texts(panel.table.table, "Measured").count("") == 6
    assert (column_texts(panel.table.table, "Row")[0], column_texts(panel.table.table, "Verdict")[0]) == (
        "178",
        "Likely above",
    )
    assert coloured_pixels(panel.chart.canvas) > 20
    app.will_choose(tmp_path / "report")
    app.click(panel.export_button)
    rows = list(openpyxl.load_workbook(tmp_path / "report.xlsx")["Estimates"].values)
    assert (len(rows), rows[1][rows[0].index("Verdict")]) == (len(panel.table.table) + 1, "Likely above")
    assert book.read_bytes() == before


def test_a_long_table_of_estimates_arrives_from_a_worker_and_never_late(app, book, monkeypatch):
    monkeypatch.setattr(predict, "MOST_LISTED_AT_ONCE", 100)
    app.open(book)
    app.click(app.wizard_to("training").button(QWizard.WizardButton.FinishButton))
    panel = app.page("predict")
    for views, count in ((["all"], 180), (["awaiting", "all", "awaiting"], 6)):
        for view in views:
            panel.view.setCurrentIndex(panel.view.findData(view))
        app.settle()
        assert len(panel.table.table) == count


def test_the_example_leads_to_estimates_by_next_alone(app):
    app.click(app.window.panel("start").example)
    assert "Simulated" in app.page("data").summary.text()
    assert app.train().card.held_out.scores().r2 > 0.95
    assert "16 results are pending" in app.window.panel("predict").summary.text()


@pytest.fixture
def held_training(monkeypatch):
    """Training runs for real, but waits at each partial result until the test lets it go on."""
    go_on, threads = threading.Semaphore(0), []

    def held(samples, recipe, progress):
        show = progress.show

        def show_and_wait(partial):
            show(partial)
            while not go_on.acquire(timeout=0.005):
                progress.check()

        progress.show = show_and_wait
        threads.append(threading.current_thread())
        return train(samples, recipe, progress)

    monkeypatch.setattr(training_page, "train", held)
    return go_on, threads


def test_plots_grow_as_trees_arrive_and_stop_works(app, book, qtbot, held_training):
    go_on, threads = held_training
    app.open(book)
    wizard = app.wizard_to("method", "boostforest")
    wizard.next()
    view, seen = wizard.training.view, []
    for trees in (1, 2):
        qtbot.waitUntil(
            lambda: view.curve.chart is not None and len(view.curve.chart.series[0].x) > len(seen), timeout=60_000
        )
        assert view.curve.chart.series[0].x[-1] == trees
        seen.append(view.agreement.chart.series[0].y.tolist())
        if trees == 1:
            go_on.release()
    assert seen[0] != seen[1]
    assert threads[0] is not threading.main_thread()
    app.click(wizard.training.cancel)
    assert wizard.training.heading.text() == "Training was stopped"
    assert not wizard.button(QWizard.WizardButton.FinishButton).isEnabled()


def test_closing_in_the_middle_of_training_keeps_nothing_and_leaves_no_thread(app, book, held_training):
    app.open(book)
    app.wizard_to("method").next()
    app.window.close()
    assert app.workspace.jobs.idle
    assert app.workspace.model is None


def test_plots_wait_their_turn_and_only_the_newest_chart_is_drawn(app):
    views = [ChartView() for _ in range(3)]
    for view in views:
        view.show()
        for title in ("Old", "New"):
            view.show_chart(Chart(title, "", "", (Series("", SeriesKind.POINTS, np.arange(9.0), np.arange(9.0)),)))
    shiboken6.delete(views.pop(0))
    assert [view.title.text() for view in views] == ["", ""]
    app.settle()
    assert all(view.title.text() == "New" and coloured_pixels(view.canvas) > 20 for view in views)
    for view in views:
        shiboken6.delete(view)


def test_hovering_names_the_sample(app, book):
    app.open(book)
    plot = app.wizard_to("training").training.view.agreement
    plot.grab()
    series = plot.chart.series[0]
    point = int(series.x.argmax())
    position = plot.plot.getViewBox().mapViewToScene(QPointF(series.x[point], series.y[point]))
    row = int(np.flatnonzero(records(days=60)[BOD] == series.x[point])[-1]) + 2
    assert f"#{row}\n" in plot.name_at(position)
    assert plot.name_at(QPointF(-50, -50)) == ""


def test_advanced_settings_come_from_the_catalog_and_are_checked(app, book):
    app.open(book)
    wizard = app.wizard_to("method", "bp")
    page = wizard.method
    assert not page.settings.isVisible()
    page.advanced.toggle.click()
    app.type(page.settings.controls["hidden"], "lots")
    wizard.next()
    assert wizard.currentPage() is page
    assert "Hidden units" in page.problem.text()
    app.type(page.settings.controls["hidden"], "4,2")
    app.type(page.options.controls["confidence"], "0,8")
    model = app.train("bp")
    assert ([layer.shape[1] for layer in model.predictor.fitted.layers], model.confidence) == ([4, 2, 1], 0.8)


def test_a_leaking_column_starts_unticked_and_warns_when_ticked(app, tmp_path):
    table = records(days=40)
    app.open(saved(table.assign(Index=table[BOD] / table["COD (mg/L)"]), tmp_path / "lab.csv"))
    page = app.wizard_to("inputs").inputs
    item = page.list.topLevelItem(3)
    assert (item.checkState(0), item.text(3)) == (Qt.CheckState.Unchecked, "Gives it away")
    item.setCheckState(0, Qt.CheckState.Checked)
    assert "gives away the answer" in page.warning.text()
    app.train()
    assert "gives away the answer" in app.page("model").view.warnings.text()


@pytest.mark.parametrize(
    ("change", "message"), [(lambda t: t[:7], "Too few samples"), (lambda t: t.assign(**{BOD: 4}), "constant")]
)
def test_data_that_cannot_be_learned_from_gets_a_message_and_stays_open(app, tmp_path, change, message):
    app.open(saved(change(records(days=20)), tmp_path / "lab.xlsx"))
    wizard = app.wizard_to("training")
    assert message in wizard.target.problem.text() and message in wizard.training.problem.text()
    wizard.reject()
    assert app.workspace.samples is not None


@pytest.mark.parametrize("name", ["picture.xlsx", "broken.wqmodel"])
def test_a_bad_file_gets_a_message_and_the_open_work_stays(app, book, tmp_path, name):
    app.open(book)
    model = app.train()
    (tmp_path / name).write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0" * 9)
    app.open(tmp_path / name)
    assert name in app.window.message_bar.first.text.text()
    assert (app.workspace.model, len(app.workspace.samples)) == (model, 180)


def test_a_message_leads_to_its_cell(app, tmp_path):
    table = records(days=40).astype({"TP (mg/L)": object})
    table.loc[100, "TP (mg/L)"] = "4..2"
    app.open(saved(table, tmp_path / "lab.xlsx"))
    view = app.page("data").table
    view.sortByColumn(3, Qt.SortOrder.DescendingOrder)
    assert app.window.message_bar.first.go.text() == "Go to E102"
    app.click(app.window.message_bar.first.go)
    assert view.currentIndex().siblingAtColumn(0).data() == "102"
    assert view.table.fields[view.currentIndex().column()].name == "TP (mg/L)"


def test_files_open_by_dropping_and_from_the_recent_list(launch, book):
    app, dropped = launch(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(book)])
    mouse = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(QPoint(300, 300), Qt.DropAction.CopyAction, dropped, *mouse))
    app.settle()
    assert len(app.workspace.samples) == 180
    app.window.close()
    app = launch()
    app.click(
        next(
            each
            for each in app.page("start").findChildren(QPushButton)
            if each.text() == "lab.xlsx" and each.isVisible()
        )
    )
    assert (len(app.workspace.samples), app.window.page) == (180, "setup")


def test_a_saved_model_gives_the_same_numbers_in_the_next_run(launch, book, tmp_path, monkeypatch):
    app = launch(book)
    app.train()
    first = app.workspace.shown_assessed.assessment.estimates.upper.tolist()
    app.will_choose(tmp_path / "m.wqmodel")
    app.command("save model")
    monkeypatch.setenv("WQDESK_HOME", str(tmp_path / "another computer"))
    assert launch(tmp_path / "m.wqmodel", book).workspace.shown_assessed.assessment.estimates.upper.tolist() == first


def test_a_typed_sample_gets_the_estimate_that_its_row_would(app, book):
    app.open(book)
    app.train()
    panel = app.page("predict")
    app.type(panel.limit.edit, "150")
    in_sheet = column_texts(panel.table.table, "Estimated")[0]
    panel.source.setCurrentIndex(1)
    form = panel.form
    form.date.setDate(app.workspace.samples.dates[176].astype("datetime64[D]").item())
    form.site.setCurrentText("South")
    for box, text in zip(form.boxes, ("520", "56", "6,1"), strict=True):
        app.type(box, text)
    assert f"Estimated BOD5: {in_sheet} mg/L" in panel.summary.text()
    assert "Likely above" in panel.summary.text()
    QTest.keyClicks(form.boxes[0], "x")
    assert panel.shown is None
    app.click(form.go)
    assert panel.summary.text().startswith('COD (mg/L): "520x"')


def test_a_missing_column_is_named_and_can_be_done_without(app, book, tmp_path):
    app.open(book)
    app.train()
    app.open(saved(records(days=62)[-3:].drop(columns=["TP (mg/L)", BOD]), tmp_path / "today.xlsx"))
    assert "needs TP (mg/L)" in app.window.message_bar.first.text.text()
    app.click(app.window.message_bar.first.offer)
    assert column_texts(app.window.panel("predict").table.table, "Note")[0].startswith("Estimated without TP")


def test_cells_paste_in_from_excel_and_copy_out_as_text(app):
    QApplication.clipboard().setText("Site\tCOD\tBOD5\n=1+1\t20\t<2\nNorth\t30.5\t9\n")
    app.command("paste")
    view = app.page("data").table
    view.copy(whole=True)
    assert QApplication.clipboard().text() == "Row\tSite\tCOD\tBOD5\n2\t'=1+1\t20\t<2\n3\tNorth\t30.5\t9\n"
    view.go_to(1, 2)
    view.copy()
    assert QApplication.clipboard().text() == "30.5\n"


def test_markup_in_a_header_is_shown_as_typed(app, tmp_path):
    name = "<b>Load</b> & more"
    app.open(saved(records(days=20).rename(columns={BOD: name}), tmp_path / "lab.csv"))
    app.train()
    plot = app.page("model").view.agreement
    assert plot.plot.getAxis("bottom").label.toPlainText().startswith("Measured <b>")
    showing = [each for each in app.window.findChildren(QLabel) if name in each.text()]
    assert showing
    assert all(each.textFormat() is Qt.TextFormat.PlainText for each in showing)


def test_a_plot_is_copied_and_saved_as_a_picture_in_either_theme(app, book, tmp_path):
    app.open(book)
    app.train()
    plot = app.page("predict").chart
    for choice, look in (("dark", theme.DARK), ("light", theme.LIGHT)):
        app.window.set_theme(choice)
        app.settle()
        app.will_choose(tmp_path / f"{choice}.png")
        plot.save_picture()
        plot.copy_picture()
        picture = QImage(tmp_path / f"{choice}.png")
        assert picture.size() == QApplication.clipboard().image().size() == plot.size() * 2
        assert picture.pixelColor(20, picture.height() - 20).name().upper() == look.surface


def test_an_unexpected_error_is_plain_and_logged_and_leaves_the_work_open(app, book, caplog):
    app.open(book)
    app.workspace.jobs.start("fault", "Working", lambda progress: 1 / 0, print)
    app.settle()
    assert "Your work is still open" in app.window.message_bar.first.text.text()
    assert "ZeroDivisionError" in caplog.text
    assert len(app.workspace.samples) == 180
    caplog.clear()


def test_a_late_result_never_replaces_a_newer_one(app):
    release, results = threading.Event(), []
    app.workspace.jobs.start("same", "Slow", lambda progress: release.wait() and "old", results.append)
    app.workspace.jobs.start(
        "same", "Quick", lambda progress: "new", lambda result: (results.append(result), release.set())
    )
    app.settle()
    assert results == ["new"]


def test_f1_opens_the_manual(app):
    app.command("manual")
    assert app.window.findChild(Manual).browser.toPlainText().startswith("Technician's guide")


def test_another_pages_progress_does_not_make_the_wizard_paint_itself_again(app, book):
    app.open(book)
    wizard = app.wizard_to("method")
    changes = []
    wizard.findChild(ChoosePage).completeChanged.connect(lambda: changes.append(True))
    assert app.wizard_to("training").training.model and not changes
