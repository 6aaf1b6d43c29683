"""What a file leaves open is asked, and the answer is remembered."""

import json

import pytest
from workbook.lab_sheets import day, meanings, noticed, save_book

from wqdesk.cli import main
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.samples.matching import require_settled
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import Unreadable, read, read_text

OPEN = [
    ("03/04/2026\t40\n05/04/2026\t41", "date_order", "mdy", "date", [None, None], ["2026-03-04", "2026-05-04"]),
    ("2026-01-05\t1,250\n2026-01-06\t41", "decimal", "comma", "cod", [None, 41], [1.25, 41]),
    ("12月31日\t40\n1月2日\t41", "year", "2025", "date", [None, None], ["2025-12-31", "2026-01-02"]),
]


@pytest.mark.parametrize(("rows", "choice", "answer", "key", "before", "after"), OPEN)
def test_an_open_question_leaves_gaps_until_it_is_answered(rows, choice, answer, key, before, after):
    reading = read_text(f"Date\tCOD\n{rows}")
    (question,) = reading.samples.questions
    assert (question.option, meanings(reading)[key]) == (choice, before)
    with pytest.raises(UserError) as refusal:
        require_settled(reading.samples, reading.samples.results)
    assert f"--{choice.replace('_', '-')}" in refusal.value.notice.options
    others = [each for each in reading.samples.columns if each.name not in question.columns]
    require_settled(reading.samples, others, with_dates=False)

    settled = read_text(f"Date\tCOD\n{rows}", ReadOptions().answering(choice, answer))
    assert (settled.samples.questions, meanings(settled)[key]) == ((), after)


def test_a_month_column_settles_the_order():
    assert meanings(read_text("Date\tMonth\tCOD\n07-03-2026\tJul\t40"))["date"] == ["2026-07-03"]


def test_dates_that_excel_half_converted_are_asked_about(tmp_path):
    dates = [day(1, 5), day(1, 12), "13/01/2026", "27/01/2026", day(2, 3)]
    path = save_book(tmp_path / "lab.xlsx", [["Date", "COD"], *([date, 40] for date in dates)])
    assert [question.option for question in read([path]).samples.questions] == ["swapped_dates"]
    assert [date[5:] for date in meanings(read([path], ReadOptions(swapped_dates="yes")))["date"]] == [
        "01-05", "01-12", "01-13", "01-27", "02-03"
    ]  # fmt: skip


def weekly(tmp_path, title, *rows):
    return [save_book(tmp_path / "routine.xlsx", [[title], ["Date", "COD", "TP"], *rows])]


def test_next_weeks_file_opens_with_no_question(tmp_path):
    options = ReadOptions(date_order="dmy", units={"TP": "µg/L"})
    store = {read(weekly(tmp_path, "Week 14", ["03/04/2026", 40, 5]), options).signature: options.to_json()}
    paths = weekly(tmp_path, "Week 15", ["03/04/2026", 40, 5], ["10/04/2026", 41, 6])
    reading = read(paths, recall=lambda signature: ReadOptions.from_json(store[signature]))
    assert (reading.options, reading.remembered, reading.samples.questions) == (options, True, ())
    assert meanings(reading)["date"] == ["2026-04-03", "2026-04-10"]
    assert reading.samples.results[1].heading.unit == "µg/L"


def test_the_file_outweighs_what_is_remembered(tmp_path):
    paths = weekly(tmp_path, "Week 16", ["04/03/2026", "1,250", "0.5"], ["04/17/2026", 41, 6])
    reading = read(paths, recall=lambda _: ReadOptions(date_order="dmy", decimal="comma", year=2020))
    assert meanings(reading) == {"date": ["2026-04-03", "2026-04-17"], "cod": [1250, 41], "tp": [0.5, 6]}
    assert noticed(reading) == {("date_order_shown", "A3"), ("decimal_shown", "B3")}
    assert reading.options.year is None


def test_remembered_choices_that_no_longer_fit_are_dropped(tmp_path):
    reading = read(weekly(tmp_path, "Week 17", [day(5), 40, 5]), recall=lambda _: ReadOptions(sheet="March"))
    assert (len(reading.samples), reading.options) == (1, ReadOptions())


def test_a_failed_reading_carries_its_sheets_and_can_be_mended(tmp_path):
    path = save_book(tmp_path / "lab.xlsx", [[254, 280], [0.5, 0.25]])
    with pytest.raises(Unreadable, match="header row") as failure:
        read([path])
    assert failure.value.notice.options == "--header-row"
    assert failure.value.views[0].sheet.shown(2, 2) == "0.25"
    mended = read([path], ReadOptions(header_row=1))
    assert meanings(read([path], recall={mended.signature: mended.options}.get)) == {"254": [0.5], "280": [0.25]}


def test_corrections_on_the_command_line(tmp_path, capsys):
    path = save_book(tmp_path / "lab.xlsx", [["Date", "Tank", "TP (mg/L)"], ["03/04/2026", 2, "<50"], [None, 3, "ND"]])
    assert (
        main(["inspect", str(path), "--json", "--date-order", "dmy", "--role", "tank=site", "--unit", "tp=ug/l"]) == 0
    )
    date, tank, phosphorus = json.loads(capsys.readouterr().out)["columns"]
    assert (date["values"][0], tank["role"], tank["values"]) == ("2026-04-03", "site", ["2", "3"])
    assert (phosphorus["unit"], phosphorus["values"], phosphorus["qualifiers"]) == ("µg/L", [50, None], ["<", "<"])


@pytest.mark.parametrize("header", ["Crew", "Site"])
def test_a_user_can_say_that_no_column_is_the_site(header):
    lines = [f"2026-01-{n // 2 + 1:02}\t{('North', 'South')[n % 2]}\t{40 + n}" for n in range(20)]
    text = "\n".join([f"Date\t{header}\tCOD", *lines])
    assert "site" in meanings(read_text(text))
    assert "site" not in meanings(read_text(text, ReadOptions(no_site=True)))
