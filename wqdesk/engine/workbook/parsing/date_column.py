"""Each sample's date, from a column of dates or from year, month and day. What is open is asked, not guessed."""

import datetime as dt
import re

import numpy as np

from wqdesk.engine.core.arrays import Bools, Dates, Ints
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import MONTHS, sentences, tr, trc
from wqdesk.engine.samples.questions import AnswerOption, Question
from wqdesk.engine.samples.vocabulary import EAST_ASIAN
from wqdesk.engine.workbook.files.sheet import EMPTY, GAP
from wqdesk.engine.workbook.layout.table import RawColumn
from wqdesk.engine.workbook.options import DATE_ORDERS, ReadOptions
from wqdesk.engine.workbook.parsing.cell_notices import CellNotices
from wqdesk.engine.workbook.parsing.dates import (
    DAY,
    FIRST_YEAR,
    LAST_YEAR,
    MONTH,
    SECONDS,
    YEAR,
    Day,
    from_number,
    holds_numbered_months,
    monday_of,
    month_of,
    numbered_month,
    parse_date,
    season_of,
    split_stamp,
    to_dates,
)
from wqdesk.engine.workbook.parsing.swapped_dates import exchanged, is_plainly_right, seems_exchanged

_ORDERS = list(DATE_ORDERS)
_READ_AS = {
    "dmy": tr("It is read day first."),
    "mdy": tr("It is read month first."),
    "ymd": tr("It is read year first."),
}
_YEARS_OFFERED = 40
_CHUNK = 2000
_NO_DAY = Day(0, 0, 0)
_NOT_A_TIME = np.datetime64("NaT", "s")
_ONE_ORDER_SHARE = 0.9
"""With fewer dates valid in the order that the user gave, the column mixes two orders."""


