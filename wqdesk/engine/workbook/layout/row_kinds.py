"""Telling the samples under a header from the means, limits, notes and signatures among them."""

import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.places import STREAMS
from wqdesk.engine.samples.vocabulary import cell_words, label, squeezed
from wqdesk.engine.workbook.files.sheet import DATE, EMPTY, FAULT, GAP, NUMBER, TEXT, Sheet
from wqdesk.engine.workbook.layout.header import unnamed
from wqdesk.engine.workbook.layout.table import RowKind
from wqdesk.engine.workbook.parsing.dates import names_a_day
from wqdesk.engine.workbook.parsing.purposes import purpose

_NAMING = ("date", "day", "week", "month", "year", "site", "place", "id", "sample", "counter")
_LABELS = {"summary": RowKind.SUMMARY, "limit": RowKind.LIMITS, "method": RowKind.LIMITS, "control": RowKind.CONTROL}
_BESIDE = ("qualifying", "month_name", "summary", "limit", *STREAMS)
_MANY_LABELS = 1000
_FAR = 1000
"""Empty rows, after which a lone cell is a stray."""
_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"(?i)[a-z]\d|^[=+@]")
_SUMMARY_SHARE = 0.7
"""Of a footer's cells, those that equal their column's mean or sum."""


class RowClassifier:
    """The rows of a sheet under one header."""

    def __init__(self, sheet: Sheet, lines: Ints, headings: Mapping[int, Heading]) -> None:
        self.sheet = sheet
        self.lines = lines
        self.columns = np.array(list(headings))
        self.kinds = np.asfortranarray(sheet.kinds[np.ix_(lines, self.columns)])
        purposes = [purpose(heading) for heading in headings.values()]
        numbers, dates, texts = ((self.kinds == kind).sum(0) for kind in (NUMBER, DATE, TEXT))
        tests = np.array([bool(heading.analyte) for heading in headings.values()])
        is_free = np.array([said is None for said in purposes])
        self.measured = tests | (is_free & (numbers > 0) & (2 * numbers >= texts + 2 * dates))
        if not self.measured.any():
            self.measured = (numbers > texts) & np.array([said not in _NAMING for said in purposes])
        self.naming = np.array([said in _NAMING for said in purposes]) | ((dates > numbers) & (dates > texts) & ~tests)
        self.leading = np.arange(len(purposes)) < (self.measured.argmax() if self.measured.any() else len(purposes))
        counted = np.array([said in ("date", "day") for said in purposes])
        timed = ((self.kinds == DATE) & self.naming) | ((self.kinds == NUMBER) & counted)
        self.when = int(timed.sum(0).argmax())
        self.dated: Bools = timed[:, self.when]
        results = self.kinds[:, self.measured]
        self.valued = np.asarray(((results == NUMBER) | (results == FAULT)).any(1))
        self.testing = np.array([label(heading.label).only("parameter") for heading in headings.values()])
        self.is_first_headless = headings[self.columns[0]] == unnamed(sheet, self.columns[0])
        self.counters = np.array([said == "counter" for said in purposes])
        self.identifying = np.array([said in ("id", "sample") for said in purposes])

    def row_kinds(self) -> NDArray[np.int8]:
        """Returns the `RowKind` of each row under the header."""
        filled = (self.kinds != EMPTY) & ~self.counters
        # A sample may have no result yet. Without a date to show it, it has words only where samples have them.
        wordy = (self.kinds[:, self.measured] == TEXT).any(1)
        named = (filled & self.naming).any(1) & (filled.sum(1) > 1) & ~wordy
        named |= (filled & self.testing).any(1) & (filled.sum(1) > 1) & ~wordy
        if self.dated.any():
            named &= ~((self.kinds == TEXT) & (self.kinds[self.dated] == DATE).all(0)).any(1)
        named |= (filled & self.identifying).any(1) & (filled.sum(1) == 1) & self._like_other_ids()
        gaps = (self.kinds[:, self.measured] == GAP).any(1) & (filled & ~self.measured & (self.kinds != GAP)).any(1)
        gaps |= self.measured.all() & (self.kinds == GAP).any(1)
        row_kinds = np.where(self.valued | self.dated | named | gaps, RowKind.SAMPLE, RowKind.NOTE).astype(np.int8)
        row_kinds[self._date_captions() | self._leftovers(filled)] = RowKind.NOTE
        for column in np.flatnonzero(self.leading | self.naming | (np.arange(len(self.columns)) == 0)).tolist():
            naming = bool(self.naming[column]) or (column == 0 and self.is_first_headless)
            self._mark_labels(row_kinds, self.columns[column], naming)
        for column in range(self.columns[0]):
            self._mark_labels(row_kinds, column, naming=True)
        self._mark_footers(row_kinds)
        self._mark_beyond_dates(row_kinds)
        if self.sheet.lengths is not None:
            self._mark_misaligned(row_kinds, self.sheet.lengths)
        return row_kinds

    def _leftovers(self, filled: Bools) -> Bools:
        """Formulas copied down ahead of the samples, and a stray cell far below them."""
        numbers = self.sheet.rows[self.lines]
        stray = (np.diff(numbers, prepend=numbers[:1]) > _FAR) & (filled.sum(1) == 1) & (len(self.columns) > 2)
        return np.asarray(stray | (~(filled & (self.kinds != FAULT)).any(1) & self.naming.any()))

    def _date_captions(self) -> Bools:
        """Rows such as "March 2026" that head a block of samples, and are none themselves."""
        alone = ((self.kinds != EMPTY).sum(1) == 1) & (self.kinds == DATE).any(1)
        rows = np.flatnonzero(alone)[:_MANY_LABELS]
        captions = np.zeros_like(alone)
        columns = (self.kinds[rows] == DATE).argmax(1)
        others = np.flatnonzero(~alone & self.valued)[:50]
        for row, column in zip(rows, columns, strict=True):
            dates = others[self.kinds[others, column] == DATE][:1]
            own, *usual = (names_a_day(self.sheet.text(self.lines[n], self.columns[column])) for n in (row, *dates))
            captions[row] = len(others) > 0 and (not usual or (usual[0] and not own))
        return captions

    def _like_other_ids(self) -> Bools:
        like = np.zeros(len(self.lines), bool)
        alone = np.flatnonzero(~self.valued & ((self.kinds != EMPTY).sum(1) == 1))
        for column in self.columns[self.identifying]:
            shapes = {_shape(self.sheet.text(line, column)) for line in self.lines[self.valued][-50:]} - {""}
            like[alone] |= np.array(
                [_shape(self.sheet.text(line, column)) in shapes for line in self.lines[alone]], bool
            )
        return like

    def _mark_labels(self, row_kinds: NDArray[np.int8], column: int, naming: bool) -> None:
        """Marks the rows that this column labels. A dated row needs a column that names the samples."""
        rows = np.flatnonzero(self.sheet.kinds[self.lines, column] == TEXT)
        codes, inverse, counts = np.unique(
            self.sheet.codes[self.lines[rows], column], return_inverse=True, return_counts=True
        )
        # In a table whose samples have dates, a row without one needs less to count as something else.
        undated = ~self.dated[rows] & (self.dated[self.valued].sum() > self.valued.sum() / 3)
        doubtful = np.bincount(inverse, undated, len(codes)) > 0
        strict, loose, if_dated = np.zeros((3, len(codes)), np.int8)
        cells = self.sheet.pool.cells
        if len(codes) > _MANY_LABELS:
            doubtful |= np.array([not _DIGIT.search(cells[code]) for code in codes.tolist()])
        for index in np.flatnonzero(doubtful | (len(codes) <= _MANY_LABELS)):
            strict[index], loose[index], if_dated[index] = _label_marks(cells[codes[index]])
        # A word that most rows carry, such as "Mean" in a column of statistics, describes the samples.
        common = (counts > len(self.lines) / 2) & (counts > 1)
        strict[common] = loose[common] = if_dated[common] = 0
        found = np.where(undated & (counts[inverse] < max(len(self.lines) / 8, 3)), loose[inverse], strict[inverse])
        found = np.where(self.dated[rows], if_dated[inverse] * naming, found)
        row_kinds[rows[found != 0]] = found[found != 0]

    def _mark_footers(self, row_kinds: NDArray[np.int8]) -> None:
        samples = np.flatnonzero(row_kinds == RowKind.SAMPLE)
        last_valued = samples[self.valued[samples]].max(initial=-1)
        for row in samples[(samples > last_valued) | ~self.dated[samples]][-20:]:
            texts = [self.sheet.text(self.lines[row], column) for column in self.columns[self.kinds[row] == TEXT]]
            signed = any(label(text).has("signature") or text.endswith((":", "：")) for text in texts[:2])
            if not self.valued[row] and (signed or (not self.dated[row] and any(map(_is_sentence, texts[:1])))):
                row_kinds[row] = RowKind.NOTE
            elif self.valued[row] and not self.dated[row] and self._sums_up(row, samples[samples < row], row_kinds):
                row_kinds[row] = RowKind.SUMMARY

    def _mark_beyond_dates(self, row_kinds: NDArray[np.int8]) -> None:
        """Before the first date or after the last, a row may be of some other kind whatever it is called."""
        samples = np.flatnonzero(row_kinds == RowKind.SAMPLE)
        if len(samples) > 1 and self._numbers_the_columns(samples[0]):
            row_kinds[samples[0]] = RowKind.NOTE
            samples = samples[1:]
        dated = samples[self.dated[samples]]
        if len(dated) < 3 or len(dated) < 0.5 * len(samples):
            return
        others = self.naming & (np.arange(len(self.columns)) != self.when)
        for row in samples[(samples < dated[0]) | (samples > dated[-1])]:
            text = self.sheet.text(self.lines[row], self.columns[self.when])
            if self.kinds[row, self.when] == TEXT:
                other = _is_label(text) and (len(text) > 4 or not (self.kinds[row, others] == TEXT).any())
            else:
                other = row < dated[0] and not self.kinds[row, self.naming].any() and self._holds_no_results(row)
            if other:
                is_unexplained = (
                    self.kinds[row, self.when] == TEXT and self.valued[row] and not self._holds_no_results(row)
                )
                row_kinds[row] = (
                    RowKind.UNDATED if is_unexplained else RowKind.LIMITS if row < dated[0] else RowKind.SUMMARY
                )

    def _texts(self, row: int, columns: Ints) -> list[str]:
        return list(filter(None, (self.sheet.text(self.lines[row], column) for column in columns)))

    def _numbers_the_columns(self, row: int) -> bool:
        """Official forms have 1, 2, 3 and so on under the header, even where the dates belong."""
        counted = self._texts(row, self.columns) == [str(number + 1) for number in range(len(self.columns))]
        return counted and len(self.columns) > 2 and bool((self.kinds[row + 1] == DATE).any())

    def _holds_no_results(self, row: int) -> bool:
        """Limits such as ≤125, or the tests' codes such as 00310."""
        results = self._texts(row, self.columns[~self.naming])
        return all(re.match(r"[≤≦≥≧]|[<>]=|0\d{3}|[\d.]+ ?[-–~] ?\d", text) for text in results)

    def _sums_up(self, row: int, above: Ints, row_kinds: NDArray[np.int8]) -> bool:
        """Whether a row with no familiar label holds the mean, sum, highest or lowest of the samples above."""
        above = above[row_kinds[above] == RowKind.SAMPLE]
        if len(above) < 3 or not self.naming.any():
            return False
        named = (self.kinds[:, self.naming] != EMPTY).any(1)
        if not (self.dated[above].all() or (named[above].all() and not named[row])):
            return False
        place = np.ix_(self.lines[np.append(above, row)], self.columns[self.measured])
        values = np.fmax(self.sheet.numbers[place], np.fmin(*self.sheet.pool.readings(self.sheet.codes[place])))
        values = values[:, ~np.isnan(values[-1]) & (np.fmax.reduce(values[:-1]) > np.fmin.reduce(values[:-1]))]
        if not values.size:
            return False
        own = values[-1]
        rest = values[:-1]
        averaged = np.isclose(own, np.nanmean(rest, 0), rtol=0.005) | np.isclose(own, np.nansum(rest, 0), rtol=0.001)
        extreme = (own == np.nanmax(rest, 0)).all() or (own == np.nanmin(rest, 0)).all()
        return bool(averaged.mean() > _SUMMARY_SHARE or (extreme and len(own) > 2))

    def _mark_misaligned(self, row_kinds: NDArray[np.int8], lengths: Ints) -> None:
        """An unquoted "1,250" makes a line of a CSV longer than the others, and shifts its results."""
        samples = row_kinds == RowKind.SAMPLE
        header = lengths[self.lines[0] - 1] if samples.any() else 0
        usual = max(header, self.sheet.columns[self.columns[-1]]) if header else 0
        beyond = self.sheet.columns > usual
        spilled = (self.sheet.kinds[np.ix_(self.lines, beyond)] == NUMBER).any(1)
        longer = lengths[self.lines] > max(usual, np.median(lengths[self.lines][samples]) if samples.any() else 0)
        row_kinds[samples & (spilled | longer) & (self.sheet.separator == ",")] = RowKind.MISALIGNED


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text) if any(map(str.isdigit, text)) else ""


