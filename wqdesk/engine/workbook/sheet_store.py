"""The sheets and layouts that one reading worked out, kept so that the next need not work them out again."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress, Stage
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.vocabulary import squeezed
from wqdesk.engine.workbook.files.loading import load
from wqdesk.engine.workbook.files.sheet import Pool, Sheet
from wqdesk.engine.workbook.layout.layout import Layout, find_layout
from wqdesk.engine.workbook.layout.table import RowKind
from wqdesk.engine.workbook.options import ReadOptions

_NO_OPTIONS = ReadOptions().to_json()


class SheetStore:
    """Only the reading that makes a store adds to it. It takes over what still holds from an earlier one."""

    def __init__(self, paths: Sequence[Path] = (), earlier: "SheetStore | None" = None) -> None:
        self.paths = tuple(paths)
        is_useful = earlier is not None and earlier.paths == self.paths and any(own.stamp for own in earlier._sheets)
        earlier = earlier if is_useful else None
        self.pool: Pool = earlier.pool if earlier else Pool()
        self._sheets: list[Sheet] = earlier._sheets if earlier else []
        self._layouts: dict[tuple[Sheet, str], Layout] = dict(earlier._layouts) if earlier else {}

    def load(self, encoding: str | None, progress: Progress) -> list[list[Sheet]]:
        """Returns each file's sheets."""
        files = []
        for index, path in enumerate(self.paths):
            stage = Stage(progress, index / len(self.paths), (index + 1) / len(self.paths))
            stage.step(0, tr("Reading {name}", name=path.name))
            files.append(load(path, encoding, self.pool, stage, self._sheets))
        self._sheets = [sheet for sheets in files for sheet in sheets]
        current = set(self._sheets)
        self._layouts = {key: layout for key, layout in self._layouts.items() if key[0] in current}
        return files

    def layouts(self, files: list[list[Sheet]], options: ReadOptions, progress: Progress) -> list[list[Layout]]:
        """Returns the layout of each sheet, as copies that the caller may change."""
        options = options.for_layout
        key = options.to_json()
        # Each correction in the preview would otherwise leave a set of layouts behind.
        self._layouts = {own: layout for own, layout in self._layouts.items() if own[1] in (key, _NO_OPTIONS)}
        layouts = []
        for sheets in files:
            wanted = _named(sheets, options)
            found = [
                self._layout(sheet, sheets, options, key, progress) if wanted in (None, sheet) else _unread(sheet)
                for sheet in sheets
            ]
            layouts.append(
                [replace(own, row_kinds=own.row_kinds.copy(), tables=[t.copy() for t in own.tables]) for own in found]
            )
        return layouts

    def signature(self, sheets: list[Sheet], progress: Progress) -> str:
        """Returns what every file with this layout shares. Months come and go, so only distinct headers count."""
        headed: list[Layout] = []
        for sheet in sheets:
            if not any(_has_header_of(sheet, known) for known in headed):
                layout = self._layout(sheet, sheets, ReadOptions(), _NO_OPTIONS, progress)
                headed += [layout] if layout.header and layout.tables else []
        headers = {repr((int(own.sheet.rows[own.header.anchor]), own.tables[0].layout)) for own in headed if own.header}
        for sheet in () if headers else (sheet for sheet in sheets if sheet.codes.size):
            first = [sheet.text(0, column) for column in range(len(sheet.columns))]
            headers.add(repr([re.sub(r"\d+", "", text) for text in first]))
        return hashlib.sha256(ascii(sorted(headers)).encode()).hexdigest()[:20]

    def _layout(self, sheet: Sheet, sheets: list[Sheet], options: ReadOptions, key: str, progress: Progress) -> Layout:
        if not sheet.codes.size:
            return _unread(sheet)
        if known := self._layouts.get((sheet, key)):
            return known
        layout = find_layout(sheet, options, progress, [other for other in sheets if other is not sheet])
        # One that looked to other sheets for its tests' names can change when they do.
        if not sheet.stamp or all(own.mapped.test_names is None for own in layout.tables):
            self._layouts[sheet, key] = layout
        return layout


def _unread(sheet: Sheet) -> Layout:
    return Layout(sheet, np.full(len(sheet.rows), RowKind.OTHER_TABLE, np.int8), None, [])


def _has_header_of(sheet: Sheet, known: Layout) -> bool:
    rows = known.header.rows if known.header else []
    if known.sheet.turned or len(sheet.rows) <= max(rows):
        return False
    other = known.sheet
    return np.array_equal(sheet.rows[rows], other.rows[rows]) and np.array_equal(sheet.codes[rows], other.codes[rows])


def _named(sheets: list[Sheet], options: ReadOptions) -> Sheet | None:
    if options.sheet is None or not sheets or not sheets[0].source.sheet:
        return None
    alike = [sheet for sheet in sheets if squeezed(sheet.source.sheet) == squeezed(options.sheet)]
    if not alike:
        names = listed([sheet.source.sheet for sheet in sheets])
        file = replace(sheets[0].source, sheet="").label
        raise UserError(
            "no_such_sheet",
            tr('{file} has no sheet "{sheet}". Its sheets are: {names}.', file=file, sheet=options.sheet, names=names),
        )
    return next((sheet for sheet in alike if sheet.source.sheet == options.sheet), alike[0])
