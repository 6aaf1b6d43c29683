"""The month-end report as a PDF and in Excel, from the command line and from the window."""

import datetime as dt
import re

import numpy as np
import openpyxl
import pandas as pd
from driving import buttons_in, column_texts, front_dialog
from plants import BOD, PH, as_kept_on, outfall
from PySide6.QtWidgets import QLabel
from simulated import records, run_verb, saved

from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.permit_details import PermitDetails
from wqdesk.engine.compliance.permit_file import save_permit
from wqdesk.ui.app.application import application

MONTHLY = Limit(30, "Effluent BOD5", unit="mg/L", period=Period.CALENDAR_MONTH)
LOW_PH = Limit(6, "Effluent pH", is_maximum=False)


def rows_of(sheet):
    return [[value for value in row if value not in (None, "")] for row in sheet.values]


def text_of(sheet):
    return "\n".join(str(value) for row in rows_of(sheet) for value in row)


def pages_in(path):
    return len(re.findall(rb"/MediaBox", path.read_bytes()))


def test_the_command_writes_a_draft_with_its_reasons_above_the_signature(tmp_path, capsys):
    application()
    table = outfall()
    table[PH] = table[PH].clip(lower=7)
    save_permit(tmp_path / "permit.toml", [MONTHLY, LOW_PH], PermitDetails("=TX01", "001"))
    sheet = saved(as_kept_on("2025-08-04", table), tmp_path / "lab.csv")
    for name in ("july.xlsx", "july.pdf"):
        options = "--permit", tmp_path / "permit.toml", "--date", "2025-08-04", "--month", "2025-07"
        run_verb(capsys, "today", sheet, *options, "--out", tmp_path / name)
    assert pages_in(tmp_path / "july.pdf") == 2
    book = openpyxl.load_workbook(tmp_path / "july.xlsx")
    text = text_of(book["Discharge report"])
    places = [
        text.index(words) for words in ("July 2025 (Draft)", "=TX01", "\n001\n", "00310", "is pending", "Signature")
    ]
    assert places == sorted(places)
    lowest = next(cell for row in book["Discharge report"] if row[0].value == PH for cell in row if cell.value == 7)
    assert lowest.number_format == "0.0"
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


def test_a_networks_month_prints_on_two_pages(tmp_path, capsys):
    application()
    table = records(days=28, sites=[f"River {number}" for number in range(60)], awaiting=0)
    table = table[table["Date"].dt.month == 1]
    limit = float(table["BOD5 (mg/L)"].quantile(0.98).round())
    save_permit(tmp_path / "permit.toml", [Limit(limit, "BOD5")])
    for name in ("month.pdf", "month.xlsx"):
        options = "--permit", tmp_path / "permit.toml", "--month", "2025-01", "--out", tmp_path / name
        run_verb(capsys, "today", saved(table, tmp_path / "lab.csv"), *options)
    assert pages_in(tmp_path / "month.pdf") == 2
    book = openpyxl.load_workbook(tmp_path / "month.xlsx")
    failed = table[table["BOD5 (mg/L)"] > limit]
    line = next(row for row in rows_of(book["Discharge report"]) if row[:1] == ["BOD5"])
    assert line[3:] == ["60", str(failed["Site"].nunique()), str(len(failed))]
    assert set(failed["Site"]) <= set(text_of(book["Sites"]).split("\n"))
    assert book["Daily results"].max_row >= 1 + len(table)


def kept_until_today():
    """The plant, moved by whole weeks so that its last row is in this one. Returns it with last month's 15th."""
    table = outfall()
    today = pd.Timestamp(dt.date.today())
    table.index += pd.Timedelta(weeks=(today - table.index[-1]).days // 7 + 1)
    return table[:today], (today.replace(day=1) - pd.Timedelta(days=1)).replace(day=15)


def sign(app, page, name):
    app.click(page.sign_button)
    assert bool(front_dialog().name.text()) == front_dialog().accept_button.isEnabled()
    front_dialog().name.setText(name)
    app.click(front_dialog().accept_button)


def test_a_month_is_signed_kept_as_it_was_and_revised(launch, tmp_path):
    table, day = kept_until_today()
    path = saved(table.reset_index(), tmp_path / "lab.csv")
    app = launch(path)
    app.workspace.set_limits([MONTHLY, LOW_PH])
    page = app.page("month_end")
    assert page.month.currentData() == f"{day:%Y-%m}" and "ready to sign" in page.answer.text()
    signed = page.form
    sign(app, page, "First signer")
    assert "Signed off by First signer" in page.answer.text() and not page.sign_button.isEnabled()
    app.window.close()

    table.loc[day, PH] = 5.9
    app = launch(saved(table.reset_index(), path))
    page = app.page("month_end")
    assert page.form == signed and any("is now 5.9" in each.text() for each in page.checks.findChildren(QLabel))
    app.will_choose(tmp_path / "signed.xlsx")
    app.command("monthly report")
    book = openpyxl.load_workbook(tmp_path / "signed.xlsx")
    assert "No exceedances." in text_of(book["Discharge report"]) and "is now 5.9" in text_of(book["Audit trail"])

    app.click(buttons_in(page.checks)["Prepare a revised report"])
    assert "1 exceedance" in page.answer.text() and "5.9" in column_texts(page.table.table, "Result")
    sign(app, page, "Second signer")
    app.will_choose(tmp_path / "revised.xlsx")
    app.click(page.export_button)
    book = openpyxl.load_workbook(tmp_path / "revised.xlsx")
    assert "Second signer" in text_of(book["Discharge report"]) and "First signer" in text_of(book["Audit trail"])


def test_a_no_data_reason_takes_one_click_and_this_month_cannot_be_signed(launch, tmp_path):
    table, day = kept_until_today()
    table.loc[f"{day:%Y-%m}", PH] = np.nan
    app = launch(saved(table.drop(columns=BOD).reset_index(), tmp_path / "lab.csv"))
    app.workspace.set_limits([LOW_PH])
    page = app.page("month_end")
    app.click(buttons_in(page.checks)["Not sampled"])
    assert "Not sampled (E)" in column_texts(page.table.table, "Result")
    is_last_day = (dt.date.today() + dt.timedelta(days=1)).day == 1
    page.month.setCurrentIndex(0)
    app.settle()
    assert page.sign_button.isEnabled() == is_last_day