class DateReader:
    def __init__(
        self,
        field: RawColumn,
        parts: dict[str, RawColumn],
        name: str,
        cell_notices: CellNotices,
        options: ReadOptions,
        progress: Progress,
    ) -> None:
        """`field` holds the dates, or else the finest of the parts. `name` is that of the column that results."""
        self.field = field
        self.name = name
        self.cell_notices = cell_notices
        self.options = options
        self.part_fields = list(parts.values())
        self.counted = next((part for part in ("week", "day_of_year") if field is parts.get(part)), "")
        self.questions: list[Question] = []
        count = len(field.codes)
        self.parts = np.zeros((count, 4), np.int64)
        for index, part in enumerate(("year", "month", "day")):
            if part in parts:
                self.parts[:, index] = _part(parts[part], part)
        if field is parts.get("quarter"):
            self.parts[:, MONTH] = np.maximum(3 * _part(field, "quarter") - 2, 0)
        if field is parts.get("season"):
            self.parts[:, MONTH] = field.each(season_of, int)
        self.readings = np.zeros((len(_ORDERS), count, 4), np.int32)
        """Each cell under each order; all zero where that gives no date."""
        self.stored = np.zeros(count, bool)
        if field in parts.values():
            self.readings[:] = self.parts * self.parts[:, 1:3].any(1, keepdims=True)
            self.readings[:, (self.parts[:, DAY] == 0) & ("day" in parts)] = 0
        else:
            self._read_cells(progress)

    def _read_cells(self, progress: Progress) -> None:
        field = self.field
        _, firsts, inverse = np.unique(field.groups, return_index=True, return_inverse=True)
        days: dict[object, int] = {}
        day_of, seconds = np.zeros((2, len(firsts)), np.int32)
        readings: list[tuple[int, ...]] = []
        days_only = bool(np.nan_to_num(field.values).max() <= 31)
        months_only = holds_numbered_months(field.values)
        for start in range(0, len(firsts), _CHUNK):
            progress.check()
            chunk = slice(start, start + _CHUNK)
            cells = map(field.pool.cells.__getitem__, field.codes[firsts[chunk]].tolist())
            numbers = field.values[firsts[chunk]].tolist()
            written, seconds[chunk] = zip(*map(_day_and_time, cells, numbers), strict=True)
            for day, number in dict(zip(written, numbers, strict=True)).items():
                if days.setdefault(day, len(days)) == len(readings):
                    readings.append(_readings(day, number, days_only, months_only))
            day_of[chunk] = list(map(days.__getitem__, written))
        found = np.array(readings, np.int32).reshape(-1, len(_ORDERS), 4)[day_of[inverse]].transpose(1, 0, 2)
        found[..., SECONDS] += seconds[inverse] * found[..., :SECONDS].any(2)
        self.readings = found
        self.stored = np.array([isinstance(day, dt.date) for day in days])[day_of[inverse]]

    def dates(self, periods: Ints, table_of: Ints) -> Dates:
        """Returns each sample's date. `periods` has the year and month that its sheet's name or title gives."""
        if self.counted:
            return self._from_new_year(np.where(self.parts[:, YEAR] > 0, self.parts[:, YEAR], periods[:, YEAR]))
        days = np.zeros_like(self.parts)
        asked = np.zeros(len(days), bool)
        for file in self.cell_notices.by_file():
            days[file], asked[file] = self._in_order(file, periods)
            self._unswap(days, asked, file)
        written = days.any(1)
        for index in (YEAR, MONTH):
            lacking = written & (days[:, index] == 0)
            days[lacking, index] = self.parts[lacking, index]
        lacking = written & (days[:, MONTH] == 0)
        days[lacking, MONTH] = periods[lacking, MONTH]
        monthless = written & (days[:, MONTH] == 0)
        asked |= self._add_years(days, written & ~monthless & (days[:, YEAR] == 0), periods, table_of)
        dates = to_dates(days)
        dates[asked] = _NOT_A_TIME
        blank = np.isin(self.field.kinds, (EMPTY, GAP))
        text = tr("That day has no month. Enter the full date in the workbook.")
        self.cell_notices.add("no_month", self.field, monthless, text, most=1)
        text = tr("That is not a date, so the sample has none. Correct it in the workbook.")
        self.cell_notices.add("not_a_date", self.field, np.isnat(dates) & ~asked & ~blank & ~monthless, text)
        if not blank.all():
            self.cell_notices.add("no_date", self.field, blank, tr("That sample has no date."), most=2)
        return dates

    def _in_order(self, file: Bools, periods: Ints) -> tuple[Ints, Bools]:
        """The file's dates, and those among them that hang on an open question."""
        readings = self.readings[:, file]
        if (readings == readings[0]).all():
            return readings[0], np.zeros(readings.shape[1], bool)
        valid = np.asarray(readings.any(2))
        orders = self._possible_orders(readings, valid, file, periods)
        told = _ORDERS.index(self.options.date_order) if self.options.date_order in _ORDERS else None
        if told is not None and ((readings != readings[told]).any(2) & valid).any():
            self.cell_notices.used_options.add("date_order")
        if told is not None and (told in orders or valid[told].sum() == valid.any(0).sum()):
            # Whether the year comes first is only ever a likelihood, so there the user's word stands.
            orders = [told] if len(orders) > 1 or _ORDERS.index("ymd") in (told, *orders) else orders
        # With several orders left, a cell is read only if all that fit it agree.
        days = readings[orders].max(0)
        differs = ((readings[orders] != days).any(2) & valid[orders]).any(0)
        if told is not None and len(orders) == 1 and told != orders[0]:
            overruled = _among(file, valid[told] & (readings[told] != days).any(1))
            text = sentences(_READ_AS[_ORDERS[orders[0]]], tr("The file's other dates can only be read that way."))
            self.cell_notices.add("date_order_shown", self.field, overruled, text, most=1)
        if differs.any():
            self._ask_order(int(_among(file, differs).argmax()), orders)
        if len(orders) == 1 and told == orders[0]:
            # Told how to read the doubtful dates, the user still means 13/01 by 13/01.
            mixed = ~valid[told] & (valid[:2].sum(0) == 1) & (valid[told].mean() < _ONE_ORDER_SHARE)
            days[mixed] = readings[:2].max(0)[mixed]
        return days * ~differs[:, None], differs

    def _possible_orders(self, readings: Ints, valid: Bools, file: Bools, periods: Ints) -> list[int]:
        day_first, month_first, year_first = range(3)
        only_day = (valid[0] & ~valid[1]).sum()
        only_month = (valid[1] & ~valid[0]).sum()
        orders = [day_first] if only_day > 9 * only_month else [month_first] if only_month > 9 * only_day else [0, 1]
        if valid[year_first].sum() >= valid[:2].any(0).sum():
            # 26.01.05 may have its year in front. The year is the part that changes least.
            years, days = (len(np.unique(readings[year_first, :, part])) for part in (YEAR, DAY))
            if re.search(f"[{EAST_ASIAN}]", self.field.name) or valid[year_first].sum() > valid[:2].any(0).sum():
                return [year_first]
            if years < days:
                orders.append(year_first)
        # A Month column, or a sheet named March, shows which part is the month.
        months = np.where(self.parts[:, MONTH] > 0, self.parts[:, MONTH], periods[:, MONTH])[file]
        known = (months > 0) & valid.any(0)
        fitting = [order for order in orders if (readings[order, known, MONTH] == months[known]).all()]
        differs = (readings[orders[0]] != readings[orders[-1]]).any(1)
        if len(orders) > 1 and len(fitting) == 1 and known.any() and differs.any():
            text = sentences(_READ_AS[_ORDERS[fitting[0]]], tr("That agrees with the month that the sheet names."))
            self.cell_notices.inform("date_order_shown", self.field, int(_among(file, differs).argmax()), text)
            return fitting
        return orders

    def _ask_order(self, sample: int, orders: list[int]) -> None:
        days = {
            _ORDERS[order]: _spoken(self.readings[order, sample])
            for order in orders
            if self.readings[order, sample].any()
        }
        self._ask(
            "date_order",
            sample,
            doubt=tr("Nothing in the file shows which number is the day."),
            options=" | ".join(f"--date-order {order} ({day})" for order, day in days.items()),
            question=tr('Which date is "{text}" in {cell}?', text=self.field.text(sample), cell=self._cell(sample)),
            answers=[AnswerOption(order, _order_answer(order, day)) for order, day in days.items()],
        )

    def _unswap(self, days: Ints, asked: Bools, file: Bools) -> None:
        dated = file & days[:, :SECONDS].all(1)
        told = self.options.swapped_dates
        # Text such as 2026-03-04 or 4 March says which part is the month, so Excel had nothing to exchange.
        is_explicit = ~self.stored & (self.readings == self.readings[0]).all((0, 2))
        swapped = exchanged(days, dated & ~is_explicit, self.stored)
        changed = (swapped != days).any(1)
        if not changed.any() or self.field in self.part_fields:
            return
        if told == "yes" and not is_plainly_right(days, swapped, dated):
            days[:] = swapped
            self.cell_notices.used_options.add("swapped_dates")
        elif seems_exchanged(days, swapped, dated, self.stored):
            self.cell_notices.used_options.add("swapped_dates")
            if not told:
                asked |= changed
                self._ask_about_swap(int(changed.argmax()), days, swapped)

    def _ask_about_swap(self, sample: int, days: Ints, swapped: Ints) -> None:
        kept = _spoken(days[sample])
        other = _spoken(swapped[sample])
        self._ask(
            "swapped_dates",
            sample,
            doubt=tr("The dates around it suggest that Excel swapped its day and month."),
            options=f"--swapped-dates yes ({other}) | --swapped-dates no ({kept})",
            question=tr(
                "Excel may have swapped the day and month in some dates. Which date is {cell}?", cell=self._cell(sample)
            ),
            answers=[AnswerOption("yes", other), AnswerOption("no", kept)],
        )

    def _from_new_year(self, years: Ints) -> Dates:
        """Returns each sample's day of the year, or the first day of its week."""
        counts = _part(self.field, self.counted)
        if self.counted == "week":
            weeks = zip(years.tolist(), counts.tolist(), strict=True)
            return to_dates(np.array([monday_of(year, week) or _NO_DAY for year, week in weeks]))
        dates = (years - 1970).astype("datetime64[Y]").astype("datetime64[s]") + (counts - 1).astype("timedelta64[D]")
        return np.where((years > 0) & (counts > 0), dates, _NOT_A_TIME)

    def _cell(self, sample: int) -> str:
        return self.field.address(sample) or self.name

    def _add_years(self, days: Ints, lacking: Bools, periods: Ints, table_of: Ints) -> Bools:
        """Returns the samples that are still without a year."""
        titled = lacking & (periods[:, YEAR] > 0)
        untitled = lacking & ~titled
        for table in np.unique(table_of[titled]):
            own = titled & (table_of == table)
            passed = _years_passed(days[own, MONTH])
            # A sheet for January 2026 may begin with the last days of December.
            named = passed[days[own, MONTH] == periods[own, MONTH]]
            days[own, YEAR] = periods[own, YEAR] + passed - (named[0] if len(named) else 0)
        if titled.any():
            sample = int(titled.argmax())
            text = tr(
                "It has no year, so {year} is taken from the sheet's name or title.", year=int(days[sample, YEAR])
            )
            self.cell_notices.inform("year_from_title", self.field, sample, text)
        if self.options.year and untitled.any():
            if _are_short_years(days[untitled], self.options.year):
                days[untitled, YEAR], days[untitled, DAY] = self.options.year // 100 * 100 + days[untitled, DAY], 0
            else:
                days[untitled, YEAR] = self.options.year + _years_passed(days[untitled, MONTH])
            self.cell_notices.used_options.add("year")
        elif untitled.any():
            sample = int(untitled.argmax())
            now = dt.date.today().year
            self._ask(
                "year",
                sample,
                doubt=tr("That date has no year. Please give the year of the first such date."),
                options="--year",
                question=tr('Which year is "{text}" in {cell}?', text=self.field.text(sample), cell=self._cell(sample)),
                answers=[AnswerOption(str(year), str(year)) for year in range(now, now - _YEARS_OFFERED, -1)],
            )
        return untitled & (not self.options.year)

    def _ask(
        self, option: str, sample: int, *, doubt: str, options: str, question: str, answers: list[AnswerOption]
    ) -> None:
        if all(asked.option != option for asked in self.questions):
            notice = self.cell_notices.about(option, self.field, sample, doubt, options=options)
            self.questions.append(Question(option, (self.name,), notice, question, tuple(answers)))


