import numpy as np
import pytest
from driving import column_texts
from logbook.bench import BOD, TRAINED, awaiting, trained, upto
from PySide6.QtWidgets import QMessageBox, QRadioButton
from simulated import saved

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.logbook import desk as desk_module
from wqdesk.engine.logbook.shelf import version_id
from wqdesk.engine.prediction.limits import Limit
from wqdesk.ui import file_watcher


@pytest.fixture
def book(tmp_path):
    return saved(awaiting(upto(TRAINED + 6)), tmp_path / "lab.xlsx")


@pytest.fixture(autouse=True)
def quick_watcher(monkeypatch):
    monkeypatch.setattr(file_watcher, "POLL_SECONDS", 0.03)


def at_work(launch, book):
    desk = launch(book)
    desk.workspace.set_limits([Limit(120, "BOD5")])
    desk.workspace.keep(trained())
    desk.settle()
    return desk


def logged(desk):
    return len(desk.page("logbook").entries.table.table)


def test_a_model_survives_quitting_at_once(launch, book):
    desk = launch(book)
    desk.workspace.keep(trained())
    desk.workspace.set_limits([Limit(120, "BOD5")])
    desk.window.close()
    desk = launch()
    assert version_id(desk.workspace.model) == version_id(trained()) and desk.workspace.limits == (Limit(120, "BOD5"),)
    assert desk.window.page == "predict" and logged(desk) == 6


def test_a_layout_is_asked_about_once(launch, tmp_path):
    for name, cod in (("one", 40), ("two", 50)):
        (tmp_path / f"{name}.csv").write_text(f"Date,COD\n03/04/2026,{cod}\n05/04/2026,41\n")
    desk = launch(tmp_path / "one.csv")
    desk.click(desk.window.opener.preview.findChildren(QRadioButton)[0])
    desk.click(desk.window.opener.preview.use)
    dates = desk.workspace.samples.dates
    desk.window.close()
    desk = launch(tmp_path / "two.csv")
    assert desk.window.opener.preview is None and desk.workspace.reading.remembered
    assert (desk.workspace.samples.dates == dates).all() and not np.isnat(dates).any()


def test_dates_with_no_year_come_back_with_the_year_that_was_given(launch, tmp_path):
    (tmp_path / "lab.csv").write_text("Date,COD\n3 Mar,40\n4 Mar,41\n5 Mar,42\n")
    desk = launch(tmp_path / "lab.csv")
    desk.click(desk.window.opener.preview.findChildren(QRadioButton)[0])
    desk.click(desk.window.opener.preview.use)
    dates = desk.workspace.samples.dates
    desk.window.close()
    desk = launch()
    assert desk.window.opener.preview is None and (desk.workspace.samples.dates == dates).all()


def test_a_file_of_results_is_no_error_and_not_the_labs_workbook(launch, book, tmp_path):
    desk = at_work(launch, book)
    desk.open(saved(upto(TRAINED + 6)[["Sample ID", BOD]][TRAINED:], tmp_path / "results.csv"))
    assert desk.window.page == "track" and "missing_column" not in desk.codes()
    assert "6 results" in desk.page("track").result.summary
    desk.window.close()
    assert launch().workspace.reading.paths == (book,)


def test_a_half_written_save_is_waited_out(launch, book, qtbot, tmp_path):
    desk = at_work(launch, book)
    desk.workspace.leave_out([3])
    newer = saved(awaiting(upto(TRAINED + 9)), tmp_path / "newer.xlsx")
    book.write_bytes(newer.read_bytes()[:3000])
    qtbot.waitUntil(lambda: "not_refreshed" in desk.codes(), timeout=20_000)
    assert len(desk.workspace.samples) == TRAINED + 6
    book.unlink()
    newer.rename(book)
    qtbot.waitUntil(lambda: len(desk.workspace.samples) == TRAINED + 9, timeout=20_000)
    desk.settle()
    assert "not_refreshed" not in desk.codes() and desk.workspace.left_out == {3} and logged(desk) == 9