def _is_label(text: str) -> bool:
    """Whether what stands in place of a date is neither a mistyped one nor "the same again"."""
    words = label(text)
    worded = "%" in text or not _DIGIT.search(text) or (text[0].isalpha() and not words.has("month_name", "weekday"))
    return worded and squeezed(text) not in cell_words("ditto")


def _is_sentence(text: str) -> bool:
    return len(text.split()) > 5 or bool(re.search("[:：*]", text))


def is_control(text: str) -> bool:
    """Returns whether a cell is wholly the name of a blank, a spike or the like. "Field blank taken" is a remark."""
    words = label(text)
    return words.tokens[:2] == ["quality", "control"] or words.only("control", beside=("sample", "manner", "replicate"))


def mentions_control(text: str) -> bool:
    """Returns whether a cell names a control among other words. The Rio Branco is none."""
    # Texts that differ only in their numbers are looked up once.
    words = label(re.sub(r"\d+", "0", text)).words if text.isascii() else ()
    return any(found.meaning == "control" and len(found.span) > 1 for found in words)


@lru_cache(maxsize=4096)
def _label_marks(text: str) -> tuple[int, int, int]:
    """What a row with this label is: by the whole label, by any word in it, and if it has a date. 0 for a sample."""
    words = label(text)
    letters = sum(map(str.isalpha, text))
    # MW-1 and SD2 are sites.
    coded = text.isascii() and letters <= 2 + any(map(str.isdigit, text)) and not words.exactly("control")
    coded |= words.exactly("also_places")
    whole = next((mark for kind, mark in _LABELS.items() if words.only(kind, beside=_BESIDE)), 0)
    part = next((mark for kind, mark in _LABELS.items() if kind != "control" and words.has(kind)), 0)
    if not part and words.only("derived", beside=_BESIDE):
        part = RowKind.SUMMARY
    if not whole and is_control(text):
        whole = RowKind.CONTROL
    # With a date, "Total outflow" is a site. So is any name with a code in it, though "Mean 2026" is not.
    place = whole == RowKind.LIMITS or (whole == RowKind.SUMMARY and (words.has(*STREAMS) or bool(_CODE.search(text))))
    return 0 if coded else whole, 0 if coded and letters < len(text) else whole or part, 0 if coded or place else whole
