"""The bench form in Excel: a row for each bottle, with formulas that work out BOD from typed oxygen readings."""

import math
from pathlib import Path
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from wqdesk.engine.bench.arithmetic import State, Worksheet
from wqdesk.engine.bench.bod_methods import MOST_OXYGEN, RULES
from wqdesk.engine.bench.bottle_batch import Batch
from wqdesk.engine.bench.form_layout import (
    ANALYST_COLUMN,
    BOTTLE_ML_COLUMN,
    DATE_COLUMN,
    FACTS_ROW,
    HEADER_ROW,
    RULE_COLUMNS,
    TYPED_COLUMNS,
    FormColumn,
    Kind,
    TypedGroup,
)
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.document import Paper
from wqdesk.engine.report.excel.cells import (
    EXCEL_EPOCH,
    HEADING_COLOUR,
    LINE_POINTS,
    TONE_STYLES,
    Cells,
    line_count,
    put_text,
)
from wqdesk.engine.report.excel.tables import HEADER
from wqdesk.engine.report.excel.workbook import add_sheet, new_workbook
from wqdesk.engine.report.views.bottles import (
    TITLE,
    BottleGroup,
    BottleLine,
    batch_notices,
    form_groups,
    omissions_text,
    rules_text,
)

COLUMNS = {
    FormColumn.NAME: (tr("Sample"), 18),
    FormColumn.EXPECTED: (tr("Expected (mg/L)"), 16),
    FormColumn.PREDILUTION: (tr("Predilution, 1 in"), 12),
    FormColumn.VOLUME: (tr("Volume (mL)"), 9),
    FormColumn.SEED: (tr("Seed (mL)"), 7),
    FormColumn.BOTTLE_NUMBER: (tr("Bottle no."), 8),
    FormColumn.START: (tr("Initial DO (mg/L)"), 10),
    FormColumn.END: (tr("Final DO (mg/L)"), 10),
    FormColumn.USED: (tr("Depletion (mg/L)"), 10),
    FormColumn.CORRECTION: (tr("Correction (mg/L)"), 11),
    FormColumn.BOD: (tr("Bottle BOD (mg/L)"), 10),
    FormColumn.CHECK: (tr("Bottle check"), 24),
    FormColumn.RESULT: (tr("Result (mg/L)"), 10),
    FormColumn.REMARK: (tr("Remark"), 34),
    FormColumn.NOTE: (tr("Note"), 18),
}
ROW_POINTS = 18
TO_TYPE_IN: dict[str, Any] = {"bg_color": "#FFFDF0", "font_color": "#0B3C9D"}
BOXED: dict[str, Any] = {"border": 1, "border_color": "#B8BDC6"}
DATE_FORMAT = "yyyy-mm-dd"
# As HJ 505 asks: one decimal under 100, whole numbers to 1,000, and scientific notation above.
HJ_505_FORMAT = "[<100]0.0;[<=1000]0;0.00E+00"
PLAIN_FORMAT = "[<100]0.0;0"
UNDILUTED = (Kind.BLANK, Kind.SEED_CONTROL)


def write_bench_form(
    path: Path, batch: Batch, paper: Paper = Paper.A4, progress: Progress = SILENT, stamp: str = ""
) -> None:
    """Writes the batch as a workbook that works out each bottle's validity and BOD from typed DO readings."""
    groups = form_groups(batch)
    with new_workbook(path) as workbook:
        writer = _FormWriter(workbook, add_sheet(workbook, TITLE, paper, stamp), batch, groups)
        writer.write_head()
        first_row = HEADER_ROW + 1
        for done, group in enumerate(groups):
            progress.step(done / len(groups), tr("Writing the report"))
            writer.write_group(group, first_row)
            first_row += len(group.lines)
        writer.write_foot(last_row=first_row - 1)


def _to_type_in(kind: Kind, line: BottleLine) -> dict[FormColumn, float | None]:
    """Returns a bottle's cells to type in, each with what was planned for it."""
    planned = dict.fromkeys((FormColumn.BOTTLE_NUMBER, FormColumn.START, FormColumn.END), math.nan)
    if kind is not Kind.BLANK:
        planned[FormColumn.SEED] = line.seed_ml
    if kind not in UNDILUTED:
        planned[FormColumn.VOLUME] = line.volume_ml
        planned[FormColumn.PREDILUTION] = line.predilution if line.predilution > 1 else math.nan
    return {column: None if math.isnan(value) else value for column, value in planned.items()}