def test_the_example_never_mixes_with_the_labs_record(launch, book):
    desk = at_work(launch, book)
    desk.command("example")
    desk.train("linear")
    desk.workspace.set_limits([Limit(7)])
    desk.settle()
    assert set(column_texts(desk.page("logbook").entries.table.table, "File")) == {"example.xlsx"}
    for each in (launch(), desk):
        each.open(book)
        assert [*map(version_id, each.workspace.models)] == [version_id(trained())]
        assert each.workspace.limits == (Limit(120, "BOD5"),) and logged(each) == 6
        assert len(each.page("logbook").models.table) == 1


def test_a_model_of_the_example_does_not_follow_to_real_samples(desk, book):
    desk.command("example")
    desk.train("linear")
    desk.open(book)
    assert not desk.workspace.models and "practice_ended" in desk.codes()


def test_the_logbook_moves_and_a_backup_opens(launch, book, tmp_path, home):
    desk = at_work(launch, book)
    panel = desk.page("logbook")
    desk.will_choose(tmp_path / "backup.sqlite")
    desk.click(panel.back_up)
    desk.will_choose(tmp_path / "moved.sqlite")
    desk.click(panel.move_button)
    desk.open(saved(awaiting(upto(TRAINED + 9)), tmp_path / "later.xlsx"))
    desk.window.close()
    desk = launch()
    assert logged(desk) == 9 and not (home / "logbook.sqlite").exists()
    desk.window.close()

    (tmp_path / "moved.sqlite").unlink()
    desk = launch()
    assert desk.codes() == ["logbook_missing"] and not (tmp_path / "moved.sqlite").exists()
    desk.workspace.keeper.open(tmp_path / "backup.sqlite")
    desk.settle()
    assert logged(desk) == 6 and desk.workspace.models and "logbook_missing" not in desk.codes()


def test_a_logbook_opened_to_look_at_gets_nothing_added(launch, book, tmp_path):
    desk = at_work(launch, book)
    desk.workspace.keeper.back_up(backup := tmp_path / "backup.sqlite")
    desk.open(saved(awaiting(upto(TRAINED + 9)), tmp_path / "later.xlsx"))
    before = backup.read_bytes()
    desk.will_choose(backup)
    desk.click(desk.page("logbook").open)
    assert logged(desk) == 6 and backup.read_bytes() == before


@pytest.mark.parametrize("code", ["logbook_foreign", "logbook_unwritable"])
def test_the_program_works_without_its_logbook(launch, book, home, tmp_path, monkeypatch, code):
    obstacle = home if code == "logbook_unwritable" else home / "logbook.sqlite"
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.write_text("Someone's notes\n" * 40)
    desk = at_work(launch, book)
    assert code in desk.codes() and len(desk.page("predict").table.table) == 6
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.No)
    desk.window.quit()
    assert desk.window.isVisible()

    desk.workspace.keeper.open(tmp_path / "new.sqlite", create=True)
    desk.settle()
    assert logged(desk) == 6 and code not in desk.codes() and not desk.workspace.keeper.model_at_risk
    assert obstacle.read_text() == "Someone's notes\n" * 40


def test_what_a_failed_write_missed_is_kept_on_the_next(launch, book, monkeypatch):
    def full(*_):
        raise UserError("logbook_full", "The disk is full.")

    desk = launch(book)
    with monkeypatch.context() as patch:
        patch.setattr(desk_module, "save_desk", full)
        desk.workspace.keep(trained())
        desk.settle()
    assert "logbook_full" in desk.codes() and desk.workspace.keeper.model_at_risk
    desk.window.close()
    assert launch().workspace.models


def test_a_result_far_outside_is_raised_when_it_comes(launch, book, tmp_path):
    desk, full = at_work(launch, book), upto(TRAINED + 6)
    full.loc[TRAINED, BOD] *= 9
    desk.open(saved(full, tmp_path / "results.xlsx"))
    assert desk.codes()[0] == "pollution_event"