def _day_and_time(cell: object, number: float) -> tuple[object, int]:
    """Each day is then read once, however many times of day it has."""
    if isinstance(cell, dt.datetime):
        return cell.date(), cell.hour * 3600 + cell.minute * 60 + cell.second
    return (isinstance(cell, str) and split_stamp(cell)) or (cell or number, 0)


def _readings(cell: object, number: float, days_only: bool, months_only: bool) -> tuple[int, ...]:
    """A cell's Day under each order, end to end."""
    if isinstance(cell, dt.date):
        day = Day(cell.year, cell.month, cell.day) if FIRST_YEAR <= cell.year <= LAST_YEAR else _NO_DAY
    elif days_only and number.is_integer() and number > 0:
        day = Day(0, 0, int(number))
    elif counted := numbered_month(number) if months_only else from_number(number):
        day = counted
    else:
        found = parse_date(str(cell))
        return tuple(part for order in _ORDERS for part in found.get(order, _NO_DAY))
    return day * len(_ORDERS)


def _among(file: Bools, cells: Bools) -> Bools:
    whole = np.zeros(len(file), bool)
    whole[file] = cells
    return whole


def _part(field: RawColumn, part: str) -> Ints:
    return field.each(month_of if part == "month" else _number_in, int)


def _number_in(text: str) -> int:
    found = re.fullmatch(r"\D{0,3}(\d{1,4})\D?", text)
    return int(found[1]) if found else 0


