"""A column of results as numbers and qualifiers, with whatever is doubtful reported."""

from collections import Counter

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.samples.columns import BELOW, EXACT, Column, Heading, Role
from wqdesk.engine.samples.headings import with_unit
from wqdesk.engine.samples.units import conversion, stated_unit
from wqdesk.engine.workbook.files.sheet import CLOCK, DATE, EMPTY, FAULT, NO_STORED_VALUE, TEXT
from wqdesk.engine.workbook.layout.table import RawColumn
from wqdesk.engine.workbook.parsing.cell_notices import CellNotices

_NOT_MEASURED = tr("It is not counted as a result.")
_NO_DATA_CODES = [*(1 - 10.0**digits for digits in range(2, 13)), -99.9, -999.9]
_OVERLOAD = 1e30
"""Instruments write 9.9E+37 when out of range."""
_FEWEST_USES_OF_A_MARK = 3
_AWAITING_ERRORS = ("#DIV/0!", "#N/A")
"""What a formula shows until its inputs are typed."""
_BROKEN_ERRORS = ("#REF!", "#NAME", "###")
_LEAST_FILLER_SHARE = 0.1
_IS_UNREADABLE = np.isin(np.arange(TEXT + 1), (FAULT, TEXT, DATE, CLOCK))
"""For each kind of cell."""


def report_words(fields: list[RawColumn], cell_notices: CellNotices) -> None:
    """Reports text among the results. Text that recurs is the lab's own mark, and is reported once for the file."""
    worded = [field for field in fields if field.counts[TEXT]]
    uses = Counter(code for field in worded for code in field.codes[field.kinds == TEXT].tolist())
    marks = {code: count for code, count in uses.items() if count >= _FEWEST_USES_OF_A_MARK}
    unreported = set(marks)
    slip = sentences(tr("That is not a number."), _NOT_MEASURED, tr("Correct it in the workbook."))
    for field in worded:
        is_mark = np.isin(field.codes, list(marks))
        cell_notices.add("not_a_number", field, (field.kinds == TEXT) & ~is_mark, slip)
        for code in [code for code in dict.fromkeys(field.codes[is_mark].tolist()) if code in unreported]:
            unreported.remove(code)
            text = trn(
                "That is not a number. The {count} cell that contains it is not counted.",
                "That is not a number. The {count} cells that contain it are not counted.",
                marks[code],
            )
            sample = int((field.codes == code).argmax())
            cell_notices.notices.append(cell_notices.about("not_a_number", field, sample, text))


def result_column(field: RawColumn, values: Floats, cell_notices: CellNotices, told_unit: str | None) -> Column:
    """Returns a column of results in one unit. `values` are its numbers with their decimal mark settled."""
    own = field.pool.qualifiers(field.codes)
    qualifiers = np.where(own != EXACT, own, field.signs).astype(np.int8)
    _report_faults(field, cell_notices)
    # A number that awaits its decimal mark must not pass for a bare "ND".
    awaits_mark = np.isnan(values) & ~np.isnan(field.values)
    qualifiers[_IS_UNREADABLE[field.kinds] | awaits_mark] = EXACT
    # Exports put 0 beside "not detected", but nothing is below 0.
    values[(qualifiers == BELOW) & (values == 0)] = np.nan
    is_code = _codes(values)
    cell_notices.add(
        "code_value", field, is_code, sentences(tr("That looks like a code for missing data."), _NOT_MEASURED)
    )
    is_over_range = values > _OVERLOAD
    values[is_code] = np.nan
    qualifiers[is_code] = EXACT
    had_number = ~np.isnan(values)
    heading = _in_one_unit(field, values, qualifiers, cell_notices, told_unit)
    unread = _unreadable(field) | _failed_formulas(field, had_number | (qualifiers != EXACT))
    unread |= is_over_range | (had_number & np.isnan(values))
    if heading.analyte and not heading.signed:
        is_negative = (values < 0) & (qualifiers == EXACT)
        cell_notices.add(
            "negative_result", field, is_negative, tr("That result is below zero. Please check it."), most=2
        )
    cells = field.cell_rows, field.cell_columns
    return Column(
        heading,
        Role.RESULT,
        values,
        qualifiers,
        *cells,
        unread=np.where(unread, field.texts(), "") if unread.any() else None,
    )


def _unreadable(field: RawColumn) -> Bools:
    """Returns the cells that may hide a result: words, a number that Excel took for a date, or an unsaved formula."""
    return np.isin(field.kinds, (TEXT, DATE, CLOCK)) | (field.codes == field.pool.get(NO_STORED_VALUE, -1))


