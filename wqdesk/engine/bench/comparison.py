"""Holding the forms' results against the workbook: which cell each belongs in, and whether that cell agrees."""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from wqdesk.engine.bench.arithmetic import Outcome
from wqdesk.engine.bench.batches import FilledBatch
from wqdesk.engine.bench.bottle_batch import in_milligrams, needs_bottles, sample_name
from wqdesk.engine.bench.form_layout import Kind
from wqdesk.engine.bench.qualifiers import Qualifier, qualifiers_of
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_number, tr
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT, SIGNS, Column
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.headings import split_unit
from wqdesk.engine.samples.samples import Mark, MarkKind, Samples
from wqdesk.engine.samples.sites import site_key

DIFFERENCE = "form_difference"
NOT_ENTERED = "form_not_entered"
FEWEST_DIGITS = 2
"""A lab may round 213 to 210, but not to 200."""
SHOWN_ROUNDING = 0.05
"""The form shows one decimal, which a technician may round again."""


@frozen(eq=False)
class FormResult:
    """One sample on a form, and its cell in the workbook. Values are in the unit of that cell's column."""

    batch: FilledBatch
    outcome: Outcome
    column: Column | None = None
    row: int = -1
    """Its place among the samples. The column is None if the workbook has no cell for it, or may have several."""

    @property
    def day(self) -> dt.date:
        return self.batch.day

    @property
    def has_result(self) -> bool:
        return self.outcome.result != ""

    @property
    def sign(self) -> int:
        return {"<": BELOW, ">": ABOVE}.get(str(self.outcome.result)[:1], EXACT)

    @property
    def value(self) -> float:
        """Returns the result as the form shows it, without its sign: to one decimal under 100 mg/L. NaN for none."""
        bod = _number(self.outcome)
        shown = (
            bod if self.sign or math.isnan(bod) else math.floor(bod * (scale := 10 if bod < 100 else 1) + 0.5) / scale
        )
        return shown / self._scale

    @property
    def text(self) -> str:
        """Returns the result as it would be typed, such as "12.5" or "<2"."""
        return SIGNS[self.sign] + format_number(self.value, 9) if self.has_result else ""

    @property
    def amount(self) -> str:
        """Returns the result with its unit."""
        return f"{self.text} {(self.column and self.column.heading.unit) or 'mg/L'}"

    @property
    def is_typed(self) -> bool:
        return self.column is not None and bool(
            self.column.qualifiers[self.row] or ~np.isnan(self.column.values[self.row])
        )

    @property
    def typed_text(self) -> str:
        if self.column is None or not self.is_typed:
            return ""
        value = float(self.column.values[self.row])
        return "ND" if math.isnan(value) else SIGNS[int(self.column.qualifiers[self.row])] + format_number(value, 9)

    @property
    def differs(self) -> bool:
        """Returns whether the workbook holds a result that rounding, or averaging with a duplicate, cannot explain."""
        if self.column is None or not self.has_result:
            return False
        typed = float(self.column.values[self.row]) * self._scale
        typed_sign = int(self.column.qualifiers[self.row])
        bod = _number(self.outcome)
        if math.isnan(typed):
            return typed_sign not in (EXACT, self.sign)
        if self.sign == BELOW:  # Labs type a non-detect as its limit, half of that, or zero.
            return typed_sign == ABOVE or (typed_sign == EXACT and typed > bod + _rounding(typed))
        if typed_sign == BELOW and self.sign == EXACT:  # The lab's own reporting limit.
            return bod > typed
        if typed_sign != self.sign:
            return True
        repeats = [_number(each) for each in self.batch.outcomes if self._is_duplicate(each)]
        accepted = [bod, *repeats, *((bod + each) / 2 for each in repeats)]
        return not any(abs(typed - each) <= _rounding(typed) for each in accepted)

    @property
    def qualifiers(self) -> tuple[Qualifier, ...]:
        return tuple(each for each in qualifiers_of([self.batch]) if self.outcome.name in each.samples)

    @property
    def _scale(self) -> float:
        return (in_milligrams(self.column.heading) if self.column else None) or 1.0

    def _is_duplicate(self, other: Outcome) -> bool:
        return other.kind is Kind.DUPLICATE and other.name == self.outcome.name and isinstance(other.result, float)


def form_results(batches: Sequence[FilledBatch], samples: Samples) -> list[FormResult]:
    """Returns each sample of each batch, with the cell of the workbook that has its date and its name."""
    columns = [(column, _test_names(column)) for column in samples.results if needs_bottles(column.heading)]
    order = np.argsort(samples.days, kind="stable")
    days = samples.days[order]
    results = []
    for batch in batches:
        day = day_number(batch.day)
        cells: dict[str, list[tuple[Column, int]]] = {}
        for row in order[days.searchsorted(day) : days.searchsorted(day, "right")].tolist():
            for column, tests in columns:
                for name in _names_of_cell(samples, row, tests):
                    cells.setdefault(name, []).append((column, row))
        taken: set[tuple[Column | None, int]] = set()
        for outcome in batch.samples:
            free = [cell for cell in cells.get(site_key(outcome.name), ()) if cell not in taken]
            result = _best_fit([FormResult(batch, outcome, *cell) for cell in free], samples)
            results.append(result or FormResult(batch, outcome))
            taken.add((results[-1].column, results[-1].row))
    return results