def _as_planned(group: BottleGroup) -> TypedGroup:
    bottles = (tuple(map(_to_type_in(group.kind, line).get, TYPED_COLUMNS)) for line in group.lines)
    return TypedGroup(group.kind, group.name, tuple(bottles))


class _FormWriter:
    """Rows are written from the top, as the workbook's constant-memory mode requires."""

    def __init__(self, workbook: Any, sheet: Any, batch: Batch, groups: list[BottleGroup]) -> None:
        self._workbook = workbook
        self._sheet = sheet
        self._cells = Cells(workbook)
        self._batch = batch
        bench = batch.bench
        planned = [_as_planned(group) for group in groups]
        self._formulas = Worksheet(bench.method, bench.bottle_ml, bench.is_seeded, planned).formulas

    def write_head(self) -> None:
        sheet = self._sheet
        sheet.set_landscape()
        sheet.hide_gridlines(2)
        sheet.freeze_panes(HEADER_ROW + 1, 1)
        sheet.repeat_rows(HEADER_ROW)
        for column, (_, width) in COLUMNS.items():
            sheet.set_column(column, column, width)
        sheet.set_column(FormColumn.STATE, max(FormColumn), options={"hidden": True})
        title = tr("BOD bench form: {method}", method=self._batch.bench.method.title)
        sheet.set_row(0, 24)
        put_text(sheet, 0, 0, title, self._cells.style(font_size=16, bold=True, font_color=HEADING_COLOUR))
        self._write_facts()
        advice = tr("Fill in the shaded cells, and correct any volume that you changed. Then open the form in wqdesk.")
        warnings = (notice.text for notice in batch_notices(self._batch))
        self._write_paragraph(FACTS_ROW + 1, sentences(omissions_text(self._batch), advice, *warnings))
        sheet.set_row(HEADER_ROW, 2 * LINE_POINTS + 2)
        for column, (name, _) in COLUMNS.items():
            put_text(sheet, HEADER_ROW, column, name, self._cells.style(**HEADER, align="center"))

    def _write_facts(self) -> None:
        sheet = self._sheet
        batch = self._batch
        labels: dict[FormColumn, str] = {
            DATE_COLUMN: tr("Sample date"),
            FormColumn.EXPECTED: tr("Read on"),
            ANALYST_COLUMN: tr("Analyst"),
            BOTTLE_ML_COLUMN: tr("Bottle (mL)"),
        }
        labels |= {column: RULES[name].title for name, column in RULE_COLUMNS.items()}
        labels[RULE_COLUMNS["duplicate_percent"]] = tr("Duplicate limit (% RPD; 0 = as in the method)")
        sheet.set_row(FACTS_ROW - 1, 3 * LINE_POINTS + 4)
        for column, label in labels.items():
            style = self._cells.style(text_wrap=True, valign="bottom", font_size=9)
            put_text(sheet, FACTS_ROW - 1, column, label, style)
        typed: dict[str, Any] = TO_TYPE_IN | BOXED | {"align": "left"}
        sheet.write_datetime(FACTS_ROW, DATE_COLUMN, batch.day, self._cells.style(num_format=DATE_FORMAT, **typed))
        sheet.write_formula(
            FACTS_ROW,
            FormColumn.EXPECTED,
            f"={xl_rowcol_to_cell(FACTS_ROW, DATE_COLUMN)}+{(batch.read_out_days[0] - batch.day).days}",
            self._cells.style(num_format=DATE_FORMAT, bold=True, align="left", **BOXED),
            (batch.read_out_days[0] - EXCEL_EPOCH.item().date()).days,
        )
        sheet.write_blank(FACTS_ROW, ANALYST_COLUMN, None, self._cells.style(**typed))
        sheet.write_number(FACTS_ROW, BOTTLE_ML_COLUMN, batch.bench.bottle_ml, self._cells.style(**typed))
        for name, column in RULE_COLUMNS.items():
            sheet.write_number(FACTS_ROW, column, getattr(batch.bench.method, name), self._cells.style(**typed))
        sheet.write_number(FACTS_ROW, FormColumn.KIND, int(batch.bench.is_seeded))

    def write_group(self, group: BottleGroup, first_row: int) -> None:
        for row, line in enumerate(group.lines, first_row):
            is_first = row == first_row
            box: dict[str, Any] = BOXED | ({"top": 2, "top_color": HEADING_COLOUR} if is_first else {})
            words = {FormColumn.NOTE: line.note}
            if is_first:
                words |= {FormColumn.NAME: group.name, FormColumn.EXPECTED: group.expected}
            text_lines = max(line_count(text, COLUMNS[column][1]) for column, text in words.items())
            # The first row has room for a remark of three lines of small type.
            self._sheet.set_row(row, max(ROW_POINTS, LINE_POINTS * max(text_lines, 2.5 if is_first else 1)))
            for column in COLUMNS:
                self._sheet.write_blank(row, column, None, self._cells.style(**box))
            for column, text in words.items():
                tone = group.tone if is_first and column is FormColumn.NOTE else Tone.PLAIN
                style = self._cells.style(tone, text_wrap=True, bold=column is FormColumn.NAME, **box)
                put_text(self._sheet, row, column, text, style)
            for column, value in _to_type_in(group.kind, line).items():
                number_format = "0.00" if column in (FormColumn.START, FormColumn.END) else "General"
                self._sheet.write(row, column, value, self._cells.style(num_format=number_format, **TO_TYPE_IN, **box))
            for column in FormColumn:
                if (formula := self._formulas.get((row, column))) is not None:
                    style = self._cells.style(**self._look(column, group.kind), **box)
                    self._sheet.write_formula(row, column, f"={formula.formula}", style, formula.value)
            if is_first:
                self._sheet.write_string(row, FormColumn.KIND, group.kind.value)

    def _look(self, column: FormColumn, kind: Kind) -> dict[str, Any]:
        if column in (FormColumn.CHECK, FormColumn.REMARK):
            return {"text_wrap": True, "font_size": 9, "indent": 1, "align": "left"}
        is_bod = column in (FormColumn.BOD, FormColumn.RESULT) and kind not in UNDILUTED
        bod_format = HJ_505_FORMAT if self._batch.bench.method.subtracts_blank else PLAIN_FORMAT
        return {"num_format": bod_format if is_bod else "0.00", "align": "right", "bold": column is FormColumn.RESULT}

    def write_foot(self, last_row: int) -> None:
        first_row = HEADER_ROW + 1
        self._write_paragraph(last_row + 1, rules_text(self._batch.bench))
        self._sheet.print_area(0, 0, last_row + 1, FormColumn.NOTE)
        readings = {
            "validate": "decimal",
            "criteria": "between",
            "minimum": 0,
            "maximum": MOST_OXYGEN,
            "error_message": tr("Enter the DO in mg/L, from 0 to {most}.", most=MOST_OXYGEN),
        }
        self._sheet.data_validation(first_row, FormColumn.START, last_row, FormColumn.END, readings)
        state = xl_rowcol_to_cell(first_row, FormColumn.STATE, col_abs=True)
        failed = xl_rowcol_to_cell(first_row, FormColumn.FAILED, col_abs=True)
        for column, criterion, tone in (
            (FormColumn.CHECK, f"={state}>{State.VALID:d}", Tone.WATCH),
            (FormColumn.REMARK, f"={failed}=1", Tone.ALARM),
        ):
            rule = {"type": "formula", "criteria": criterion, "format": self._workbook.add_format(TONE_STYLES[tone])}
            self._sheet.conditional_format(first_row, column, last_row, column, rule)

    def _write_paragraph(self, row: int, text: str) -> None:
        style = self._cells.style(text_wrap=True, italic=True, valign="vcenter")
        self._sheet.set_row(row, LINE_POINTS * line_count(text, sum(width for _, width in COLUMNS.values())) + 8)
        self._sheet.merge_range(row, 0, row, FormColumn.NOTE, "", style)
        put_text(self._sheet, row, 0, text, style)
