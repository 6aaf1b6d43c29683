import numpy as np
import pytest
from driving import column_texts
from logbook.bench import BOD, TRAINED, awaiting, trained, upto
from PySide6.QtWidgets import QMessageBox, QRadioButton
from simulated import saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.logbook import saved_state
from wqdesk.engine.logbook.repository import version_id
from wqdesk.engine.samples.exclusions import Exclusion
from wqdesk.ui.state import file_watcher


@pytest.fixture
def book(tmp_path):
    return saved(awaiting(upto(TRAINED + 6)), tmp_path / "lab.xlsx")


@pytest.fixture(autouse=True)
def quick_watcher(monkeypatch):
    monkeypatch.setattr(file_watcher, "POLL_SECONDS", 0.03)


def at_work(launch, book):
    app = launch(book)
    app.workspace.set_limits([Limit(120, "BOD5")])
    app.workspace.add_model(trained())
    app.settle()
    return app


def logged(app):
    return len(app.page("logbook").entries.table.table)


def test_a_model_survives_quitting_at_once(launch, book):
    app = launch(book)
    app.workspace.add_model(trained())
    app.workspace.set_limits([Limit(120, "BOD5")])
    app.window.close()
    app = launch()
    assert version_id(app.workspace.model) == version_id(trained()) and app.workspace.limits == (Limit(120, "BOD5"),)
    assert app.window.page == "today" and logged(app) == 6


def test_a_layout_is_asked_about_once(launch, tmp_path):
    for name, cod in (("one", 40), ("two", 50)):
        (tmp_path / f"{name}.csv").write_text(f"Date,COD\n03/04/2026,{cod}\n05/04/2026,41\n")
    app = launch(tmp_path / "one.csv")
    app.click(app.window.opener.preview.findChildren(QRadioButton)[0])
    app.click(app.window.opener.preview.use)
    dates = app.workspace.samples.dates
    app.window.close()
    app = launch(tmp_path / "two.csv")
    assert app.window.opener.preview is None and app.workspace.reading.remembered
    assert (app.workspace.samples.dates == dates).all() and not np.isnat(dates).any()


def test_dates_with_no_year_come_back_with_the_year_that_was_given(launch, tmp_path):
    (tmp_path / "lab.csv").write_text("Date,COD\n3 Mar,40\n4 Mar,41\n5 Mar,42\n")
    app = launch(tmp_path / "lab.csv")
    app.click(app.window.opener.preview.findChildren(QRadioButton)[0])
    app.click(app.window.opener.preview.use)
    dates = app.workspace.samples.dates
    app.window.close()
    app = launch()
    assert app.window.opener.preview is None and (app.workspace.samples.dates == dates).all()


def test_a_file_of_results_is_no_error_and_not_the_labs_workbook(launch, book, tmp_path):
    app = at_work(launch, book)
    app.open(saved(upto(TRAINED + 6)[["Sample ID", BOD]][TRAINED:], tmp_path / "results.csv"))
    assert app.window.page == "track" and "missing_column" not in app.codes()
    assert "6 results" in app.page("track").result.summary
    app.window.close()
    assert launch().workspace.reading.paths == (book,)


def test_a_half_written_save_is_waited_out(launch, book, qtbot, tmp_path):
    app = at_work(launch, book)
    app.workspace.set_exclusions([Exclusion.of_samples(app.workspace.samples, [3], "Spilt")])
    newer = saved(awaiting(upto(TRAINED + 9)), tmp_path / "newer.xlsx")
    book.write_bytes(newer.read_bytes()[:3000])
    qtbot.waitUntil(lambda: "not_refreshed" in app.codes(), timeout=20_000)
    assert len(app.workspace.samples) == TRAINED + 6
    book.unlink()
    newer.rename(book)
    qtbot.waitUntil(lambda: len(app.workspace.samples) == TRAINED + 9, timeout=20_000)
    app.settle()
    assert "not_refreshed" not in app.codes() and app.workspace.left_out == {3} and logged(app) == 9


def test_the_example_never_mixes_with_the_labs_record(launch, book):
    app = at_work(launch, book)
    app.command("example")
    app.train("linear")
    app.workspace.set_limits([Limit(7)])
    app.settle()
    assert set(column_texts(app.page("logbook").entries.table.table, "File")) == {"example.xlsx"}
    for each in (launch(), app):
        each.open(book)
        assert [*map(version_id, each.workspace.models)] == [version_id(trained())]
        assert each.workspace.limits == (Limit(120, "BOD5"),) and logged(each) == 6
        assert len(each.page("logbook").models.table) == 1


def test_a_model_of_the_example_does_not_follow_to_real_samples(app, book):
    app.command("example")
    app.train("linear")
    app.open(book)
    assert not app.workspace.models and "practice_ended" in app.codes()


def test_the_logbook_moves_and_a_backup_opens(launch, book, tmp_path, home):
    app = at_work(launch, book)
    panel = app.page("logbook")
    app.will_choose(tmp_path / "backup.sqlite")
    app.click(panel.back_up)
    app.will_choose(tmp_path / "moved.sqlite")
    app.choose_in_menu(panel.file_menu, "Move it")
    app.open(saved(awaiting(upto(TRAINED + 9)), tmp_path / "later.xlsx"))
    app.window.close()
    app = launch()
    assert logged(app) == 9 and not (home / "logbook.sqlite").exists()
    app.window.close()

    (tmp_path / "moved.sqlite").unlink()
    app = launch()
    assert app.codes() == ["logbook_missing"] and not (tmp_path / "moved.sqlite").exists()
    app.workspace.logbook_sync.open(tmp_path / "backup.sqlite")
    app.settle()
    assert logged(app) == 6 and app.workspace.models and "logbook_missing" not in app.codes()


def test_a_logbook_opened_to_look_at_gets_nothing_added(launch, book, tmp_path):
    app = at_work(launch, book)
    app.workspace.logbook_sync.back_up(backup := tmp_path / "backup.sqlite")
    app.open(saved(awaiting(upto(TRAINED + 9)), tmp_path / "later.xlsx"))
    before = backup.read_bytes()
    app.will_choose(backup)
    app.choose_in_menu(app.page("logbook").file_menu, "Open another")
    assert logged(app) == 6 and backup.read_bytes() == before


@pytest.mark.parametrize("code", ["logbook_foreign", "logbook_unwritable"])
def test_the_program_works_without_its_logbook(launch, book, home, tmp_path, monkeypatch, code):
    obstacle = home if code == "logbook_unwritable" else home / "logbook.sqlite"
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.write_text("Someone's notes\n" * 40)
    app = at_work(launch, book)
    assert code in app.codes() and app.workspace.shown_assessed.assessment.estimates.unmeasured.sum() == 6
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.No)
    app.window.quit()
    assert app.window.isVisible()

    app.workspace.logbook_sync.open(tmp_path / "new.sqlite", create=True)
    app.settle()
    assert logged(app) == 6 and code not in app.codes() and not app.workspace.logbook_sync.model_at_risk
    assert obstacle.read_text() == "Someone's notes\n" * 40


def test_what_a_failed_write_missed_is_kept_on_the_next(launch, book, monkeypatch):
    def full(*_):
        raise UserError("logbook_full", "The disk is full.")

    app = launch(book)
    with monkeypatch.context() as patch:
        patch.setattr(saved_state, "save_state", full)
        app.workspace.add_model(trained())
        app.settle()
    assert "logbook_full" in app.codes() and app.workspace.logbook_sync.model_at_risk
    app.window.close()
    assert launch().workspace.models