def _are_short_years(days: Ints, year: int) -> bool:
    """Excel shows January 2024 as "Jan-24". The first such number is the year that was told, and it seldom changes."""
    month_changes, day_changes = np.count_nonzero(np.diff(days[:, [MONTH, DAY]], axis=0), axis=0)
    return bool(days[0, DAY] == year % 100 and month_changes > 2 * day_changes)


def _years_passed(months: Ints) -> Ints:
    """Counts on from December to January, and back in a sheet that has its newest rows on top."""
    steps = np.diff(months, prepend=months[:1])
    return np.cumsum((steps <= -10).astype(int) - (steps >= 10))


def _spoken(day: Ints) -> str:
    """Returns a day with its month by name, which cannot be read two ways."""
    month = MONTHS[day[MONTH] - 1]
    if day[YEAR]:
        return trc("date", "{month} {day}, {year}", day=int(day[DAY]), month=month, year=int(day[YEAR]))
    return trc("date", "{month} {day}", day=int(day[DAY]), month=month)


def _order_answer(order: str, day: str) -> str:
    """Returns the answer that chooses an order, shown by the day that it gives."""
    if order == "dmy":
        return tr("{date} (day first)", date=day)
    return tr("{date} (month first)", date=day) if order == "mdy" else tr("{date} (year first)", date=day)
