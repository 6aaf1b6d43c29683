"""The lab's week on simulated records, through the real window."""

import openpyxl
import pytest
import time_machine
from driving import coloured_pixels, column_texts, front_dialog
from logbook.bench import BOD, COD, TP, awaiting, truth
from simulated import samples_of, saved

from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.logbook.repository import version_id
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.ui.state import file_watcher

TOC = "TOC (mg/L)"
SITES = ("Inlet A", "North", "South", "West")
# Up to Wednesday 23 April 2025, and then twenty samples up to Monday 28 April.
PAST, MONDAY = 113 * 4, 118 * 4


def text_of(sheet):
    return "\n".join(str(cell) for line in sheet.iter_rows(values_only=True) for cell in line if cell is not None)


def records_of(sheet):
    header, *lines = sheet.iter_rows(values_only=True)
    return [dict(zip(header, line, strict=True)) for line in lines]


def save_as_excel_does(table, path):
    saved(table, path.with_name("scratch.xlsx")).replace(path)


@pytest.fixture
def clock():
    with time_machine.travel("2025-03-01 09:00") as clock:
        yield clock


def test_the_week(clock, launch, tmp_path, monkeypatch, qtbot):
    monkeypatch.setattr(file_watcher, "POLL_SECONDS", 0.05)
    full, book = truth(180, sites=SITES), tmp_path / "lab.xlsx"
    full.loc[PAST:, COD] = full[COD].clip(90, 220)
    full.loc[PAST:, BOD] = (full[BOD] / truth(180, sites=SITES)[COD] * full[COD]).round(1)
    urgent = [PAST + 2, PAST + 9, PAST + 15]
    full.loc[urgent, BOD] = (full[BOD] / full[COD] * 480).round(1)
    full.loc[urgent, COD] = 480
    full.loc[urgent, ["NH4-N (mg/L)", TP]] = [[54, 6.0], [55, 6.1], [56, 5.9]]

    def saved_again(table):
        before = app.workspace.reading
        save_as_excel_does(table, book)
        qtbot.waitUntil(lambda: app.workspace.reading is not before, timeout=20_000)
        app.settle()

    def exported(name, act):
        app.will_choose(tmp_path / name)
        act()
        return openpyxl.load_workbook(tmp_path / name)

    # Once: train, set the limits, name the lab.
    clock.move_to("2025-04-23 09:00")
    app = launch(saved(full[:PAST], book))
    first = app.train("linear")
    app.type(app.page("predict").limit.edit, "170")
    app.workspace.set_limits([*app.workspace.limits, Limit(100, "BOD5", period=Period.CALENDAR_MONTH)])
    app.type(app.page("setup").columns.lab, "=Riverside lab")
    app.window.close()

    # Monday: start, and export. The workbook opens by itself.
    clock.move_to("2025-04-28 09:00")
    save_as_excel_does(awaiting(full[:MONDAY], PAST), book)
    app = launch()
    assert app.window.page == "sites", "a network starts on its sites"
    shown = app.page("predict").table.table
    assert "20 results are pending" in app.window.panel("predict").summary.text()
    assert set(column_texts(shown, "Sample ID")[:3]) == set(full["Sample ID"][urgent])
    daily = exported("daily.xlsx", lambda: app.command("daily report"))
    front, entries = text_of(daily["Daily report"]), records_of(daily["Entries"])
    assert "=Riverside lab" in front and "Reviewed by" in front and "Daily report for Monday, Apr 28, 2025" in front
    assert front.count("Likely above") == 3 and front.rindex("Likely above") < front.index("Likely below")
    assert "was trained on them" in text_of(daily["Sources"])
    assert not [cell for sheet in daily for line in sheet.iter_rows() for cell in line if cell.data_type == "f"]
    monday = {entry["Sample ID"]: entry[f"Estimated {BOD}"] for entry in entries}
    assert len(monday) == 20 and len(app.page("bottles").result.tables[0]) > 0

    # Month end: the last five days are still incubating.
    clock.move_to("2025-04-30 09:00")
    monthly = exported("monthly.xlsx", lambda: app.command("monthly report"))
    form = text_of(monthly["Discharge report"])
    assert "April 2025 (Draft)" in form and len(records_of(monthly["Entries"])) == 20
    april = full[:PAST].query("Site == 'North' and Date >= '2025-04-01'")
    assert f"{april[BOD].mean():.3g}" in form, "the average is of the results alone"

    # Saturday: the results are typed in and saved, with the window open.
    clock.move_to("2025-05-03 09:00")
    track = app.page("track")
    assert "20 results are pending" in track.result.summary
    saved_again(full[:MONDAY])
    assert "of 20 results fell inside" in track.result.summary
    names, _, _, estimates = (field.values for field in max(track.result.tables, key=len).fields[1:5])
    assert dict(zip(names, estimates, strict=True)) == pytest.approx(monday)
    assert all(coloured_pixels(chart.canvas) > 20 for chart in track.view.charts)

    # Weeks go by, the sewage changes, and the TP analyser sticks.
    clock.move_to("2025-06-29 09:00")
    full.loc[MONDAY:, BOD] = (full[BOD] * 1.3).round(1)
    full.loc[len(full) - 12 :, TP] = 3.21
    saved_again(awaiting(full, MONDAY))
    assert "stuck_analyser" in app.codes()
    saved_again(awaiting(full, len(full) - 12))
    assert "drift" in app.codes() and track.result.drifting

    # The model changes only when the user agrees.
    app.click(track.update_button)
    app.click(front_dialog().keep)
    assert version_id(app.workspace.model) == version_id(first)
    app.click(track.update_button)
    assert "held out from both" in front_dialog().view.summary.text()
    app.click(front_dialog().use)
    assert len(app.workspace.model.schema.history) == len(full) - 12 and "drift" not in app.codes()
    app.window.close()

    # The auditor points at a number in Monday's report. The workbook is long gone.
    book.unlink()
    app, entry = launch(), entries[7]
    panel = app.page("logbook")
    app.type(panel.search, str(entry["Entry"]))
    trace = "\n".join(text.text() for _, text in panel.entries.lines)
    for part in (entry["Sample ID"], str(book), f"in D{entry['Row']}", version_id(first), "at most 170"):
        assert part in trace
    app.click(panel.entries.recompute)
    assert panel.entries.verdict.text().startswith("The recomputed value matches")
    assert f"{entry[f'Estimated {BOD}']:.5g}" in panel.entries.verdict.text()

    # Old versions stay, and can come back.
    panel.tabs.setCurrentIndex(1)
    assert [state[:6] for state in column_texts(panel.models.table, "State")] == ["In use", "Used u"]
    panel.models.go_to(1)
    app.click(panel.use_version)
    assert [*map(version_id, app.workspace.models)] == [version_id(first)]


def test_models_of_two_targets_apply_in_one_go(clock, launch, tmp_path):
    full = truth(60)
    full[TOC] = (full[BOD] ** 0.5 * full[COD] ** 0.4).round(1)
    app = launch()
    for target in (BOD, TOC):
        app.workspace.add_model(train(samples_of(full[:170]), Recipe(target, (COD, TP), "linear")))
    app.window.close()

    full.loc[170:, [BOD, TOC]] = float("nan")
    app = launch()
    app.open(saved(full, tmp_path / "lab.xlsx"))
    app.will_choose(tmp_path / "daily.xlsx")
    app.command("daily report")
    report = openpyxl.load_workbook(tmp_path / "daily.xlsx")
    assert [len(records_of(report[f"Entries {name}"])) for name in ("BOD5", "TOC")] == [10, 10]
    track = app.page("track")
    track.chooser.target.setCurrentText(BOD)
    app.settle()
    assert "10 results are pending" in track.result.summary
