import datetime as dt

import pytest
from workbook.lab_sheets import save_book

from wqdesk.engine.samples.matching import ColumnQuestion, require_settled
from wqdesk.engine.workbook.reading import read, read_text

START = dt.date(2023, 12, 1)


def weekdays(count):
    return [day for day in (START + dt.timedelta(n) for n in range(2 * count)) if day.weekday() < 5][:count]


def read_days(days, filled=None):
    lines = [f"{day}\t{40 + n % 7 if filled is None or n < filled else ''}" for n, day in enumerate(days)]
    return read_text("\n".join(["Date\tCOD", *lines])).samples


@pytest.mark.parametrize("slip", [{"year": 2042}, {"year": 2014}, {"month": 3}, {"month": 12}])
@pytest.mark.parametrize("row", [0, 30, 59])
def test_a_date_stays_as_typed_however_badly_it_fits(row, slip):
    days = weekdays(60)
    days[row] = days[row].replace(**slip)
    assert read_days(days).dates.astype("datetime64[D]").tolist() == days


def test_dates_typed_ahead_and_a_year_without_samples_are_no_slips():
    assert not read_days([*weekdays(40), dt.date(2090, 1, 1)], filled=20).notices
    days = weekdays(60)
    assert not read_days([*days[:30], *(day + dt.timedelta(364) for day in days[30:])]).notices


@pytest.mark.parametrize(("renamed", "factor"), [("Chem. O2", 1), ("COD tank 1 (g/L)", 1000)])
def test_a_header_renamed_in_one_month_is_a_question(tmp_path, renamed, factor):
    days = weekdays(8)
    sheets = {
        name: [["Date", header, "BOD5"], *([day, day.day, 3 + day.day] for day in own)]
        for name, header, own in (("Sheet1", "COD", days[:4]), ("Sheet2", renamed, days[4:]))
    }
    save_book(tmp_path / "lab.xlsx", sheets)
    reading = read([tmp_path / "lab.xlsx"])
    with pytest.raises(ColumnQuestion, match="Sheet2"):
        require_settled(reading.samples, [reading.samples.column_named("COD")], with_dates=False)
    (question,) = reading.samples.questions
    same, other = (read(reading.paths, reading.options.settling(question, each.value)) for each in question.answers)
    assert same.samples.results[0].values.tolist() == [day.day * (factor if n > 3 else 1) for n, day in enumerate(days)]
    assert (len(same.samples.results), len(other.samples.results)) == (2, 3)
    assert not same.samples.questions and not other.samples.questions


@pytest.mark.parametrize("typed", [999, 9999, 99999999, 0])
def test_a_run_of_nines_is_a_result(typed):
    (column,) = read_text(f"COD\n4\n5\n6\n5\n{typed}").samples.results
    assert column.values[-1] == typed


@pytest.mark.parametrize("remark", ["field blank taken", "Field blank", "duplicate and QC run", "Average flow day"])
def test_a_remark_takes_no_row_out(remark):
    lines = [f"{day}\t{remark * (n == 4)}\t{40 + n}" for n, day in enumerate(weekdays(9))]
    assert len(read_text("\n".join(["Date\tRemarks\tCOD", *lines])).samples) == 9


@pytest.mark.parametrize("header", ["Site", "Sample type"])
def test_a_row_that_is_named_as_a_blank_is_no_sample(header):
    lines = [f"{day}\t{'Field blank' if n == 4 else 'Grab'}\t{40 + n}" for n, day in enumerate(weekdays(9))]
    assert len(read_text("\n".join([f"Date\t{header}\tCOD", *lines])).samples) == 8


@pytest.mark.parametrize("headers", [("DateTimeUTC", "DateTimeLocal"), ("Sample date (GMT)", "Timestamp")])
def test_local_time_comes_before_utc(headers):
    text = "\t".join([*headers, "COD"]) + "\n2026-06-01 02:00\t2026-05-31 18:00\t40"
    assert str(read_text(text).samples.dates[0]) == "2026-05-31T18:00:00"
