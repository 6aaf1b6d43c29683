"""Whether 1,250 is a thousand and more. The other numbers in its column or its file settle it, or else the user."""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.text import format_number, tr
from wqdesk.engine.samples.questions import AnswerOption, Question
from wqdesk.engine.workbook.files.sheet import NUMBER
from wqdesk.engine.workbook.layout.table import RawColumn
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.cell_notices import CellNotices

_CLEAR_MAJORITY = 9
"""One slip of the finger among many numbers does not make a doubt."""
_FEWEST_TO_JUDGE_BY = 5
_FAR = 20
"""Times beyond the column's other numbers."""
_NEAR = 5


class DecimalMarks:
    def __init__(
        self, fields: list[RawColumn], cell_notices: CellNotices, comma_separated: Bools, options: ReadOptions
    ) -> None:
        self._notices = cell_notices
        self._comma_separated = comma_separated
        self._told = options.decimal
        self._files = cell_notices.by_file()
        self._clues = {field: [_clues(field, file) for file in self._files] for field in fields}
        self._file_clues = np.sum(list(self._clues.values()), axis=0)
        self._open: dict[RawColumn, int] = {}

    def values(self, field: RawColumn) -> Floats:
        """Returns a column's numbers, with NaN for those that wait for an answer."""
        point, comma = field.pool.readings(field.codes)
        values = field.values.copy()
        either = ~np.isnan(point + comma) & (point != comma)
        for index, file in enumerate(self._files if either.any() else ()):
            cells = either & file
            if not cells.any():
                continue
            shown = _clear(self._clues[field][index]) or _clear(self._file_clues[index])
            # Where commas part the cells, a point is the decimal mark.
            settled = cells if shown else cells & self._comma_separated & (np.abs(point) < np.abs(comma))
            likely, other = (comma, point) if shown == "comma" else (point, comma)
            if shown:
                settled = settled & ~_is_out_of_scale(likely, other, field.values[file & ~either])
            elif self._told:
                settled = np.zeros_like(cells)
            values[settled] = likely[settled]
            self._settle_as_told(field, cells & ~settled, values)
            if shown and self._told and shown != self._told and settled.any():
                self._say_overruled(field, settled, shown)
        return values

    def _settle_as_told(self, field: RawColumn, cells: Bools, values: Floats) -> None:
        if not cells.any():
            return
        point, comma = field.pool.readings(field.codes[cells])
        if self._told:
            values[cells] = comma if self._told == "comma" else point
            self._notices.used_options.add("decimal")
        else:
            values[cells] = np.nan
            self._open.setdefault(field, int(cells.argmax()))

    def _say_overruled(self, field: RawColumn, cells: Bools, shown: str) -> None:
        if shown == "comma":
            text = tr("It is read with a decimal comma, like the file's other numbers.")
        else:
            text = tr("It is read with a decimal point, like the file's other numbers.")
        self._notices.add("decimal_shown", field, cells, text, most=1)
        self._notices.used_options.add("decimal")

    def questions(self) -> list[Question]:
        """Returns the one question, if any, that settles every column's open numbers."""
        if not self._open:
            return []
        field, sample = next(iter(self._open.items()))
        point, comma = (format_number(float(each[0]), 9) for each in field.pool.readings(field.codes[[sample]]))
        doubt = tr("That can be read two ways: {point} or {comma}.", point=point, comma=comma)
        options = f"--decimal point ({point}) | --decimal comma ({comma})"
        question = Question(
            option="decimal",
            columns=tuple(field.name for field in self._open),
            notice=self._notices.about("decimal_mark", field, sample, doubt, options=options),
            text=tr(
                'Which number is "{text}" in {cell}?', text=field.text(sample), cell=field.address(sample) or field.name
            ),
            answers=(
                AnswerOption("point", tr("{number} (decimal point)", number=point)),
                AnswerOption("comma", tr("{number} (decimal comma)", number=comma)),
            ),
        )
        return [question]


def _clues(field: RawColumn, file: Bools) -> np.ndarray:
    """Returns how many cells can only have a decimal point, and how many only a comma."""
    no_point, no_comma = np.isnan(field.pool.readings(field.codes[file & (field.codes > NUMBER)]))
    return np.array([(no_comma & ~no_point).sum(), (no_point & ~no_comma).sum()])


def _clear(clues: np.ndarray) -> str | None:
    point, comma = clues
    if point > _CLEAR_MAJORITY * comma:
        return "point"
    return "comma" if comma > _CLEAR_MAJORITY * point else None


def _is_out_of_scale(likely: Floats, other: Floats, sure: Floats) -> Bools:
    """Returns where the file's usual mark gives a number far from the column's sure ones, and the other a near one."""
    sure = sure[sure > 0]
    if len(sure) < _FEWEST_TO_JUDGE_BY:
        return np.zeros(len(likely), bool)
    lowest = sure.min()
    highest = sure.max()
    is_far = (likely > _FAR * highest) | (likely < lowest / _FAR)
    return np.asarray(is_far & (other >= lowest / _NEAR) & (other <= _NEAR * highest))