def qualified_results(batches: Sequence[FilledBatch], samples: Samples) -> list[FormResult]:
    """Returns the workbook's cells that have a qualifier."""
    suspect = [batch for batch in batches if qualifiers_of([batch])]
    return [result for result in form_results(suspect, samples) if result.column and result.qualifiers]


def mark_failed_qc(samples: Samples, batches: Sequence[FilledBatch]) -> Samples:
    """Returns the samples with `failed_qc` set on qualified results, and a query on each cell that a form contradicts.

    No value changes. An empty cell is queried too, so that a high result cannot wait unseen on its form.
    """
    results = [result for result in form_results(batches, samples) if result.column]
    failed: dict[Column | None, Bools] = {}
    for result in results:
        if result.qualifiers and result.is_typed:
            failed.setdefault(result.column, np.zeros(len(samples), bool))[result.row] = True
    # A cell that a person has left out is empty on purpose.
    answered = {(mark.column, row) for mark in samples.marks for row in mark.rows.tolist()}
    marks = [mark for result in results if (mark := _query_mark(result, answered))]
    if failed:
        columns = (replace(each, failed_qc=failed[each]) if each in failed else each for each in samples.columns)
        samples = replace(samples, columns=tuple(columns))
    return samples.with_marks(*marks)


def _query_mark(result: FormResult, answered: set[tuple[str, int]]) -> Mark | None:
    column = result.column
    if column is None or not result.has_result:
        return None
    if result.differs:
        code = DIFFERENCE
        text = tr(
            "{sample} for {day} is {typed} in the workbook, but {result} on the bench form. Check for a typing error.",
            sample=result.outcome.name,
            day=result.day,
            typed=result.typed_text,
            result=result.amount,
        )
    elif not (result.is_typed or column.is_unread[result.row] or (column.name, result.row) in answered):
        code = NOT_ENTERED
        text = tr(
            "{sample} for {day} is {result} on the bench form, but is not in the workbook yet.",
            sample=result.outcome.name,
            day=result.day,
            result=result.amount,
        )
    else:
        return None
    return Mark(MarkKind.QUERIED, code, column.name, np.array([result.row]), text, result.value, result.sign)


def paste_runs(results: Sequence[FormResult], samples: Samples) -> list[list[FormResult]]:
    """Returns a batch's results in the workbook's order, as runs of adjacent cells, so a paste covers no other cell."""
    places = {result: _place(result, samples) for result in results if result.has_result}
    down = _runs(sorted(places, key=lambda each: (places[each][0], places[each][2], places[each][1])), places, (1, 0))
    across = _runs(sorted(places, key=places.__getitem__), places, (0, 1))
    return min(across, down, key=len)


def paste_text(run: Sequence[FormResult]) -> str:
    """Returns a run of `paste_runs` as a spreadsheet pastes it."""
    is_down = len({int(each.column.cell_rows[each.row]) for each in run if each.column}) > 1
    return ("\n" if is_down else "\t").join(each.text for each in run)


def _place(result: FormResult, samples: Samples) -> tuple[str, float, float]:
    column = result.column
    if column is None or not column.cell_rows[result.row]:
        return "\uffff", math.nan, math.nan
    sheet = "" if column.sheets is None else column.sheets[result.row]
    source = f"{samples.source_of[result.row]:06} {sheet}"
    return source, float(column.cell_rows[result.row]), float(column.cell_columns[result.row])


def _runs(
    ordered: list[FormResult], places: dict[FormResult, tuple[str, float, float]], step: tuple[int, int]
) -> list[list[FormResult]]:
    runs: list[list[FormResult]] = []
    expected = None
    for result in ordered:
        sheet, row, column = places[result]
        if (sheet, row, column) != expected:
            runs.append([])
        runs[-1].append(result)
        expected = sheet, row + step[0], column + step[1]
    return runs


def _test_names(column: Column) -> set[str]:
    heading = column.heading
    # Release 1.1 wrote the header without its unit, and left the test out where a batch had only one.
    return {heading.label, heading.short_name, heading.name, split_unit(heading.name)[0], ""}


def _names_of_cell(samples: Samples, row: int, tests: set[str]) -> Iterator[str]:
    """Yields each name that a form may give a cell. One made before the row was typed has no sample ID."""
    sample_id, site = samples.ids[row], samples.sites[row]
    parts = {(sample_id, site), ("", site), (sample_id, ""), ("", "")}
    yield from {site_key(sample_name(*each, test)) for each in parts for test in tests}


def _best_fit(candidates: list[FormResult], samples: Samples) -> FormResult | None:
    """Returns the cell that a name stands for, unless it could be of more than one site or test."""
    for among in (candidates, [each for each in candidates if each.is_typed]):
        if len({(each.column, samples.site_codes[each.row]) for each in among}) == 1:
            return min(among, key=lambda each: (not each.is_typed, each.differs)) if among[1:] else among[0]
    return None


def _number(outcome: Outcome) -> float:
    return float(str(outcome.result).lstrip("<>") or "nan")


def _rounding(typed: float) -> float:
    """Returns how far rounding may have moved a typed number."""
    number = Decimal(f"{typed:.9g}").normalize()
    last_place = min(int(number.as_tuple().exponent), max(number.adjusted() + 1 - FEWEST_DIGITS, 0))
    return 0.5 * 10.0**last_place + SHOWN_ROUNDING + 1e-9
