"""Reading a filled bench form. Only the typed cells are read, and the results are worked out afresh from them."""

import datetime as dt
import uuid
from dataclasses import replace
from pathlib import Path

from wqdesk.engine.bench.arithmetic import Worksheet
from wqdesk.engine.bench.batches import FilledBatch
from wqdesk.engine.bench.bod_methods import BOD_METHODS, MOST_OXYGEN, RULES, BodMethod
from wqdesk.engine.bench.dilutions import LARGEST_BOTTLE_ML, SMALLEST_BOTTLE_ML, Bench
from wqdesk.engine.bench.form_finding import METHOD_MARKS
from wqdesk.engine.bench.form_layout import (
    ANALYST_COLUMN,
    BOTTLE_ML_COLUMN,
    CONTROLS,
    DATE_COLUMN,
    FACTS_ROW,
    HEADER_ROW,
    RULE_COLUMNS,
    TYPED_COLUMNS,
    FormColumn,
    Kind,
    Readings,
    TypedGroup,
)
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import cell_address
from wqdesk.engine.workbook.files.loading import load
from wqdesk.engine.workbook.files.sheet import DATE, EMPTY, GAP, NUMBER, Pool, Sheet

MOST_ROWS = 2000
SMALLEST_AMOUNT = 0.001
LARGEST_AMOUNT = 1_000_000
FIRST_YEAR = 1990


def read_form(path: Path, bench: Bench, progress: Progress = SILENT) -> FilledBatch:
    """Returns the batch on a filled form, or raises a UserError that says what to correct.

    The rules printed on the form decide. `bench` gives those that a form of release 1.1 does not print.
    """
    # Taken first, so that a save in the meantime counts as a later one.
    saved = path.stat().st_mtime if path.exists() else 0.0
    sheets = load(path, None, Pool(), progress)
    forms = [(sheet, key) for sheet in sheets for mark, key in METHOD_MARKS.items() if mark in sheet.shown(1, 1)]
    if not forms:
        text = tr("{file} is not a bench form. Use a form that you saved from the Bottles page.", file=path.name)
        raise UserError("not_a_bench_form", text)
    if len(forms) > 1:
        text = tr("{file} holds several bench forms. Save each batch in a file of its own.", file=path.name)
        raise UserError("form_changed", text)
    sheet, key = forms[0]
    cells = _FormCells(sheet, path.name)
    groups = cells.groups()
    method = cells.rules(bench.method if bench.method_key == key else BOD_METHODS[key])
    bottle_ml = cells.required_number(BOTTLE_ML_COLUMN, SMALLEST_BOTTLE_ML, LARGEST_BOTTLE_ML)
    stated_seeded = cells.text(FACTS_ROW, FormColumn.KIND)
    is_seeded = stated_seeded == "1" if stated_seeded else bench.is_seeded and not bench.seed_ml
    outcomes = Worksheet(method, bottle_ml, is_seeded, groups).outcomes
    if not outcomes:
        text = tr("{file} has no final DO readings yet. Enter them, save the form, and open it again.", file=path.name)
        raise UserError("form_not_filled", text)
    return FilledBatch(
        key=uuid.uuid4().hex,
        day=cells.sample_date(),
        method=method,
        analyst=cells.text(FACTS_ROW, ANALYST_COLUMN),
        file_name=path.name,
        saved=saved,
        outcomes=tuple(outcomes),
        bottles=tuple(bottle for group in groups for bottle in group.bottles if None not in bottle[-2:]),
    )


