"""Sheets and files that overlap, and the fate of every cell. The workbooks are simulated."""

import random
from collections import Counter

import numpy as np
import pytest
from workbook.lab_sheets import day, meanings, noticed, save_book

from wqdesk.engine.workbook import fates
from wqdesk.engine.workbook.assembling import FEWEST_CONFLICTS
from wqdesk.engine.workbook.layout.table import RowKind
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import read

HEADER = ["Date", "Flow", "Effluent COD", "Effluent TSS", "Effluent BOD5"]


def rows(count=6, shift=0):
    return [[day(n + 1), 4.5 + n, 40 + n + shift, 10 + n + shift, 5 + n + shift] for n in range(count)]


def book(tmp_path, sheets, name="lab.xlsx", **more):
    return save_book(tmp_path / name, {title: [HEADER, *own] for title, own in sheets.items()}, **more)


def answered(reading, value):
    (question,) = reading.samples.questions
    return read(reading.paths, ReadOptions.from_json(reading.options.settling(question, value).to_json()))


def test_a_result_that_only_the_months_sheet_has_fills_its_blank(tmp_path):
    master = rows()
    master[4][3] = None
    reading = read([book(tmp_path, {"All data": master, "Jan 2026": rows()[3:]})])
    assert meanings(reading)["effluent ss"] == [10, 11, 12, 13, 14, 15] and not reading.samples.questions
    assert reading.samples.results[2].address(4) == "Jan 2026!D3"


def test_results_that_conflict_are_both_kept_and_the_rest_count_once(tmp_path):
    month = rows()[3:]
    month[0][3] = 80
    reading = read([book(tmp_path, {"All data": rows(), "Jan 2026": month})])
    found = meanings(reading)
    assert (found["date"][-1], found["effluent ss"][-1], found["effluent cod"][-1]) == ("2026-01-04", 80, None)
    assert len(reading.samples) == 7 and ("conflict", "D2") in noticed(reading)


def test_equal_rows_of_one_sheet_are_two_samples(tmp_path):
    assert len(read([book(tmp_path, {"Sheet1": [*rows(), rows()[2]], "Sheet2": rows()})]).samples) == 7


@pytest.mark.parametrize(
    "names", [("Outfall 001", "Outfall 002"), ("Outfall 1001", "Outfall 1002"), ("North", "South")]
)
def test_a_second_outfall_is_a_second_site_however_much_it_shares(tmp_path, names):
    other = [[*own[:4], own[4] + 1] for own in rows()]
    reading = read([book(tmp_path, dict(zip(names, (rows(), other), strict=True)))])
    assert meanings(reading)["site"] == [names[0]] * 6 + [names[1]] * 6 and not reading.samples.questions


@pytest.mark.parametrize("count", [FEWEST_CONFLICTS - 1, FEWEST_CONFLICTS])
def test_unnamed_sheets_that_keep_contradicting_each_other_are_asked_about(tmp_path, count):
    reading = read([book(tmp_path, {"001": rows(count), "002": rows(count, shift=9)})])
    assert len(reading.samples) == 2 * count
    if count < FEWEST_CONFLICTS:
        assert not reading.samples.questions
    else:
        assert set(meanings(answered(reading, "sites"))["site"]) == {"001", "002"}
        assert not answered(reading, "same").samples.questions


def test_a_backup_sheet_is_no_second_site_unless_the_user_says_so(tmp_path):
    reading = read([book(tmp_path, {"Bench": rows(), "Backup": rows(5)})])
    assert len(reading.samples) == 6 and reading.samples.questions[0].topic == "site"
    assert len(answered(reading, "sites").samples) == 11


@pytest.mark.parametrize("sheet", ["Sheet1", "Acme"])
@pytest.mark.parametrize("header", ["Effluent BOD5", "BOD5"])
def test_results_in_a_second_file_reach_their_samples(tmp_path, sheet, header):
    workbook = book(tmp_path, {"Bench": [[*own[:4], None if own[4] > 7 else own[4]] for own in rows()]})
    results = save_book(tmp_path / "b.xlsx", {sheet: [["Date", header], ["2026-01-05", 61], ["2026-01-04", 60]]})
    reading = read([workbook, results])
    if header == "BOD5":
        reading = answered(reading, "BOD5")
    assert meanings(reading)["effluent bod5"] == [5, 6, 7, 60, 61, None] and not reading.samples.questions


def test_a_second_file_may_know_the_samples_by_their_ids_alone(tmp_path):
    workbook = [["Sample ID", "Date", "Site", "COD"], *([f"L-{n}", day(1), "AB"[n], 40 + n] for n in range(2))]
    files = {"a.xlsx": workbook, "b.xlsx": [["Sample ID", "Zinc"], ["L-1", 0.4]]}
    assert meanings(read([save_book(tmp_path / name, own) for name, own in files.items()]))["zinc"] == [None, 0.4]


