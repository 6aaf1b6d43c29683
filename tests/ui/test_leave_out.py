"""Leaving samples, periods and sites out of training."""

import datetime as dt

import pandas as pd
from driving import column_texts
from PySide6.QtWidgets import QApplication
from simulated import records, samples_of, saved

from wqdesk.engine.samples.exclusions import Exclusion, left_out_rows

BOD = "BOD5 (mg/L)"


def test_a_sample_stays_out_after_a_restart_and_a_sort_of_the_sheet(launch, tmp_path):
    table = records(days=40)
    table.loc[10, BOD] = 321.5
    book = saved(table, tmp_path / "lab.csv")
    app = launch(book)
    page = app.page("data")
    page.table.go_to(10)
    app.choose_in_menu(page.table, "Leave out")
    app.give_reason("Bottle cracked")
    assert column_texts(page.table.table, "Left out")[9:12] == ["", "Bottle cracked", ""]
    model = app.train("linear")
    assert 321.5 not in model.schema.history.results
    assert any("North 2025-01-04. Reason: Bottle cracked" in text for _, text in model.card.facts)
    app.window.close()

    saved(table.sort_values(["Site", "Date"]), book)
    app = launch()
    (row,) = app.workspace.left_out
    assert row != 10 and app.workspace.samples.results[-1].values[row] == 321.5
    page = app.page("data")
    page.table.go_to(row)
    app.choose_in_menu(page.table, "Put back")
    assert not app.workspace.left_out


def test_a_site_and_a_period_need_a_reason_and_can_be_undone(app, tmp_path):
    app.open(saved(records(days=40), tmp_path / "lab.csv"))
    page = app.page("data")
    app.click(page.leave_out_button)
    dialog = QApplication.activeModalWidget()
    app.give_reason("Everything")
    assert "nothing would be left" in dialog.problem.text()
    dialog.form.sites.tick_only(["North"])
    dialog.form.dates.show_period((dt.date(2025, 1, 3), dt.date(2025, 1, 4)))
    app.give_reason(" ")
    assert "reason" in dialog.problem.text() and not app.workspace.left_out
    app.give_reason("Flood")
    assert app.workspace.left_out == {7, 10}
    app.click(app.window.message_bar.first.offer)
    assert not app.workspace.left_out

    app.click(page.leave_out_button)
    QApplication.activeModalWidget().form.sites.tick_only(["South"])
    app.give_reason("Closed")
    app.click(page.left_out_button)
    listing = QApplication.activeModalWidget()
    assert column_texts(listing.table.table, "Samples") == ["40"]
    app.click(listing.put_back_button)
    assert not app.workspace.exclusions


def test_twins_and_undated_samples_are_told_apart_by_their_results():
    for names in (["Date", "Site"], []):
        table = records(days=5)[[*names, "COD (mg/L)", BOD]]
        twins = pd.concat([table, table[3:4].assign(**{"COD (mg/L)": 777})], ignore_index=True)
        twins.loc[15, BOD] = None
        stored = Exclusion.of_samples(samples_of(twins), [15], "Repeat").to_stored()
        exclusions = [Exclusion.from_stored(stored)]
        twins.loc[15, BOD] = 300
        assert left_out_rows(samples_of(twins[::-1]), exclusions).tolist() == [0]
        assert not len(left_out_rows(samples_of(table), exclusions))


def test_a_corrected_result_is_still_the_same_sample():
    table = records(days=5)
    exclusions = [Exclusion.of_samples(samples_of(table), [4], "Analyser fault")]
    table.loc[4, BOD] = 1
    assert left_out_rows(samples_of(table), exclusions).tolist() == [4]