class _FormCells:
    """A form's cells by row and column, both from 0."""

    def __init__(self, sheet: Sheet, file_name: str) -> None:
        self._sheet = sheet
        self._file_name = file_name
        self._rows = {int(row) - 1: place for place, row in enumerate(sheet.rows[: MOST_ROWS + 1])}
        self._columns = {int(column) - 1: place for place, column in enumerate(sheet.columns)}

    def groups(self) -> list[TypedGroup]:
        """Returns the controls and samples. Each runs from its name to the next name, so rows may be added."""
        headers = [self.text(HEADER_ROW, column) for column in range(FormColumn.STATE + 1)]
        is_whole = all(headers[:-1]) and not headers[-1] and self._kind(HEADER_ROW, FormColumn.START) != NUMBER
        if not is_whole or len(self._rows) > MOST_ROWS:
            raise self._changed()
        found: list[tuple[str, str, list[Readings]]] = []
        for row in (row for row in self._rows if row > HEADER_ROW):
            bottle = tuple(self._reading(row, column) for column in TYPED_COLUMNS)
            name = self.text(row, FormColumn.NAME)
            stated_kind = self.text(row, FormColumn.KIND)
            if stated_kind and not name and bottle[-1] is not None:
                raise self._at(row, FormColumn.NAME, tr("Enter the name of the sample."))
            if name or stated_kind or not found:
                found.append((stated_kind, name, []))
            found[-1][2].append(bottle)
        groups = [self._group(place, *each) for place, each in enumerate(found)]
        if tuple(group.kind for group in groups if group.kind in CONTROLS) != CONTROLS:
            raise self._changed()
        return groups

    def _group(self, place: int, stated_kind: str, name: str, bottles: list[Readings]) -> TypedGroup:
        kind = CONTROLS[place] if place < len(CONTROLS) else Kind.SAMPLE
        if stated_kind == Kind.DUPLICATE and kind is Kind.SAMPLE:
            kind = Kind.DUPLICATE
        # Release 1.1 stated no kinds, but gave no volume to a blank or a seed control.
        has_volume = any(bottle[TYPED_COLUMNS.index(FormColumn.VOLUME)] for bottle in bottles)
        is_misplaced = has_volume and kind in (Kind.BLANK, Kind.SEED_CONTROL)
        if stated_kind != kind and (stated_kind or is_misplaced):
            raise self._changed()
        return TypedGroup(kind, name, tuple(bottles))

    def rules(self, method: BodMethod) -> BodMethod:
        """Returns the method with each rule that has a label on the form."""
        stated = {
            name: self.required_number(column, RULES[name].least, RULES[name].most)
            for name, column in RULE_COLUMNS.items()
            if self.text(FACTS_ROW - 1, column)
        }
        return replace(method, **stated)  # type: ignore[arg-type]

    def sample_date(self) -> dt.date:
        if self._kind(FACTS_ROW, DATE_COLUMN) == DATE:
            value = self._sheet.pool.cells[self._sheet.codes[self._rows[FACTS_ROW], self._columns[DATE_COLUMN]]]
            if isinstance(value, dt.date) and FIRST_YEAR <= value.year <= dt.date.today().year + 1:
                return dt.date(value.year, value.month, value.day)
        raise self._at(FACTS_ROW, DATE_COLUMN, tr("Enter the sample date, such as 2026-03-02."))

    def required_number(self, column: FormColumn, least: float, most: float) -> float:
        value = self._number(FACTS_ROW, column)
        if value is None or not least <= value <= most:
            text = tr("Enter a number from {least} to {most}.", least=f"{least:g}", most=f"{most:g}")
            raise self._at(FACTS_ROW, column, text)
        return value

    def _reading(self, row: int, column: FormColumn) -> float | None:
        if self._kind(row, column) in (EMPTY, GAP):
            return None
        value = self._number(row, column)
        if column in (FormColumn.START, FormColumn.END):
            if value is None or not 0 <= value <= MOST_OXYGEN:
                raise self._at(row, column, tr("Enter the DO in mg/L, from 0 to {most}.", most=MOST_OXYGEN))
        elif value is None or not (value == 0 or SMALLEST_AMOUNT <= value <= LARGEST_AMOUNT):
            raise self._at(row, column, tr("Enter the amount as a number, without its unit."))
        return value

    def _number(self, row: int, column: int) -> float | None:
        """Returns a cell that is stored as a number. The form's formulas would pass over one that is text."""
        if self._kind(row, column) != NUMBER:
            return None
        place = self._rows[row], self._columns[column]
        return float(self._sheet.numbers[place]) if self._sheet.codes[place] == NUMBER else None

    def _kind(self, row: int, column: int) -> int:
        is_kept = row in self._rows and column in self._columns
        return int(self._sheet.kinds[self._rows[row], self._columns[column]]) if is_kept else EMPTY

    def text(self, row: int, column: int) -> str:
        return self._sheet.shown(row + 1, column + 1)

    def _at(self, row: int, column: int, remedy: str) -> UserError:
        cell = cell_address(row + 1, column + 1)
        text = tr("Check cell {cell} of {file}. {remedy}", cell=cell, file=self._file_name, remedy=remedy)
        return UserError("form_cell", text, cell=cell, source=self._file_name)

    def _changed(self) -> UserError:
        text = tr(
            "{file} cannot be read because its columns or control rows were moved or deleted. "
            "Copy the readings into a new form from the Bottles page.",
            file=self._file_name,
        )
        return UserError("form_changed", text)