def _failed_formulas(field: RawColumn, has_result: Bools) -> Bools:
    """Returns the error values that may hide a result. Those of a formula that is only filled down are blanks."""
    failed = np.asarray(field.kinds == FAULT)
    if not failed.any():
        return failed
    end = np.flatnonzero(field.kinds != EMPTY)[-1] + 1
    after_results = np.flatnonzero(has_result).max(initial=-1) + 1
    for code in np.unique(field.codes[failed]).tolist():
        text = field.pool.text(code)
        if text.startswith(_BROKEN_ERRORS):
            continue
        own = field.codes == code
        kinds = field.kinds[own.argmax() : end]
        # The column's filler stands, from its first use on, where another column would have blanks.
        if own.sum() >= max(_FEWEST_USES_OF_A_MARK, (kinds == EMPTY).sum(), _LEAST_FILLER_SHARE * len(kinds)):
            failed &= ~own
        elif field.heading.is_slow or text in _AWAITING_ERRORS:
            # These are pending, and then overdue, as a blank is.
            failed[after_results:] &= ~own[after_results:]
    return failed


def _report_faults(field: RawColumn, cell_notices: CellNotices) -> None:
    if field.counts[FAULT]:
        unsaved = field.codes == field.pool.get(NO_STORED_VALUE, -1)
        text = sentences(tr("That is an error value."), _NOT_MEASURED, tr("Correct its formula."))
        cell_notices.add("error_cell", field, (field.kinds == FAULT) & ~unsaved, text)
        text = sentences(tr("That is a formula with no stored value."), _NOT_MEASURED, tr("Open and save it in Excel."))
        cell_notices.add("unsaved_formula", field, unsaved, text)
    if field.counts[DATE] or field.counts[CLOCK]:
        advice = tr("Set the cell's format to Number and check it.")
        text = sentences(tr("That is a date or time, not a number."), _NOT_MEASURED, advice)
        cell_notices.add("date_in_result", field, np.isin(field.kinds, (DATE, CLOCK)), text)


def _codes(values: Floats) -> Bools:
    """Returns the numbers that no test can give: an overload, or -999 where no other result is below zero."""
    is_code = np.abs(values) > _OVERLOAD
    if (values < 0).any():
        nines = np.isin(values, _NO_DATA_CODES)
        rest = values[~nines & ~np.isnan(values)]
        is_code |= nines & ((rest.min(initial=0) >= 0) | (values < -10 * np.abs(rest).max(initial=0)))
    return is_code


def _in_one_unit(
    field: RawColumn, values: Floats, qualifiers: np.ndarray, cell_notices: CellNotices, told: str | None
) -> Heading:
    """Converts, in place, the cells that state a unit of their own."""
    pool = field.pool
    with_unit_inside = np.isin(field.codes, list(pool.units)) if pool.units else np.zeros(len(values), bool)
    stating = np.where(with_unit_inside, field.codes, field.unit_codes)
    counts = Counter(stating[(stating != 0) & ~np.isnan(values)].tolist())
    units = {code: pool.units.get(code) or stated_unit(pool.text(code)) for code in counts}
    usual = Counter[str | None]()
    for code, unit in units.items():
        usual[unit] += counts[code]
    written = field.heading.unit or next((unit for unit, _ in usual.most_common()), None)
    test = field.heading.test
    if not field.heading.unit and test and test.unit and usual.total() < np.isfinite(values).sum() / 2:
        # One cell in µg/L does not put the bare numbers around it in µg/L.
        written = test.unit if usual else None
    target = written if told is None else stated_unit(told)
    for unit in usual:
        # A correction replaces the header's unit; it does not convert from it.
        if unit and target and unit not in (target, written):
            cells = np.isin(stating, [code for code in units if units[code] == unit]) & ~np.isnan(values)
            if change := conversion(unit, target, test.molar_mass if test else None):
                values[cells] = values[cells] * change[0] + change[1]
                text = tr("That is in {unit}, so it was converted to {target}.", unit=unit, target=target)
                if field.unit_codes[cells].all() and not with_unit_inside[cells].any():
                    # An export that gives each result its unit has made no slip.
                    cell_notices.inform("other_unit", field, int(cells.argmax()), text)
                else:
                    cell_notices.add("other_unit", field, cells, text, most=1)
            else:
                values[cells] = np.nan
                qualifiers[cells] = EXACT
                text = tr("That is in {unit}, which cannot be converted to {target}.", unit=unit, target=target)
                cell_notices.add("other_unit", field, cells, sentences(text, _NOT_MEASURED), most=1)
    if told and told.endswith((" as N", " as P")):
        target = told
    return field.heading if target == field.heading.unit else with_unit(field.heading, target)