def test_a_hidden_sheet_of_results_is_asked_about(tmp_path):
    def hide(sheet):
        sheet.sheet_state = "hidden" if sheet.title == "Sheet2" else "visible"

    reading = read([book(tmp_path, {"Sheet1": rows()[:3], "Sheet2": rows()[3:]}, change=hide)])
    assert [len(answered(reading, use).samples) for use in ("add", "skip")] == [6, 3]
    assert not answered(reading, "skip").samples.questions


def random_workbook(seed):
    """Returns sheets, the fate of each of their cells, and each test's results. Some months are in two sheets."""
    draw = random.Random(seed)
    counts, results, sheets, typed = Counter(), Counter(), {}, {}
    for name in ["Jan 2026", "Feb 2026", "Sheet3", "Sheet4"][: draw.randint(1, 4)]:
        month = len(sheets) % 2 + 1
        order = draw.sample(range(1, 5), 4)
        lines = [["Monthly report"], ["Date", *(HEADER[n] for n in order), "Remarks"]]
        counts["labels"] += 7
        for number in sorted(draw.sample(range(1, 28), draw.randint(6, 20))):
            line = [day(number, month)]
            for test in order:
                usual = typed.get((line[0], test), [draw.randint(2, 999) / 4])[0]
                cell = draw.choices([usual, usual + 0.1, None, "n/a", "#REF!", "<2"], [14, 1, 4, 1, 1, 1])[0]
                line.append(cell)
                earlier = typed.setdefault((line[0], test), [usual])
                if cell in (None, "n/a", "#REF!"):
                    counts[{"n/a": fates.NOT_MEASURED, "#REF!": fates.ERROR}.get(cell)] += 1
                elif cell in earlier[1:]:
                    counts[fates.REPEATED] += 1
                else:
                    earlier.append(cell)
                    results[HEADER[test], str(line[0]), 2 if cell == "<2" else cell] += 1
            remark = draw.choice([None, None, "rain", "field blank taken"])
            lines.append([*line, remark])
            counts["labels"] += 1 + bool(remark)
        lines[-1] += [None, None, "x"]
        lines.append([day(28, month), f"lost on {name}"] if len(sheets) < 2 else [])
        lines.append(["Average", 1, 2, 3, 4])
        counts.update({fates.OUTSIDE: 1, RowKind.SUMMARY.reason: 5})
        counts.update({"labels": 1, fates.UNREAD: 1} if len(sheets) < 2 else {})
        sheets[name] = lines
    del counts[None]
    return sheets, counts, results


def results_of(samples):
    days = np.datetime_as_string(samples.dates, "D")
    cells = ((column, row) for column in samples.results for row in np.flatnonzero(column.has_value))
    return Counter((column.name, days[row], column.values[row]) for column, row in cells)


@pytest.mark.parametrize("seed", range(25))
def test_every_filled_cell_has_one_fate_whatever_the_order_of_the_sheets(tmp_path, seed):
    sheets, counts, results = random_workbook(seed)
    labels = counts.pop("labels")
    filled = sum(cell is not None for lines in sheets.values() for line in lines for cell in line)
    for order in (sheets, dict(reversed(sheets.items()))):
        reading = read([save_book(tmp_path / "lab.xlsx", order)])
        assert reading.fates == fates.CellFates(filled, results.total(), labels, dict(counts))
        assert filled == reading.fates.results + reading.fates.labels + sum(reading.fates.left_out.values())
        assert results_of(reading.samples) == results


@pytest.mark.parametrize("places", [("Influent", "Final effluent"), ("Effluent",)])
def test_a_contract_labs_export_reaches_the_columns_of_its_streams(tmp_path, places):
    header = ["Date", "Influent BOD5 (mg/L)", "Effluent BOD5 (mg/L)", "Effluent COD (mg/L)"]
    workbook = save_book(tmp_path / "lab.xlsx", [header, [day(1), 200, 9, 40], [day(2), None, None, 41]])
    export = [["Site", "Date", "Parameter", "Result", "Unit"]]
    export += [[place, day(2), "BOD5", 250 if place == "Influent" else 61, "mg/L"] for place in places]
    reading = read([workbook, save_book(tmp_path / "b.xlsx", export)])
    found = meanings(reading)
    assert (found["effluent bod5"], found["influent bod5"][1]) == ([9, 61], 250 if places[1:] else None)
    assert not reading.samples.questions and "site" not in found


@pytest.mark.parametrize("header", ["Effluent copper (ug/L)", "Effluent copper", "Copper (ug/L)", "Copper"])
def test_a_short_sheet_of_a_test_with_no_known_name_is_joined_or_asked_about(tmp_path, header):
    sheets = {"Data": [HEADER, *rows()], "Metals": [["Date", header], [day(2), 3.2], [day(5), 4.1]]}
    reading = read([save_book(tmp_path / "lab.xlsx", sheets)])
    samples = (reading if "Effluent" in header else answered(reading, "beside")).samples
    assert len(samples) == 6 and samples.results[-1].values[[1, 4]].tolist() == [3.2, 4.1]
