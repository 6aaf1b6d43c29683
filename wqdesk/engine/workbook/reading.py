"""Reading a lab's files into Samples, with an account of every row."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress, Stage
from wqdesk.engine.core.text import listed, sentences, tr, trn
from wqdesk.engine.samples.samples import Samples, Source
from wqdesk.engine.samples.setup_names import with_short_labels
from wqdesk.engine.workbook.assembling import assemble
from wqdesk.engine.workbook.fates import CellFates, count_fates
from wqdesk.engine.workbook.files.delimited import PASTED_TEXT, text_sheet
from wqdesk.engine.workbook.files.loading import load
from wqdesk.engine.workbook.files.sheet import Sheet
from wqdesk.engine.workbook.layout.choosing import TableGroup, choose_tables
from wqdesk.engine.workbook.layout.layout import Layout
from wqdesk.engine.workbook.layout.table import RawTable, RowKind
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.interpreting import with_questions
from wqdesk.engine.workbook.sheet_notices import (
    encoding_question,
    headless_rows_questions,
    is_used,
    sheet_notices,
    why_no_samples,
)
from wqdesk.engine.workbook.sheet_store import SheetStore

_MOST_TABLES_ASKED = 3


@frozen
class Skipped:
    """A run of rows that hold no sample; of columns, in a sheet with its tests down the side."""

    source: Source
    first: int
    last: int
    reason: str


@frozen(eq=False)
class SheetView:
    sheet: Sheet
    """As Excel shows it."""
    row_kinds: NDArray[np.int8]
    """The RowKind of each row from the first to the last that is filled, or of each column if `turned`."""
    turned: bool = False
    header_row: int | None = None
    used: bool = False


@frozen(eq=False)
class Reading:
    paths: tuple[Path, ...]
    samples: Samples
    options: ReadOptions
    signature: str
    """The same for every file with this layout."""
    views: tuple[SheetView, ...]
    """Every sheet, whether or not it was used."""
    groups: tuple[TableGroup, ...] = ()
    """Every table that has results, whether or not it was used."""
    store: SheetStore | None = None
    _count_fates: Callable[[], CellFates] = lambda: CellFates(0, 0, 0, {})
    remembered: bool = False
    """Whether `options` came from an earlier file with this layout."""

    @cached_property
    def fates(self) -> CellFates:
        """Returns how many of the files' filled cells are results, labels, or left out for each reason."""
        return self._count_fates()

    @cached_property
    def skipped(self) -> tuple[Skipped, ...]:
        runs = []
        for view in (view for view in self.views if view.used):
            starts = np.flatnonzero(np.diff(view.row_kinds, prepend=-1)).tolist()
            for start, end in zip(starts, [*starts[1:], len(view.row_kinds)], strict=True):
                if view.row_kinds[start] != RowKind.SAMPLE:
                    runs.append(Skipped(view.sheet.source, start + 1, end, RowKind(view.row_kinds[start]).reason))
        return tuple(runs)

    @property
    def rows_in(self) -> int:
        return sum(len(view.row_kinds) for view in self.views if view.used)

    @property
    def accounting(self) -> str:
        """Returns two sentences that account for every row: those that hold samples, and those that were skipped."""
        reasons = Counter[str]()
        for run in self.skipped:
            reasons[run.reason] += run.last - run.first + 1
        held = self._lines(self.rows_in - reasons.total())
        read = trn(
            "Read {count} sample from {lines}.", "Read {count} samples from {lines}.", len(self.samples), lines=held
        )
        if not reasons:
            return read
        counts = [tr("{reason}: {count}", reason=reason, count=count) for reason, count in reasons.items()]
        why = listed(counts if len(reasons) > 1 else list(reasons))
        return sentences(read, tr("Skipped {lines} ({reasons}).", lines=self._lines(reasons.total()), reasons=why))

    def _lines(self, count: int) -> str:
        if all(view.turned for view in self.views if view.used):
            return trn("{count} column", "{count} columns", count)
        return trn("{count} row", "{count} rows", count)


class Unreadable(UserError):
    """No samples were found, but another sheet, header row or encoding may mend that."""

    def __init__(self, notice: Notice, paths: Sequence[Path], options: ReadOptions, views: Sequence[SheetView]) -> None:
        super().__init__(notice.code, notice.text, cell=notice.cell, source=notice.source, options=notice.options)
        self.paths = tuple(paths)
        self.options = options
        self.views = tuple(views)


