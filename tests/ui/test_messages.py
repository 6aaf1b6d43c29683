"""The list of messages under every page."""

from PySide6.QtWidgets import QPushButton
from simulated import records, saved


def with_slips(days, *rows):
    table = records(days=days, awaiting=3).astype({"TP (mg/L)": object, "NH4-N (mg/L)": object})
    for row, column in zip(rows, ("TP (mg/L)", "NH4-N (mg/L)"), strict=False):
        table.loc[row, column] = "4..2"
    return table


def listed_rows(bar):
    return [row for row in bar.findChildren(type(bar.first)) if row.isVisible()]


def test_like_messages_are_grouped_and_unfold(app, tmp_path):
    app.open(saved(with_slips(40, 10, 118), tmp_path / "lab.csv"))
    bar = app.window.message_bar
    app.click(bar.open_button)
    (group,) = listed_rows(bar)
    assert group.go.text() == "Go to D120", "the slip in the newest sample leads"
    app.click(next(each for each in group.findChildren(QPushButton) if each.text() == "1 more like it"))
    assert [row.subject.text() for row in listed_rows(bar)] == ["NH4-N, North", "TP, North"]


def test_a_dismissal_lasts_to_the_next_run_and_can_be_taken_back(launch, tmp_path):
    book = saved(with_slips(40, 10), tmp_path / "lab.csv")
    app = launch(book)
    app.train("linear")
    slip = next(notice for notice in app.workspace.messages.notices if notice.cell == "E12")
    bar = app.window.message_bar
    bar.toggle_list()
    app.settle()
    app.click(next(row for row in listed_rows(bar) if row.message.notice == slip).close_button)
    app.window.close()

    app = launch(book)
    assert slip not in app.workspace.messages.notices
    app.window.message_bar.toggle_list()
    app.click(app.window.message_bar.restore_button)
    assert slip in app.workspace.messages.notices


def test_old_news_stands_behind_todays_which_names_its_test(app, tmp_path):
    app.open(saved(with_slips(40, 10), tmp_path / "lab.csv"))
    app.train("linear")
    later = with_slips(40, 10)
    later.loc[120] = later.loc[117]
    later.loc[120, ["Date", "COD (mg/L)"]] = "2025-02-10", 9000
    app.open(saved(later, tmp_path / "lab.csv"))
    bar = app.window.message_bar
    assert (bar.first.kind.text(), bar.first.subject.text()) == ("Check", "COD, Inlet")
    app.click(bar.open_button)
    kinds = [row.kind.text() for row in listed_rows(bar)]
    assert next(row for row in listed_rows(bar) if row.message.notice.cell == "E12").kind.text() == "Earlier"
    assert kinds == sorted(kinds, key=lambda kind: kind == "Earlier")