def read(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    progress: Progress = SILENT,
    recall: Callable[[str], ReadOptions | None] | None = None,
    previous: Reading | None = None,
) -> Reading:
    """Returns the samples of these files. Raises UserError, which is an Unreadable where other options could help.

    Without `options`, `recall` may supply those of an earlier file with the same signature.
    Given a `previous` reading of the same files, the sheets that have not changed since are not read again.
    """
    if not paths:
        raise UserError("no_file", tr("Choose a file to read."))
    store = SheetStore(list(dict.fromkeys(paths)), previous.store if previous else None)
    given = options or ReadOptions()
    files = _load(store, given, Stage(progress, 0, 0.75))
    progress.step(0.75, tr("Finding the samples"))
    signature = store.signature(_as_detected(store, files, given, progress), progress)
    if options is None and recall and (remembered := recall(signature)):
        # Next January's file has the same layout, but not the same year.
        remembered = replace(remembered, year=None)
        try:
            own = _load(store, remembered, Stage(progress, 0.75, 0.8)) if remembered.encoding else files
            return _as_remembered(_reading(store, own, remembered, signature, progress))
        except UserError:
            # They no longer fit, as when the sheet was renamed, so the file is read afresh.
            if remembered.for_layout == ReadOptions() and not remembered.tables:
                raise
    return _reading(store, files, given, signature, progress)


def read_text(text: str, options: ReadOptions | None = None) -> Reading:
    """Returns the samples in cells copied from a spreadsheet, with their header."""
    store = SheetStore()
    sheets = [text_sheet(text, Source(None), store.pool, SILENT, separator="\t" if "\t" in text else None)]
    return _reading(store, [sheets], options or ReadOptions(), store.signature(sheets, SILENT), SILENT)


def _load(store: SheetStore, options: ReadOptions, progress: Progress) -> list[list[Sheet]]:
    try:
        return store.load(options.encoding, progress)
    except UserError as error:
        if error.notice.code == "encoding":
            raise Unreadable(error.notice, store.paths, options, ()) from error
        raise


def _as_detected(store: SheetStore, files: list[list[Sheet]], options: ReadOptions, progress: Progress) -> list[Sheet]:
    """Returns the first file's sheets as they are with no options, since that is how the next file is first read."""
    if options.encoding:
        with suppress(UserError):
            return load(store.paths[0], None, store.pool, Stage(progress, 0.75, 0.8))
    return files[0]


def _reading(
    store: SheetStore, sheets: list[list[Sheet]], options: ReadOptions, signature: str, progress: Progress
) -> Reading:
    paths = store.paths
    files = store.layouts(sheets, options, progress)
    layouts = [layout for layouts in files for layout in layouts]
    groups = choose_tables(files, options)
    tables = [table for group in groups if group.use != "skip" for table in group.tables]
    main = [table for group in groups if group.use == "add" for table in group.tables]
    _mark_unused(layouts, tables)
    views = [_view(layout, tables) for layout in layouts]
    for index, own in enumerate(files):
        if not any(is_used(layout, tables) for layout in own) or not main:
            notice = why_no_samples(paths[index].name if paths else PASTED_TEXT, own, options)
            if len(files) == 1 or not main or notice.code != "no_samples":
                raise Unreadable(notice, paths, options, views)
    record = assemble(groups, options, Stage(progress, 0.85, 1))
    questions = [group.question() for group in groups if group.is_doubtful][:_MOST_TABLES_ASKED]
    questions += headless_rows_questions(layouts, options)
    if not options.encoding and (guess := encoding_question([table.sheet for table in tables])):
        questions.insert(0, guess)
    samples = with_questions(record.samples, questions)
    notices = [*samples.notices, *sheet_notices(layouts, tables, main, options)]
    samples = replace(samples, columns=with_short_labels(samples.columns), notices=tuple(dict.fromkeys(notices)))
    fates = partial(count_fates, layouts, tables, record)
    return Reading(tuple(paths), samples, options, signature, tuple(views), tuple(groups), store, fates)


def _mark_unused(layouts: Sequence[Layout], tables: Sequence[RawTable]) -> None:
    """Marks, in place, each sample row that is in none of these tables as another table's."""
    for layout in layouts:
        kept = np.zeros(len(layout.row_kinds), bool)
        for table in (table for table in tables if table.sheet is layout.sheet):
            kept[table.lines] = True
        layout.row_kinds[(layout.row_kinds == RowKind.SAMPLE) & ~kept] = RowKind.OTHER_TABLE


def _as_remembered(reading: Reading) -> Reading:
    """Returns the reading without what was settled, or given, for an earlier file with this layout."""
    samples = replace(
        reading.samples,
        notices=tuple(notice for notice in reading.samples.notices if notice.code != "option_unused"),
        questions=tuple(question for question in reading.samples.questions if question.option != "encoding"),
    )
    return replace(reading, samples=samples, remembered=True)


def _view(layout: Layout, tables: list[RawTable]) -> SheetView:
    sheet = layout.sheet
    row_kinds = np.full(sheet.rows.max(initial=0), RowKind.BLANK, np.int8)
    row_kinds[sheet.rows - 1] = layout.row_kinds
    header_row = int(sheet.rows[layout.header.anchor]) if layout.header else None
    return SheetView(
        sheet.turn() if sheet.turned else sheet, row_kinds, sheet.turned, header_row, is_used(layout, tables)
    )
